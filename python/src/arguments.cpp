#include "arguments.hpp"

#include <nanobind/ndarray.h>

#include <bit>
#include <memory>
#include <onnxdet/onnxruntime.hpp>
#include <utility>

namespace onnxdet::python {
namespace {

using detail::Argument;

bool is_list(nb::handle given) {
  return PyList_Check(given.ptr()) || PyTuple_Check(given.ptr()) || PyRange_Check(given.ptr());
}
bool is_text(nb::handle given) { return nb::isinstance<nb::str>(given) || nb::isinstance<nb::bytes>(given); }
bool is_numpy(nb::handle given, const char* type) {
  return nb::isinstance(given, nb::module_::import_("numpy").attr(type));
}

/// A `str` with a lone surrogate raises here.
std::string_view chars_of(nb::handle given) {
  if (nb::isinstance<nb::bytes>(given))
    return {PyBytes_AS_STRING(given.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(given.ptr()))};
  Py_ssize_t size = 0;
  const char* start = PyUnicode_AsUTF8AndSize(given.ptr(), &size);
  if (start == nullptr) throw nb::python_error();
  return {start, static_cast<std::size_t>(size)};
}

/// Python's and numpy's numbers are literals, which take the element type of their partners.
std::optional<Argument> as_number(nb::handle given) {
  if (PyBool_Check(given.ptr())) return Argument::of_item(given.is(Py_True));
  if (PyFloat_Check(given.ptr())) return Argument::of_item(PyFloat_AS_DOUBLE(given.ptr()));
  if (!PyLong_Check(given.ptr())) return std::nullopt;
  if (std::int64_t number = 0; nb::try_cast(given, number)) return Argument::of_item(number);
  if (std::uint64_t number = 0; nb::try_cast(given, number)) return Argument::of_item(number);
  detail::fail(ErrorCode::LossyLiteral, {"an integer does not fit in 64 bits"});
}

std::optional<Argument> as_item(nb::handle given) {
  if (nb::isinstance<Value>(given)) return Argument(nb::cast<Value>(given));
  if (std::optional<Argument> number = as_number(given)) return number;
  if (is_text(given)) return Argument(chars_of(given));
  if (nb::isinstance<Dim>(given)) return Argument(nb::cast<const Dim&>(given));
  if (nb::isinstance<AxisSize>(given)) return Argument(nb::cast<const AxisSize&>(given));
  if (is_list(given) || !is_numpy(given, "generic")) return std::nullopt;
  return as_number(given.attr("item")());
}

template <class T>
bool holds_only(const nb::list& items) {
  for (const nb::handle item : items) {
    if (!nb::isinstance<T>(item)) return false;
  }
  return true;
}

Attribute to_list_attribute(std::string_view name, const nb::list& items) {
  if (items.empty()) return {name, std::initializer_list<Attribute::ListedNumber>{}};
  if (holds_only<Tensor>(items)) return {name, nb::cast<std::vector<Tensor>>(items)};
  if (holds_only<Type>(items)) return {name, nb::cast<std::vector<Type>>(items)};
  if (holds_only<Subgraph>(items)) return {name, nb::cast<std::vector<Subgraph>>(items)};
  std::vector<std::int64_t> integers;
  std::vector<double> floats;
  Names texts;
  for (const nb::handle item : items) {
    if (is_text(item)) {
      texts.emplace_back(chars_of(item));
    } else if (nb::isinstance<Dim>(item) || PyIndex_Check(item.ptr())) {
      floats.push_back(static_cast<double>(integers.emplace_back(to_attribute(name, item).as_int())));
    } else if (!nb::try_cast(item, floats.emplace_back())) {
      refuse(item, "a number or a string in the list of an attribute");
    }
  }
  if (!texts.empty() && !floats.empty()) refuse(items, "a list of only numbers or only strings");
  return !texts.empty()                     ? Attribute(name, texts)
         : integers.size() == floats.size() ? Attribute(name, integers)
                                            : Attribute(name, floats);
}

nb::object from_text(const std::string& text) {
  if (PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), nullptr)) return nb::steal(decoded);
  PyErr_Clear();
  return nb::bytes(text.data(), text.size());
}

