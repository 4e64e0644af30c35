// What Python callers give, as the library's types.
//
// The module has no logic of its own: it converts arguments and calls the library, so that a program gives the same
// bytes in both languages. An argument with several spellings comes in as a `Like`, which names its type for the stubs
// and is converted inside the call, where a mistake can get a message of its own.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <onnxdet/numbers.hpp>
#include <optional>
#include <string>
#include <vector>

namespace onnxdet::python {

namespace nb = nanobind;
using namespace nb::literals;

#define ONNXDET_PYTHON_TYPE(name, annotation)                         \
  struct name : nb::object {                                          \
    static bool is_anything(nb::handle /*given*/) { return true; }    \
    NB_OBJECT_DEFAULT(name, object, annotation, is_anything)          \
    explicit name(nb::object given) : nb::object(std::move(given)) {} \
  }

ONNXDET_PYTHON_TYPE(AnyObject, "typing.Any");
ONNXDET_PYTHON_TYPE(Array, "onnxdet._typing.Array");
ONNXDET_PYTHON_TYPE(AttributesLike, "onnxdet._typing.Attributes");
ONNXDET_PYTHON_TYPE(DataLike, "collections.abc.Mapping[str, typing.Any]");
ONNXDET_PYTHON_TYPE(DataOut, "dict[str, typing.Any]");
ONNXDET_PYTHON_TYPE(DType, "onnxdet._typing.DType");
ONNXDET_PYTHON_TYPE(DTypeLike, "onnxdet._typing.DTypeLike");
ONNXDET_PYTHON_TYPE(OperandLike, "onnxdet._typing.Operand");
ONNXDET_PYTHON_TYPE(OperatorLike, "onnxdet._typing.OperatorName");
ONNXDET_PYTHON_TYPE(OperatorsLike, "onnxdet._typing.Operators");
ONNXDET_PYTHON_TYPE(ShapeLike, "onnxdet._typing.ShapeLike");
ONNXDET_PYTHON_TYPE(ShapeOut, "onnxdet._typing.Shape");
ONNXDET_PYTHON_TYPE(SizeLike, "onnxdet._typing.SizeLike");
ONNXDET_PYTHON_TYPE(SizeOut, "onnxdet._typing.Size");
ONNXDET_PYTHON_TYPE(TargetLike, "onnxdet._typing.TargetLike");
ONNXDET_PYTHON_TYPE(TensorLike, "onnxdet._typing.TensorLike");
ONNXDET_PYTHON_TYPE(TypeLike, "onnxdet._typing.TypeLike");
ONNXDET_PYTHON_TYPE(ValuesLike, "onnxdet._typing.Values");

using Names = std::vector<std::string>;

/// A function of one of the package's own modules, such as `_arrays`.
nb::object helper(const char* module, const char* function);
[[noreturn]] void refuse(nb::handle given, const char* wanted);

/// The line of the Python code that called, or with `skipped` of the code that called that.
SourceLocation caller(int skipped = 0);

DataType to_dtype(nb::handle given);
Dim to_dim(nb::handle given);
/// None is a shape of unknown rank.
Shape to_shape(nb::handle given);
/// From a `Type`, or from an element type and a shape.
Type to_type(nb::handle given, nb::handle shape);
/// It copies an array, so that changing that later changes no model.
Tensor to_tensor(nb::handle given);
Operand to_operand(nb::handle given);
std::vector<Operand> to_operands(nb::handle given);
/// From one value or from several.
Values to_values(nb::handle given);
Attribute to_attribute(std::string_view name, nb::handle given);
std::vector<Attribute> to_attributes(nb::handle given);
OperatorName to_operator_name(nb::handle given);
OperatorLibrary to_operators(nb::handle given);
Target to_target(nb::handle given);
Datum to_datum(nb::handle given);
NamedData to_named_data(nb::handle given);

DType from_dtype(DataType dtype);
SizeOut from_dim(const Dim& dim);
ShapeOut from_shape(const Shape& shape);
Array from_tensor(const Tensor& tensor);
AnyObject from_attribute(const Attribute& attribute);
AnyObject from_datum(const Datum& datum);
DataOut from_named_data(const NamedData& data);

template <class T>
std::string text_of(const T& printable) {
  return to_string(printable);
}

/// The members of the module, by the file that has them.
void bind_errors(nb::module_& module);
void bind_data(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_model(nb::module_& module);
void bind_values(nb::module_& module);
void bind_builder(nb::module_& module);
void bind_control_flow(nb::module_& module);
void bind_forest(nb::module_& module);
void bind_editing(nb::module_& module);
void bind_transforms(nb::module_& module);
void bind_running(nb::module_& module);

}  // namespace onnxdet::python
