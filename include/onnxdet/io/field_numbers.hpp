// The field numbers of ONNX's messages, which the format never changes.
#pragma once

namespace onnxdet::inline v1::detail {

struct ModelField {
  enum {
    IrVersion = 1,
    ProducerName = 2,
    ProducerVersion = 3,
    Domain = 4,
    ModelVersion = 5,
    Doc = 6,
    Graph = 7,
    Import = 8,
    Metadata = 14,
    Training = 20,
    Function = 25
  };
};

struct TrainingField {
  enum { Initialization = 1, Algorithm = 2, InitializationBinding = 3, UpdateBinding = 4 };
};

struct GraphField {
  enum {
    Node = 1,
    Name = 2,
    Initializer = 5,
    Doc = 10,
    Input = 11,
    Output = 12,
    ValueInfo = 13,
    SparseInitializer = 15,
    Metadata = 16
  };
};

struct FunctionField {
  enum {
    Name = 1,
    Input = 4,
    Output = 5,
    Attribute = 6,
    Node = 7,
    Doc = 8,
    Import = 9,
    Domain = 10,
    AttributeDefault = 11,
    ValueInfo = 12,
    Overload = 13,
    Metadata = 14
  };
};

struct NodeField {
  enum { Input = 1, Output = 2, Name = 3, OpType = 4, Attribute = 5, Doc = 6, Domain = 7, Overload = 8, Metadata = 9 };
};

struct AttributeField {
  enum {
    Name = 1,
    Float = 2,
    Int = 3,
    String = 4,
    Tensor = 5,
    Graph = 6,
    Floats = 7,
    Ints = 8,
    Strings = 9,
    Tensors = 10,
    Graphs = 11,
    Type = 14,
    Types = 15,
    Kind = 20,
    Reference = 21,
    SparseTensor = 22,
    SparseTensors = 23
  };
};

struct ValueInfoField {
  enum { Name = 1, Type = 2, Doc = 3, Metadata = 4 };
};

struct TensorField {
  enum {
    Dims = 1,
    DataType = 2,
    Floats = 4,
    Int32s = 5,
    Strings = 6,
    Int64s = 7,
    Name = 8,
    RawData = 9,
    Doubles = 10,
    UInt64s = 11,
    ExternalData = 13,
    DataLocation = 14
  };
};

struct SparseTensorField {
  enum { Values = 1, Indices = 2, Dims = 3 };
};

struct TypeField {
  enum { Tensor = 1, Sequence = 4, Map = 5, SparseTensor = 8, Optional = 9 };
  // Within those.
  enum { Element = 1, Shape = 2, MapKey = 1, MapElement = 2 };
};

struct ShapeField {
  enum { Dim = 1 };
  // Within a dimension.
  enum { Size = 1, Expression = 2 };
};

struct ImportField {
  enum { Domain = 1, Version = 2 };
};

struct EntryField {
  enum { Key = 1, Value = 2 };
};

}  // namespace onnxdet::inline v1::detail