template <class Items, class Convert>
nb::list list_of(const Items& items, Convert convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

/// Most weights are contiguous floats, which are already laid out as ONNX wants them. Reading those here takes a
/// quarter off the time to build a model of many small layers.
std::optional<Tensor> as_plain_floats(nb::handle given) {
  if (std::endian::native != std::endian::little || std::string_view(Py_TYPE(given.ptr())->tp_name) != "numpy.ndarray")
    return std::nullopt;
  Py_buffer view;
  if (PyObject_GetBuffer(given.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  const std::string_view format = view.format;
  if (format != "e" && format != "f" && format != "d") return std::nullopt;
  const DataType dtype = format == "e" ? DataType::Float16 : format == "f" ? DataType::Float : DataType::Double;
  std::vector<Dim> dims;
  for (const Py_ssize_t size : std::span(view.shape, static_cast<std::size_t>(view.ndim)))
    dims.push_back(Dim::integer(size));
  return Tensor::from_bytes(dtype, dims, {static_cast<const std::byte*>(view.buf), static_cast<std::size_t>(view.len)});
}

/// A list may hold itself.
class Recursion {
 public:
  Recursion() {
    if (Py_EnterRecursiveCall(" while reading nested data") != 0) throw nb::python_error();
  }
  Recursion(const Recursion&) = delete;
  Recursion& operator=(const Recursion&) = delete;
  ~Recursion() { Py_LeaveRecursiveCall(); }
};

}  // namespace

nb::object helper(const char* module, const char* function) {
  return nb::module_::import_(detail::text({"onnxdet.", module}).c_str()).attr(function);
}

void refuse(nb::handle given, const char* wanted) {
  throw nb::type_error(detail::text({"expected ", wanted, ", but got ", nb::inst_name(given).c_str()}).c_str());
}

SourceLocation caller(int skipped) {
  nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  const auto raw = [&] { return reinterpret_cast<PyFrameObject*>(frame.ptr()); };
  for (; frame.is_valid() && skipped > 0; --skipped)
    frame = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(raw())));
  if (!frame.is_valid()) return {"<python>", 0};
  // Calls in a row mostly come from one function. It is held, so that no other code can come to have its address.
  static nb::handle last_code;
  static const char* last_file = nullptr;
  const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(raw())));
  if (!code.is(last_code)) {
    last_file = SourceLocation::of(chars_of(code.attr("co_filename").attr("encode")("utf-8", "replace")), 0).file;
    std::exchange(last_code, code.inc_ref()).dec_ref();
  }
  return {last_file, PyFrame_GetLineNumber(raw())};
}

// From Python

DataType to_dtype(nb::handle given) {
  return data_type_from_code(nb::cast<int>(helper("_arrays", "code_of")(given))).value();
}

Dim to_dim(nb::handle given) {
  if (given.is_none()) return Dim::unknown();
  if (nb::isinstance<Dim>(given)) return nb::cast<Dim>(given);
  if (nb::isinstance<AxisSize>(given)) return nb::cast<const AxisSize&>(given).dim();
  if (nb::isinstance<nb::str>(given)) return chars_of(given);
  std::int64_t size = 0;
  if (PyBool_Check(given.ptr()) || !PyIndex_Check(given.ptr()) || !nb::try_cast(given, size))
    refuse(given, "a size: an int, a symbol, or None");
  return Dim::integer(size);
}

Shape to_shape(nb::handle given) {
  if (given.is_none()) return Shape::unranked();
  if (is_text(given)) refuse(given, "a list of sizes");
  std::vector<Dim> dims;
  for (const nb::handle size : given) dims.push_back(to_dim(size));
  return dims;
}

Type to_type(nb::handle given, nb::handle shape) {
  if (nb::isinstance<Type>(given) != shape.is_none()) refuse(given, "either a Type, or an element type and a shape");
  return shape.is_none() ? nb::cast<Type>(given) : Type(to_dtype(given), to_shape(shape));
}

Tensor to_tensor(nb::handle given) {
  if (nb::isinstance<Tensor>(given)) return nb::cast<Tensor>(given);
  if (std::optional<Tensor> floats = as_plain_floats(given)) return std::move(*floats);
  const nb::tuple parts(helper("_arrays", "parts_of")(given));
  const DataType dtype = data_type_from_code(nb::cast<int>(parts[0])).value();
  if (dtype == DataType::String) {
    Names texts;
    for (const nb::handle item : parts[2]) texts.emplace_back(chars_of(item));
    return Tensor::of(texts, to_shape(parts[1]));
  }
  const auto bytes = nb::cast<nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig>>(parts[2]);
  return Tensor::from_bytes(dtype, to_shape(parts[1]), std::as_bytes(std::span(bytes.data(), bytes.size())));
}

