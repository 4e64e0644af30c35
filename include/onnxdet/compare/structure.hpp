// What a model computes, without the accidents of how it was written.
//
// `fingerprint` hashes this list of records, `diff` pairs two of them, and `canonicalize` writes one back as a model,
// so the three cannot disagree on what counts. Records stand in the order of the canonical walk: each comes after all
// that it reads. A weight is no record but an operand, known by its value alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

inline constexpr std::uint32_t no_record = 0xFFFFFFFF;

/// An initializer, an input's default, or the result of a Constant node.
struct Weight {
  Tensor tensor;  ///< Of a sparse weight, its values.
  std::optional<SparseTensor> sparse;
  Digest digest;
};

struct Source {
  std::uint32_t record = no_record;  ///< None for a weight and for an absent operand.
  std::uint32_t slot = 0;            ///< Which of the record's results, or an index into `Structure::weights`.
  ValueId value = ValueId::none;

  bool is_absent() const { return value == ValueId::none; }
  bool is_weight() const { return record == no_record && !is_absent(); }
};

struct Record {
  enum class Kind : std::uint8_t {
    Start,  ///< Of a graph. Its results are the graph's inputs, and its operands their defaults.
    Node,
    End,  ///< Of a graph. Its operands are the graph's outputs.
  };

  Kind kind;
  std::uint32_t id;     ///< A `NodeId` or a `GraphId`.
  std::uint32_t start;  ///< The Start of its graph.
  Run operands{};
  std::uint32_t output_count = 0;  ///< Of a node.
  Digest operation{};              ///< Of a node: its operator, which outputs it has, and its attributes.

  bool is_node() const { return kind == Kind::Node; }
  NodeId node() const { return NodeId{id}; }
  GraphId graph() const { return GraphId{id}; }
};

/// The main graph or a function in use.
struct Body {
  const FunctionData* function = nullptr;
  std::uint32_t first = 0;
  std::uint32_t end = 0;               ///< Its last record, which is its End.
  std::vector<OpsetImport> imports{};  ///< The domains in use, sorted. One that is not imported has version 0.
};

struct Structure {
  /// Refers to `source`. A cycle or a missing producer that an output needs is an error.
  ONNXDET_API explicit Structure(const ModelData& source);

  std::span<const Source> operands_of(std::uint32_t record) const {
    return {operands.data() + records[record].operands.start, records[record].operands.size};
  }
  std::span<const ValueId> outputs_of(std::uint32_t node) const {
    return model.outputs_of(records[node].node()).first(records[node].output_count);
  }
  /// The End of each subgraph of `attributes`, by attribute name.
  ONNXDET_API std::vector<std::uint32_t> ends_in(std::span<const Attribute> attributes) const;

  const ModelData& model;
  FlatArray<Record> records;
  std::vector<Source> operands;
  FlatArray<Weight> weights;
  FlatArray<Body> bodies;  ///< The main graph, then the functions in the order of their first call.
  Table<GraphId, std::uint32_t> ends;
};

/// The type of a value with no shape at its bottom: what a fingerprint covers of an output.
ONNXDET_API std::optional<Type> shapeless_type(const ModelData& model, ValueId value);

/// The names of a function's attributes that have no default, sorted.
ONNXDET_API std::vector<std::string> required_attributes(const FunctionData& function);

/// Equal for two spellings of one operator, in any model.
ONNXDET_API Digest operator_digest(const OperatorData& op);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/structure.ipp"
#endif
