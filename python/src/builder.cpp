// The builder and its scopes.
#include "calls.hpp"

namespace onnxdet::python {
namespace {

/// A scope is entered by `with`, and not when it is made, so that one that is never entered changes nothing.
struct Scope {
  std::function<ScopeGuard()> open;
  std::shared_ptr<ScopeGuard> guard{};
  bool is_open = false;
};

Scope& enter_scope(Scope& scope) {
  if (scope.is_open) detail::fail(ErrorCode::InvalidArgument, {"the scope is open already"});
  scope.guard = std::make_shared<ScopeGuard>(scope.guard ? scope.guard->resume() : scope.open());
  scope.is_open = true;
  return scope;
}

void leave_scope(Scope& scope, const nb::args& /*exception*/) {
  if (std::exchange(scope.is_open, false)) scope.guard->close();
}

std::optional<Tensor> to_optional_tensor(nb::handle given) {
  return given.is_none() ? std::nullopt : std::optional(to_tensor(given));
}

void def_values(nb::class_<Builder>& builder) {
  builder
      .def(
          "add_input",
          [](const Builder& g, std::string_view name, const TypeLike& dtype, const ShapeLike& shape,
             const TensorLike& default_value) {
            return g->add_input(name, to_type(dtype, shape), to_optional_tensor(default_value), caller());
          },
          "name"_a, "dtype"_a, "shape"_a = nb::none(), nb::kw_only(), "default"_a = nb::none(),
          "An input with an exact name, of an element type and a shape, or of a `Type`.")
      .def(
          "add_initializer",
          [](const Builder& g, std::string_view hint, const SparseTensor& tensor) {
            return g->add_initializer(hint, tensor, caller());
          },
          "hint"_a, "tensor"_a)
      .def(
          "add_initializer",
          [](const Builder& g, std::string_view hint, const TensorLike& tensor) {
            return g->add_initializer(hint, to_tensor(tensor), caller());
          },
          "hint"_a, "tensor"_a, "A weight of its own. An array is copied.")
      .def(
          "constant",
          [](const Builder& g, const OperandLike& data, const DTypeLike& dtype) {
            return g->value(to_operand(data), dtype.is_none() ? std::nullopt : std::optional(to_dtype(dtype)),
                            caller());
          },
          "data"_a, "dtype"_a = nb::none(),
          "A number, a list, an array or a size as a value. Without `dtype`, ints are int64 and floats float32.")
      .def(
          "add_intermediate_variable",
          [](const Builder& g, std::string_view hint, const TypeLike& dtype, const ShapeLike& shape) {
            return g->add_intermediate_variable(hint, to_type(dtype, shape), caller());
          },
          "hint"_a, "dtype"_a, "shape"_a = nb::none(), "A value for `add_node` to produce.")
      .def(
          "refine",
          [](const Builder& g, Value value, const TypeLike& dtype, const ShapeLike& shape) {
            return g->refine(value, to_type(dtype, shape), caller());
          },
          "value"_a, "dtype"_a, "shape"_a = nb::none(),
          "The value under a sharper type, for what inference cannot know.")
      .def(
          "add_output",
          [](const Builder& g, std::string_view name, Value value, const TypeLike& dtype, const ShapeLike& shape) {
            g->add_output(name, value,
                          dtype.is_none() && shape.is_none() ? std::nullopt : std::optional(to_type(dtype, shape)),
                          caller());
          },
          "name"_a, "value"_a, "dtype"_a = nb::none(), "shape"_a = nb::none(), "An output with an exact name.");
}

void def_nodes(nb::class_<Builder>& builder) {
  builder
      .def(
          "add_node",
          [](const Builder& g, const OperatorLike& op, const std::vector<Slot>& inputs,
             const std::vector<Slot>& outputs, const AttributesLike& attributes) {
            return g->add_node(to_operator_name(op), inputs, outputs, to_attributes(attributes), caller());
          },
          "op"_a, "inputs"_a, "outputs"_a, "attributes"_a = nb::none(),
          "Adds a node just as it is given, in the form that the builder's opset has.")
      .def(
          "call",
          [](const Builder& g, const OperatorLike& op, const std::vector<OperandLike>& inputs,
             const AttributesLike& attributes, std::optional<std::size_t> output_count) -> std::vector<Value> {
            std::vector<Operand> operands;
            for (const OperandLike& input : inputs) operands.push_back(to_operand(input));
            return g->call(to_operator_name(op), operands, to_attributes(attributes), output_count, caller());
          },
          "op"_a, "inputs"_a, "attributes"_a = nb::none(), "output_count"_a = nb::none(),
          "What `op.X` does, by name. It returns a list of the outputs.")
      .def(
          "subgraph",
          [](const Builder& g, const std::vector<Type>& input_types,
             const nb::typed<nb::callable, nb::ellipsis, ValuesLike>& body) {
            return g->subgraph(
                input_types,
                [&](std::span<const Value> inputs) -> std::vector<Value> {
                  return to_values(body(*nb::cast(std::vector(inputs.begin(), inputs.end()))));
                },
                caller());
          },
          "input_types"_a, "body"_a, "A graph for an attribute. `body` gets its inputs, and returns its outputs.")
      .def(
          "embed",
          [](const Builder& g, std::string_view scope, const Model& model, const std::vector<Slot>& inputs)
              -> std::vector<Value> { return embed(*g, scope, model, inputs, caller()); },
          "scope"_a, "model"_a, "inputs"_a, "Adds the nodes and weights of a model, and returns its outputs.");
}

void def_settings(nb::class_<Builder>& builder) {
  builder
      .def(
          "scope",
          [](const Builder& g, const std::string& name) {
            return Scope{[g, name, location = caller()] { return g->scope(name, location); }};
          },
          "name"_a, "A new scope for names, to use in `with`.")
      .def(
          "resume_scope",
          [](const Builder& g, const std::string& path) { return Scope{[g, path] { return g->resume_scope(path); }}; },
          "path"_a, "The scope that has this path in the finished model.")
      .def(
          "reserve", [](const Builder& g, const Names& names) { g->reserve(names); }, "names"_a,
          "Keeps generated names away from these.")
      .def(
          "import_domain",
          [](const Builder& g, std::string_view domain, int version) { g->import_domain(domain, version, caller()); },
          "domain"_a, "version"_a)
      .def(
          "opset", [](const Builder& g, std::string_view domain) { return g->opset(domain); }, "domain"_a = "")
      .def(
          "register_operators",
          [](const Builder& g, const OperatorsLike& operators) {
            g->register_operators(to_operators(operators), caller());
          },
          "operators"_a, "Makes custom operators known. Their domains must be imported.")
      .def(
          "set_doc", [](const Builder& g, std::string_view doc) { g->set_doc(doc, caller()); }, "doc"_a)
      .def(
          "set_graph_doc", [](const Builder& g, std::string_view doc) { g->set_graph_doc(doc, caller()); }, "doc"_a)
      .def(
          "set_metadata",
          [](const Builder& g, std::string_view key, std::string_view value) { g->set_metadata(key, value, caller()); },
          "key"_a, "value"_a)
      .def(
          "set_producer",
          [](const Builder& g, std::string_view name, std::string_view version) {
            g->set_producer(name, version, caller());
          },
          "name"_a, "version"_a = "")
      .def(
          "set_model_id",
          [](const Builder& g, std::string_view domain, std::int64_t version) {
            g->set_model_id(domain, version, caller());
          },
          "domain"_a, "version"_a);
}

void bind_name_generator(nb::module_& module) {
  nb::class_<NameGenerator>(module, "NameGenerator",
                            "Makes the names that a builder would, for graphs that you fill yourself.")
      .def(nb::init<std::uint64_t>(), "seed"_a = 0)
      .def("create", &NameGenerator::create, "hint"_a, "A name that has not been created or reserved before.")
      .def(
          "reserve", [](NameGenerator& self, const Names& names) { self.reserve(names); }, "names"_a,
          "Marks names that exist already, so that none of them is created.")
      .def("__contains__", &NameGenerator::contains)
      .def(
          "scope",
          [](NameGenerator& self, const std::string& name) {
            return Scope{[&self, name] { return self.scope(name); }};
          },
          "name"_a, nb::keep_alive<0, 1>(), "A new scope for names, to use in `with`.")
      .def(
          "resume_scope",
          [](NameGenerator& self, const std::string& path) {
            return Scope{[&self, path] { return self.resume_scope(path); }};
          },
          "path"_a, nb::keep_alive<0, 1>(), "The scope at this path, counted from the root.")
      .def_prop_ro("scope_path", &NameGenerator::scope_path);
}

}  // namespace

void bind_builder(nb::module_& module) {
  const nb::class_<Subgraph> subgraph(module, "Subgraph", "A finished subgraph, for one attribute of one node.");
  nb::class_<Scope>(module, "Scope", "A scope for names. Entering it a second time continues it.")
      .def("__enter__", enter_scope, nb::rv_policy::none)
      .def("__exit__", leave_scope, nb::sig("def __exit__(self, *exception: object) -> None"));
  bind_name_generator(module);

  nb::class_<Builder> builder(
      module, "GraphBuilder",
      "Builds one model. Each call is checked at once, and one that is refused leaves the builder as it was.");
  builder
      .def(
          "__init__",
          [](Builder* self, std::string_view name, int opset, std::uint64_t seed, const TargetLike& target) {
            new (self) Builder(GraphBuilder(name, {opset, seed, to_target(target)}, caller()));
          },
          "name"_a, nb::kw_only(), "opset"_a = BuilderOptions().opset, "seed"_a = 0, "target"_a = nb::none())
      .def(
          "finish", [](const Builder& g) { return g->finish(caller()); },
          "The model of all that the outputs need. The builder stays usable.")
      .def("__repr__", [](const Builder& g) { return detail::text({"<GraphBuilder at opset ", g->opset(), ">"}); });
  def_values(builder);
  def_nodes(builder);
  def_settings(builder);
}

}  // namespace onnxdet::python