Operand to_operand(nb::handle given) {
  if (given.is_none()) return absent;
  if (std::optional<Argument> item = as_item(given)) return Operand::of(std::move(*item));
  if (!is_list(given)) return to_tensor(given);
  std::vector<Argument> items;
  for (const nb::handle element : given) {
    std::optional<Argument> item = as_item(element);
    if (!item) return Operand::of({Argument::Kind::Numbers, to_tensor(given)});
    items.push_back(std::move(*item));
  }
  return Operand::of(Argument(std::move(items)));
}

std::vector<Operand> to_operands(nb::handle given) {
  std::vector<Operand> operands;
  for (const nb::handle operand : given) operands.push_back(to_operand(operand));
  return operands;
}

Values to_values(nb::handle given) {
  if (nb::isinstance<Value>(given)) return nb::cast<Value>(given);
  if (!is_list(given)) refuse(given, "a Value or a list of them");
  Values values;
  for (const nb::handle item : given) {
    if (!nb::isinstance<Value>(item)) refuse(item, "a Value");
    values.push_back(nb::cast<Value>(item));
  }
  return values;
}

Attribute to_attribute(std::string_view name, nb::handle given) {
  if (given.is_none()) return {name, std::nullopt};
  if (PyFloat_Check(given.ptr())) return {name, PyFloat_AS_DOUBLE(given.ptr())};
  if (PyLong_Check(given.ptr())) {
    const Argument number = as_number(given).value();
    return number.dtype == DataType::UInt64 ? Attribute(name, number.bits)
                                            : Attribute(name, static_cast<std::int64_t>(number.bits));
  }
  if (is_text(given)) return {name, chars_of(given)};
  if (is_list(given)) return to_list_attribute(name, nb::list(given));
  if (nb::isinstance<Dim>(given) || nb::isinstance<AxisSize>(given)) return {name, to_dim(given).size()};
  if (nb::isinstance<Tensor>(given)) return {name, nb::cast<Tensor>(given)};
  if (nb::isinstance<SparseTensor>(given)) return {name, nb::cast<SparseTensor>(given)};
  if (nb::isinstance<Type>(given)) return {name, nb::cast<Type>(given)};
  if (nb::isinstance<Subgraph>(given)) return {name, nb::cast<Subgraph>(given)};
  if (nb::isinstance<AttributeReference>(given)) return {name, nb::cast<AttributeReference>(given)};
  if (PyType_Check(given.ptr()) || is_numpy(given, "dtype")) return {name, to_dtype(given)};
  if (!is_numpy(given, "ndarray") && !is_numpy(given, "generic")) refuse(given, "the value of an attribute");
  if (nb::cast<int>(given.attr("ndim")) > 1) return {name, to_tensor(given)};
  const Recursion guard;
  return to_attribute(name, given.attr("tolist")());
}

std::vector<Attribute> to_attributes(nb::handle given) {
  std::vector<Attribute> attributes;
  for (const nb::handle entry : given.is_none() ? nb::list() : nb::list(given.attr("items")()))
    attributes.push_back(to_attribute(chars_of(nb::object(entry[0])), entry[1]));
  return attributes;
}

OperatorName to_operator_name(nb::handle given) {
  if (nb::isinstance<nb::str>(given)) return chars_of(given);
  if (nb::isinstance<OperatorName>(given)) return nb::cast<OperatorName>(given);
  std::pair<std::string, std::string> parts;
  if (!nb::try_cast(given, parts)) refuse(given, "the name of an operator, or a pair of its domain and its name");
  return {parts.first, parts.second};
}

OperatorLibrary to_operators(nb::handle given) {
  if (given.is_none()) return {};
  if (nb::isinstance<OperatorLibrary>(given)) return nb::cast<OperatorLibrary>(given);
  if (nb::isinstance<CustomOperator>(given)) return nb::cast<CustomOperator>(given);
  std::vector<CustomOperator> operators;
  if (!nb::try_cast(given, operators)) refuse(given, "an OperatorLibrary or a list of CustomOperators");
  return operators;
}

