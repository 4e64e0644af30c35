// Control flow and functions, whose bodies are plain Python functions.
//
// A body may drop the last reference to its builder, so each call here holds one.
#include "calls.hpp"

namespace onnxdet::python {
namespace {

using Body = nb::typed<nb::callable, nb::ellipsis, AnyObject>;
using ValueList = std::vector<Value>;
using Integers = std::optional<std::vector<std::int64_t>>;

/// What the body of a Loop or a Scan returns, unless it has only carried values.
struct Step {
  Values carried;
  std::optional<Value> cond;
  Values scanned;
};

struct Steps {
  ValueList carried;
  ValueList scanned;
};

nb::object call_with(const Body& body, ValueList first, const ValueList& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return body(*nb::cast(first));
}

Step to_step(nb::handle given) {
  return nb::isinstance<Step>(given) ? nb::cast<Step>(given) : Step{to_values(given), std::nullopt, {}};
}

Steps loop(const Builder& g, const nb::typed<nb::sequence, AnyObject>& initial, const Body& body,
           const OperandLike& most_steps, const OperandLike& cond) {
  std::vector<op::Carried> carried;
  for (const nb::handle item : initial)
    carried.push_back(nb::isinstance<op::Carried>(item) ? nb::cast<op::Carried>(item) : to_operand(item));
  const op::LoopResult result = op::Loop(
      *g, carried,
      [&](Value step, const Values& values) {
        Step next = to_step(call_with(body, {step}, values));
        return op::LoopStep{.carried = std::move(next.carried), .cond = next.cond, .scanned = std::move(next.scanned)};
      },
      {.cond = to_operand(cond), .m = to_operand(most_steps)}, caller());
  return {result.carried, result.scanned};
}

Steps scan(const nb::typed<nb::sequence, OperandLike>& carried, const ValueList& inputs, const Body& body,
           const Integers& input_axes, const Integers& input_directions, const Integers& output_axes,
           const Integers& output_directions) {
  // The body may drop the last reference to the builder.
  const auto held = inputs.empty() ? nullptr : std::make_unique<Builder>(Builder::of(inputs.front().builder()));
  const op::ScanResult result = op::Scan(
      to_operands(carried), inputs,
      [&](const Values& values, const Values& slices) {
        Step next = to_step(call_with(body, values, slices));
        if (next.cond) detail::fail(ErrorCode::InvalidArgument, {"a Scan cannot stop early; use a Loop"});
        return op::ScanStep{.carried = std::move(next.carried), .scanned = std::move(next.scanned)};
      },
      {.scan_input_axes = input_axes,
       .scan_input_directions = input_directions,
       .scan_output_axes = output_axes,
       .scan_output_directions = output_directions},
      caller());
  return {result.carried, result.scanned};
}

Function define(const Builder& g, const std::string& name, const nb::typed<nb::mapping, std::string, Type>& inputs,
                const Body& body, const std::string& domain, const Names& optional_inputs,
                const AttributesLike& attributes, const AttributesLike& required_attributes, const std::string& doc) {
  FunctionSignature signature{name, domain, {}, to_attributes(attributes), to_attributes(required_attributes), doc};
  std::vector<std::pair<std::string, Type>> parameters;
  if (!nb::try_cast(inputs.items(), parameters)) refuse(inputs, "a dict of names and Types");
  for (const auto& [input, type] : parameters)
    signature.inputs.push_back({input, type, std::ranges::count(optional_inputs, input) > 0});
  for (const std::string& input : optional_inputs) {
    if (!inputs.contains(input))
      detail::fail(ErrorCode::InvalidName, {"the optional input ", detail::quote(input), " is not among the inputs"});
  }
  return define_function(
      *g, signature,
      [&](FunctionBody& inside) {
        const nb::dict references;
        for (const std::vector<Attribute>* list : {&signature.attributes, &signature.required_attributes}) {
          for (const Attribute& attribute : *list)
            references[attribute.name().c_str()] = inside.attribute(attribute.name());
        }
        return to_values(body(*nb::cast(ValueList(inside.inputs())), **references));
      },
      caller());
}

}  // namespace

void bind_control_flow(nb::module_& module) {
  nb::class_<op::Carried>(module, "Carried",
                          "A value that a Loop carries and whose shape changes, with the type that covers every step.")
      .def(
          "__init__",
          [](op::Carried* self, const OperandLike& initial, const TypeLike& dtype, const ShapeLike& shape) {
            new (self) op::Carried(to_operand(initial), to_type(dtype, shape));
          },
          "initial"_a, "dtype"_a, "shape"_a = nb::none());
  nb::class_<Step>(module, "Step", "What the body of a Loop or a Scan returns if it has more than carried values.")
      .def(
          "__init__",
          [](Step* self, const ValuesLike& carried, std::optional<Value> cond, const ValuesLike& scanned) {
            new (self) Step{to_values(carried), cond, to_values(scanned)};
          },
          "carried"_a = nb::tuple(), nb::kw_only(), "cond"_a = nb::none(), "scanned"_a = nb::tuple(),
          "`cond` says whether another step of a Loop follows. Each of `scanned` is stacked over the steps.");
  nb::class_<Steps>(module, "Steps", "The results of a Loop or a Scan.")
      .def_ro("carried", &Steps::carried, nb::rv_policy::copy)
      .def_ro("scanned", &Steps::scanned, nb::rv_policy::copy);

  module.def(
      "If",
      [](Value cond, const Body& then_branch, const Body& else_branch) -> ValueList {
        const Builder held = Builder::of(cond.builder());
        return op::If(
            cond, [&] { return to_values(then_branch()); }, [&] { return to_values(else_branch()); }, caller());
      },
      "cond"_a, "then_branch"_a, "else_branch"_a,
      "The results of one branch or the other. Each is a function that returns a value or a list of them.");
  module.def("Loop", loop, "builder"_a, "carried"_a, "body"_a, nb::kw_only(), "m"_a = nb::none(), "cond"_a = nb::none(),
             "Runs `body(step, *carried)` at most `m` times. That returns the next carried values, or a `Step`.");
  module.def(
      "Scan", scan, "carried"_a, "inputs"_a, "body"_a, nb::kw_only(), "scan_input_axes"_a = nb::none(),
      "scan_input_directions"_a = nb::none(), "scan_output_axes"_a = nb::none(),
      "scan_output_directions"_a = nb::none(),
      "Runs `body(*carried, *slices)` along an axis of the inputs. That returns the next carried values, or a `Step`.");
  module.def(
      "SequenceMap",
      [](Value sequence, const Body& body, const ValueList& additional_inputs) -> ValueList {
        const Builder held = Builder::of(sequence.builder());
        return op::SequenceMap(
            sequence, additional_inputs,
            [&](Value element, const Values& rest) { return to_values(call_with(body, {element}, rest)); }, caller());
      },
      "sequence"_a, "body"_a, "additional_inputs"_a = nb::tuple(),
      "A sequence for each value that `body(element, *additional_inputs)` returns.");

  nb::class_<AttributeReference>(module, "AttributeReference", "Stands for an attribute of the enclosing function.")
      .def_ro("name", &AttributeReference::name);
  nb::class_<Function>(
      module, "Function",
      "A function that `define_function` made. Calling it adds a node, and returns a list of its outputs.")
      .def(
          "__call__",
          [](const Function& self, const nb::args& arguments, const nb::kwargs& attributes) -> ValueList {
            return self(to_operands(arguments), to_attributes(attributes), caller());
          },
          nb::sig("def __call__(self, *arguments: onnxdet._typing.Operand, **attributes: object) -> list[Value]"));
  module.def("define_function", define, "builder"_a, "name"_a, "inputs"_a, "body"_a, nb::kw_only(),
             "domain"_a = "local", "optional_inputs"_a = nb::tuple(), "attributes"_a = nb::none(),
             "required_attributes"_a = nb::none(), "doc"_a = "",
             "Runs `body(*inputs, **attributes)` once, and makes it an operator. `attributes` has the defaults, and "
             "`required_attributes` examples.");
  module.def(
      "pad_same",
      [](Value x, const std::vector<std::int64_t>& kernel_shape, std::vector<std::int64_t> strides,
         std::vector<std::int64_t> dilations, bool lower, const OperandLike& value) {
        return pad_same(x, kernel_shape, {std::move(dilations), lower, std::move(strides), to_operand(value)},
                        caller());
      },
      "x"_a, "kernel_shape"_a, nb::kw_only(), "strides"_a = nb::tuple(), "dilations"_a = nb::tuple(), "lower"_a = false,
      "value"_a = nb::none(),
      "TensorFlow's SAME padding, as a Pad in front of a convolution or MaxPool that has none.");
}

}  // namespace onnxdet::python
