// Custom operators and targets.
#include <onnxdet/onnxruntime.hpp>
#include <onnxdet/targeting.hpp>

#include "calls.hpp"

namespace onnxdet::python {
namespace {

using Context = Lent<InferenceContext>;

std::vector<DataType> to_dtypes(const std::vector<DTypeLike>& given) {
  std::vector<DataType> dtypes;
  for (const DTypeLike& dtype : given) dtypes.push_back(to_dtype(dtype));
  return dtypes;
}

void bind_signatures(nb::module_& module) {
  nb::enum_<Arity>(module, "Arity", "How many values an input or output stands for.")
      .value("REQUIRED", Arity::Required)
      .value("OPTIONAL", Arity::Optional)
      .value("ONE_OR_MORE", Arity::OneOrMore)
      .value("ZERO_OR_MORE", Arity::ZeroOrMore);
  nb::enum_<AttributeKind> kinds(module, "AttributeKind", "What an attribute holds.");
  int code = 0;
  for (const char* name : {"FLOAT", "INT", "STRING", "TENSOR", "GRAPH", "FLOATS", "INTS", "STRINGS", "TENSORS",
                           "GRAPHS", "SPARSE_TENSOR", "SPARSE_TENSORS", "TYPE", "TYPES"})
    kinds.value(name, static_cast<AttributeKind>(++code));

  nb::class_<Parameter>(module, "Parameter", "An input or output of an operator.")
      .def(
          "__init__",
          [](Parameter* self, std::string name, const std::vector<DTypeLike>& dtypes, std::string type_variable,
             Arity arity) {
            TypeSet types;
            for (const DataType dtype : to_dtypes(dtypes)) types.tensors |= TypeSet::of({dtype}).tensors;
            new (self) Parameter{std::move(name), types, std::move(type_variable), arity};
          },
          "name"_a, "dtypes"_a = nb::tuple(), "type_variable"_a = "", "arity"_a = Arity::Required,
          "Without `dtypes` it takes any type. Values with one type variable have one element type.")
      .def_ro("name", &Parameter::name)
      .def_ro("type_variable", &Parameter::type_variable)
      .def_ro("arity", &Parameter::arity)
      .def("__repr__", [](const Parameter& self) { return detail::text({self.name, ": ", self.types}); });
  nb::class_<AttributeSpec>(module, "AttributeSpec", "An attribute that an operator takes.")
      .def(
          "__init__",
          [](AttributeSpec* self, std::string name, AttributeKind kind, bool required) {
            new (self) AttributeSpec{std::move(name), kind, required ? Presence::Required : Presence::Optional};
          },
          "name"_a, "kind"_a, "required"_a = false)
      .def_ro("name", &AttributeSpec::name)
      .def_ro("kind", &AttributeSpec::kind)
      .def_prop_ro("required", [](const AttributeSpec& self) { return self.presence == Presence::Required; });
  nb::class_<OperatorSignature>(module, "OperatorSignature", "One version of an operator.")
      .def_ro("domain", &OperatorSignature::domain)
      .def_ro("name", &OperatorSignature::name)
      .def_ro("since", &OperatorSignature::since)
      .def_ro("inputs", &OperatorSignature::inputs)
      .def_ro("outputs", &OperatorSignature::outputs)
      .def_ro("attributes", &OperatorSignature::attributes);
}

void bind_context(nb::module_& module) {
  nb::class_<Context>(module, "InferenceContext", "The node that a shape rule is asked about.")
      .def_prop_ro("input_count", [](const Context& self) { return self->input_count(); })
      .def_prop_ro("output_count", [](const Context& self) { return self->output_count(); })
      .def(
          "has_input", [](const Context& self, std::size_t input) { return self->has_input(input); }, "input"_a)
      .def(
          "type", [](const Context& self, std::size_t input) { return self->type(input); }, "input"_a)
      .def(
          "dtype", [](const Context& self, std::size_t input) { return from_dtype(self->dtype(input)); }, "input"_a)
      .def(
          "shape", [](const Context& self, std::size_t input) { return from_shape(self->shape(input)); }, "input"_a)
      .def(
          "constant",
          [](const Context& self, std::size_t input) {
            const Tensor* data = self->constant(input);
            return data != nullptr ? std::optional(*data) : std::nullopt;
          },
          "input"_a)
      .def(
          "attribute",
          [](const Context& self, std::string_view name) {
            const Attribute* given = self->attribute(name);
            return given != nullptr ? from_attribute(*given) : AnyObject(nb::none());
          },
          "name"_a, "None if the node does not have it.")
      .def(
          "set_type", [](const Context& self, std::size_t output, const Type& type) { self->set_type(output, type); },
          "output"_a, "type"_a)
      .def(
          "set_shape",
          [](const Context& self, std::size_t output, const ShapeLike& shape) {
            self->set_shape(output, to_shape(shape));
          },
          "output"_a, "shape"_a, "For a tensor whose element type the signature decides.")
      .def(
          "fail", [](const Context& self, ErrorCode code, std::string_view message) { self->fail(code, {message}); },
          "code"_a, "message"_a, "Refuses the node.");
}

void bind_libraries(nb::module_& module) {
  nb::class_<CustomOperator>(module, "CustomOperator",
                             "An operator of your own, whose nodes are checked and inferred like any others.")
      .def(
          "__init__",
          [](CustomOperator* self, std::string domain, std::string name, std::vector<Parameter> inputs,
             std::vector<Parameter> outputs, std::vector<AttributeSpec> attributes,
             std::optional<std::function<void(Context)>> rule) {
            new (self)
                CustomOperator{std::move(domain),  std::move(name),       std::move(inputs),
                               std::move(outputs), std::move(attributes), rule ? as_rule(std::move(*rule)) : nullptr};
          },
          "domain"_a, "name"_a, nb::kw_only(), "inputs"_a, "outputs"_a, "attributes"_a = nb::tuple(),
          "rule"_a = nb::none());
  nb::class_<OperatorLibrary>(module, "OperatorLibrary", "Operators by domain and name.")
      .def(
          "__init__",
          [](OperatorLibrary* self, const OperatorsLike& operators) {
            new (self) OperatorLibrary(to_operators(operators));
          },
          "operators"_a)
      .def("contains", &OperatorLibrary::contains, "domain"_a, "name"_a)
      .def("__add__",
           [](const OperatorLibrary& self, const OperatorsLike& other) { return self + to_operators(other); });
  module.def(
      "onnxruntime_operators", [] { return onnxruntime_operators(); },
      "The operators that onnxruntime has beside ONNX's.");
  module.def(
      "list_operators",
      [](const std::string& domain, std::optional<int> opset, const OperatorsLike& operators) {
        OperatorListOptions options{.domain = domain, .operators = to_operators(operators)};
        if (opset) options.opset = *opset;
        return list_operators(options);
      },
      nb::kw_only(), "domain"_a = "", "opset"_a = nb::none(), "operators"_a = nb::none(),
      "The signatures of one domain.");
  const nb::class_<OperatorName> name(module, "UncheckedOperator", "What `unchecked` gives.");
  module.def("unchecked", unchecked, "name"_a,
             "An operator that a runtime has in the default domain though ONNX does not.");
}

void bind_targets(nb::module_& module) {
  nb::class_<Target>(module, "Target",
                     "The runtime that a model is meant for. Wherever one is taken, so is a name: 'onnxruntime-1.20'.")
      .def_prop_ro("name", [](const Target& self) { return self ? self.name() : "onnx"; })
      .def("opset", &Target::opset, "domain"_a = "", "The highest version that it takes of a domain.")
      .def("__repr__", [](const Target& self) { return detail::text({"<Target ", self ? self.name() : "onnx", ">"}); });
  module.def(
      "onnxruntime_cpu",
      [](std::optional<std::string_view> release) { return release ? onnxruntime_cpu(*release) : onnxruntime_cpu(); },
      "release"_a = nb::none(), "A release of onnxruntime, by default the newest that was measured.");
  module.def("onnxruntime_cpu_releases", onnxruntime_cpu_releases, "All that were measured, oldest first.");
  module.def("plain_onnx", plain_onnx, "ONNX as it is specified: none of onnxruntime's bugs is avoided or reported.");

  nb::class_<TargetKernels>(module, "TargetKernels", "Some operators that a runtime has, separated by spaces.")
      .def(
          "__init__",
          [](TargetKernels* self, std::string operators, const std::vector<DTypeLike>& dtypes,
             std::optional<std::function<std::string(Context)>> limit) {
            std::function<std::string(const InferenceContext&)> judge;
            if (limit) judge = [rule = as_rule(std::move(*limit))](InferenceContext node) { return rule(node); };
            new (self) TargetKernels{std::move(operators), to_dtypes(dtypes), std::move(judge)};
          },
          "operators"_a, "dtypes"_a = nb::tuple(), "limit"_a = nb::none(),
          "`limit` says what the runtime cannot do with a node, or returns ''.");
  module.def(
      "make_target",
      [](std::string name, std::vector<TargetKernels> kernels, int opset, const std::map<std::string, int>& domains,
         std::optional<std::int64_t> ir_version, const OperatorsLike& operators) {
        TargetDescription description{std::move(name),        opset, std::move(kernels), {}, ir_version,
                                      to_operators(operators)};
        for (const auto& [domain, version] : domains) description.domains.push_back({domain, version});
        return make_target(description);
      },
      "name"_a, "kernels"_a, nb::kw_only(), "opset"_a = 21, "domains"_a = nb::dict(), "ir_version"_a = nb::none(),
      "operators"_a = nb::none(), "A target from a list of its operators.");
}

}  // namespace

void bind_operators(nb::module_& module) {
  bind_signatures(module);
  bind_context(module);
  bind_libraries(module);
  bind_targets(module);
}

}  // namespace onnxdet::python