Target to_target(nb::handle given) {
  if (given.is_none()) return {};
  if (nb::isinstance<nb::str>(given)) return target_named(chars_of(given));
  if (!nb::isinstance<Target>(given)) refuse(given, "a Target or its name");
  return nb::cast<Target>(given);
}

Datum to_datum(nb::handle given) {
  if (given.is_none()) return Datum::none();
  if (PyDict_Check(given.ptr())) {
    const nb::tuple columns(helper("_arrays", "columns_of")(given));
    return Datum::map(to_tensor(columns[0]), to_tensor(columns[1]));
  }
  if (!PyList_Check(given.ptr())) return to_tensor(given);
  const Recursion guard;
  std::vector<Datum> elements;
  for (const nb::handle element : given) elements.push_back(to_datum(element));
  return Datum::sequence(std::move(elements));
}

NamedData to_named_data(nb::handle given) {
  NamedData data;
  for (const nb::handle entry : given.is_none() ? nb::list() : nb::list(given.attr("items")()))
    data.set(chars_of(nb::object(entry[0])), to_datum(entry[1]));
  return data;
}

// To Python

DType from_dtype(DataType dtype) { return DType(helper("_arrays", "dtype_of")(static_cast<int>(dtype))); }

SizeOut from_dim(const Dim& dim) { return SizeOut(dim.is_static() ? nb::cast(dim.size()) : nb::cast(dim)); }

ShapeOut from_shape(const Shape& shape) { return ShapeOut(nb::tuple(list_of(shape, from_dim))); }

Array from_tensor(const Tensor& tensor) {
  nb::object data;
  if (tensor.dtype() == DataType::String) {
    data = list_of(tensor.strings(), from_text);
  } else {
    data = nb::steal(PyByteArray_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(tensor.byte_count())));
    if (!data.is_valid()) throw nb::python_error();
    char* next = PyByteArray_AS_STRING(data.ptr());
    tensor.read([&](std::string_view piece) { next += piece.copy(next, piece.size()); });
  }
  return Array(helper("_arrays", "array_of")(static_cast<int>(tensor.dtype()), from_shape(tensor.shape()), data));
}

AnyObject from_attribute(const Attribute& attribute) {
  const auto copy = [](const auto& item) { return nb::cast(item, nb::rv_policy::copy); };
  if (attribute.is_reference()) return AnyObject(copy(AttributeReference{attribute.reference(), attribute.kind()}));
  switch (attribute.kind()) {
    case AttributeKind::Float: return AnyObject(copy(attribute.as_float()));
    case AttributeKind::Int: return AnyObject(copy(attribute.as_int()));
    case AttributeKind::String: return AnyObject(from_text(attribute.as_string()));
    case AttributeKind::Tensor: return AnyObject(copy(attribute.as_tensor()));
    case AttributeKind::SparseTensor: return AnyObject(copy(attribute.as_sparse_tensor()));
    case AttributeKind::Type: return AnyObject(copy(attribute.as_type()));
    case AttributeKind::Graph: return AnyObject(copy(attribute.subgraphs().front()));
    case AttributeKind::Floats: return AnyObject(list_of(attribute.as_floats(), copy));
    case AttributeKind::Ints: return AnyObject(list_of(attribute.as_ints(), copy));
    case AttributeKind::Strings: return AnyObject(list_of(attribute.as_strings(), from_text));
    case AttributeKind::Tensors: return AnyObject(list_of(attribute.as_tensors(), copy));
    case AttributeKind::SparseTensors: return AnyObject(list_of(attribute.as_sparse_tensors(), copy));
    case AttributeKind::Types: return AnyObject(list_of(attribute.as_types(), copy));
    case AttributeKind::Graphs: return AnyObject(list_of(attribute.subgraphs(), copy));
    default: return AnyObject(nb::none());
  }
}

AnyObject from_datum(const Datum& datum) {
  if (datum.kind() == Datum::Kind::None) return AnyObject(nb::none());
  if (datum.kind() == Datum::Kind::Sequence) return AnyObject(list_of(datum.elements(), from_datum));
  if (datum.is_tensor()) return AnyObject(from_tensor(datum.tensor()));
  return AnyObject(helper("_arrays", "dict_of")(from_tensor(datum.keys()), from_tensor(datum.values())));
}

DataOut from_named_data(const NamedData& data) {
  const nb::dict result;
  for (const auto& [name, datum] : data) result[from_text(name)] = from_datum(datum);
  return DataOut(result);
}

}  // namespace onnxdet::python
