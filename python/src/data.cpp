// Sizes, types and tensors.
#include <nanobind/operators.h>

#include <onnxdet/safetensors.hpp>

#include "calls.hpp"

namespace onnxdet::python {
namespace {

bool is_size(nb::handle given) { return nb::isinstance<Dim>(given) || PyIndex_Check(given.ptr()); }

/// With anything else, such as a value, Python asks the other operand.
template <class Operation>
void def_size_arithmetic(nb::class_<Dim>& dim, const std::string& name, Operation operation) {
  for (const bool is_reflected : {false, true}) {
    const auto apply = [=](const Dim& self, const SizeLike& other) {
      if (!is_size(other)) return SizeOut(nb::borrow(Py_NotImplemented));
      return from_dim(is_reflected ? operation(to_dim(other), self) : operation(self, to_dim(other)));
    };
    dim.def(((is_reflected ? "__r" : "__") + name + "__").c_str(), apply);
  }
}

void bind_dim(nb::module_& module) {
  nb::class_<Dim> dim(module, "Dim", "A size that is no plain number: a symbol, a formula in symbols, or unknown.");
  dim.def(nb::init<std::string_view>(), "symbol"_a)
      .def_static("unknown", &Dim::unknown, "A size of which nothing is known.")
      .def_prop_ro("is_unknown", &Dim::is_unknown)
      .def_prop_ro("symbols", &Dim::symbols, "The symbols that it mentions, sorted.")
      .def(
          "__eq__",
          [](const Dim& self, const nb::object& other) {
            const bool is_symbol =
                nb::isinstance<nb::str>(other) && self.is_symbolic() && nb::cast(self.expression()).equal(other);
            return is_symbol || (nb::isinstance<Dim>(other) && self == nb::cast<Dim>(other));
          },
          "other"_a.none())
      .def("__hash__", [](const Dim& self) { return nb::hash(nb::cast(self.expression())); })
      .def("__str__", text_of<Dim>)
      .def("__repr__", text_of<Dim>);
  def_size_arithmetic(dim, "add", [](const Dim& a, const Dim& b) { return a + b; });
  def_size_arithmetic(dim, "sub", [](const Dim& a, const Dim& b) { return a - b; });
  def_size_arithmetic(dim, "mul", [](const Dim& a, const Dim& b) { return a * b; });
  def_size_arithmetic(dim, "floordiv", [](const Dim& a, const Dim& b) { return a / b; });
  module.def(
      "minimum", [](const SizeLike& a, const SizeLike& b) { return from_dim(minimum(to_dim(a), to_dim(b))); },
      "The smaller of two sizes.");
  module.def(
      "maximum", [](const SizeLike& a, const SizeLike& b) { return from_dim(maximum(to_dim(a), to_dim(b))); },
      "The larger of two sizes.");
}

void bind_type(nb::module_& module) {
  nb::enum_<TypeKind>(module, "TypeKind", "The kinds of value that ONNX has.")
      .value("TENSOR", TypeKind::Tensor)
      .value("SPARSE_TENSOR", TypeKind::SparseTensor)
      .value("SEQUENCE", TypeKind::Sequence)
      .value("MAP", TypeKind::Map)
      .value("OPTIONAL", TypeKind::Optional);
  nb::class_<Type>(module, "Type", "The type of a value. `Type(np.float32, ['N', 3])` is a tensor.")
      .def(
          "__init__",
          [](Type* self, const DTypeLike& dtype, const ShapeLike& shape) {
            new (self) Type(to_dtype(dtype), to_shape(shape));
          },
          "dtype"_a, "shape"_a.none(), "A shape of None has an unknown rank.")
      .def_static(
          "sparse",
          [](const DTypeLike& dtype, const ShapeLike& shape) { return Type::sparse(to_dtype(dtype), to_shape(shape)); },
          "dtype"_a, "shape"_a)
      .def_static("sequence", &Type::sequence, "element"_a)
      .def_static("optional", &Type::optional, "element"_a)
      .def_static(
          "map", [](const DTypeLike& key, const Type& element) { return Type::map(to_dtype(key), element); }, "key"_a,
          "element"_a)
      .def_prop_ro("kind", &Type::kind)
      .def_prop_ro("dtype", [](const Type& self) { return from_dtype(self.dtype()); })
      .def_prop_ro(
          "shape", [](const Type& self) { return from_shape(self.shape()); }, "An error unless `is_ranked`.")
      .def_prop_ro("is_ranked", [](const Type& self) { return !self.has_element() && self.shape().is_ranked(); })
      .def_prop_ro(
          "element", [](const Type& self) { return self.element(); }, "What a sequence, a map or an optional holds.")
      .def_prop_ro("key", [](const Type& self) { return from_dtype(self.key()); })
      .def(nb::self == nb::self)  // NOLINT(misc-redundant-expression)
      .def("__hash__", [](const Type& self) { return nb::hash(nb::cast(to_string(self))); })
      .def("__repr__", text_of<Type>);
}

Tensor tensor_on_demand(const DTypeLike& dtype, const ShapeLike& shape, std::function<TensorLike()> produce) {
  return Tensor::on_demand(to_dtype(dtype), to_shape(shape), [produce = std::move(produce)] {
    const nb::gil_scoped_acquire gil;
    return to_tensor(produce());
  });
}

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor",
                     "Constant data. It is immutable, and a lazy one reads its data only when that is needed.")
      .def(
          "__init__", [](Tensor* self, const TensorLike& array) { new (self) Tensor(to_tensor(array)); }, "array"_a,
          "Copies an array.")
      .def_static(
          "from_file",
          [](const DTypeLike& dtype, const ShapeLike& shape, const std::filesystem::path& file, std::uint64_t offset) {
            return Tensor::from_file(to_dtype(dtype), to_shape(shape), file, offset);
          },
          "dtype"_a, "shape"_a, "file"_a, "offset"_a = 0,
          "A lazy tensor of little-endian data in a file, which must not change until it is read.")
      .def_static(
          "from_npy",
          [](const std::filesystem::path& file) { return nb::cast<Tensor>(helper("_arrays", "lazy_npy")(file)); },
          "file"_a, "The same for a file that `numpy.save` wrote.")
      .def_static(
          "on_demand", tensor_on_demand, "dtype"_a, "shape"_a, "produce"_a,
          "A lazy tensor that calls `produce` each time its data is needed. That must always give the same array.")
      .def_static(
          "concat", [](const std::vector<Tensor>& parts, std::int64_t axis) { return Tensor::concat(parts, axis); },
          "parts"_a, "axis"_a)
      .def_prop_ro("dtype", [](const Tensor& self) { return from_dtype(self.dtype()); })
      .def_prop_ro("shape", [](const Tensor& self) { return from_shape(self.shape()); })
      .def_prop_ro("type", [](const Tensor& self) { return self.type(); })
      .def_prop_ro("size", &Tensor::element_count)
      .def_prop_ro("nbytes", &Tensor::byte_count)
      .def(
          "cast",
          [](const Tensor& self, const DTypeLike& to, bool saturate) { return self.cast(to_dtype(to), saturate); },
          "to"_a, "saturate"_a = true,
          "Converts the elements as ONNX's Cast does, with the same bits on every machine.")
      .def(
          "reshape", [](const Tensor& self, const ShapeLike& shape) { return self.reshape(to_shape(shape)); },
          "shape"_a)
      .def(
          "transpose", [](const Tensor& self, const std::vector<std::int64_t>& axes) { return self.transpose(axes); },
          "axes"_a = nb::tuple())
      .def("slice", &Tensor::slice, "axis"_a, "start"_a, "end"_a, "step"_a = 1)
      .def("numpy", from_tensor, "A copy of the data.")
      .def(
          "__array__",
          [](const Tensor& self, const AnyObject& dtype, std::optional<bool> copy) {
            if (copy == false) throw nb::value_error("a Tensor gives only copies of its data");
            return Array(nb::module_::import_("numpy").attr("asarray")(from_tensor(self), dtype));
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def(
          "__eq__",
          [](const Tensor& self, const nb::object& other) {
            return nb::isinstance<Tensor>(other) && bool(self == nb::cast<Tensor>(other));
          },
          "other"_a.none())
      .def("__repr__", text_of<Tensor>);

  nb::class_<SparseTensor>(module, "SparseTensor", "A tensor that stores only the elements that are not zero.")
      .def(
          "__init__",
          [](SparseTensor* self, const TensorLike& values, const TensorLike& indices, const ShapeLike& shape) {
            new (self) SparseTensor(to_tensor(values), to_tensor(indices), to_shape(shape));
          },
          "values"_a, "indices"_a, "shape"_a)
      .def("to_dense", &SparseTensor::to_dense);
  module.def("load_safetensors", load_safetensors, "path"_a,
             "The lazy tensors of a checkpoint: a file, a folder or an index of shards.");
}

}  // namespace

void bind_data(nb::module_& module) {
  bind_dim(module);
  bind_type(module);
  bind_tensor(module);
  nb::class_<Digest>(module, "Digest", "An XXH3-128 hash. `str` gives its 32 hexadecimal digits.")
      .def(nb::self == nb::self)  // NOLINT(misc-redundant-expression)
      .def("__hash__", [](const Digest& self) { return static_cast<std::int64_t>(self.low >> 2U); })
      .def("__repr__", text_of<Digest>);
}

}  // namespace onnxdet::python
