// The editor, and rewriting by rules.
#include <onnxdet/edit.hpp>
#include <onnxdet/rewrite.hpp>

#include "calls.hpp"
#include "results.hpp"

namespace onnxdet::python {
namespace {

ONNXDET_PYTHON_TYPE(ReplacementLike, "onnxdet._typing.Replacement");
ONNXDET_PYTHON_TYPE(SubjectLike, "onnxdet._typing.Subject");

/// Calls `edit` with a new value, a view or a tensor.
template <class Edit>
void with_replacement(nb::handle given, Edit edit) {
  if (nb::isinstance<Value>(given)) return edit(nb::cast<Value>(given));
  if (nb::isinstance<ValueView>(given)) return edit(nb::cast<ValueView>(given));
  edit(to_tensor(given));
}

detail::Subject to_subject(nb::handle given) {
  if (nb::isinstance<ValueView>(given)) return nb::cast<const ValueView&>(given);
  if (nb::isinstance<NodeView>(given)) return nb::cast<const NodeView&>(given);
  if (nb::isinstance<GraphView>(given)) return nb::cast<const GraphView&>(given);
  if (nb::isinstance<FunctionView>(given)) return nb::cast<const FunctionView&>(given);
  if (!nb::isinstance<Model>(given)) refuse(given, "a model or a view");
  return nb::cast<const Model&>(given);
}

AnyObject from_optional_attribute(const std::optional<Attribute>& attribute) {
  return attribute ? from_attribute(*attribute) : AnyObject(nb::none());
}

void bind_editor(nb::module_& module) {
  nb::class_<Editor>(
      module, "Editor",
      "Collects changes to a model, which `finish` carries out together. Every edit refers to the original model.")
      .def(
          "__init__",
          [](Editor* self, const Model& model, const OperatorsLike& operators, const TargetLike& target) {
            new (self) Editor(model, {to_operators(operators), to_target(target)});
          },
          "model"_a, nb::kw_only(), "operators"_a = nb::none(), "target"_a = nb::none())
      .def("__getitem__", &Editor::operator[], "value"_a, "A value of the model as an operand for `op` functions.")
      .def(
          "builder",
          [](Editor& self, const std::optional<FunctionView>& function) {
            return Builder::of(function ? self.builder(*function) : self.builder());
          },
          "function"_a = nb::none(), nb::keep_alive<0, 1>(),
          "The builder of the new nodes, in the main graph or in a function.")
      .def(
          "replace",
          [](Editor& self, const ValueView& value, const ReplacementLike& replacement) {
            with_replacement(replacement, [&](const auto& given) { self.replace(value, given, caller()); });
          },
          "value"_a, "replacement"_a,
          "Every reader of `value` reads the replacement, but for those that the replacement needs itself.")
      .def(
          "rename",
          [](Editor& self, const ValueView& value, std::string_view name) { self.rename(value, name, caller()); },
          "subject"_a, "name"_a)
      .def(
          "rename",
          [](Editor& self, const NodeView& node, std::string_view name) { self.rename(node, name, caller()); },
          "subject"_a, "name"_a)
      .def(
          "set_input",
          [](Editor& self, const NodeView& node, std::size_t index, const ReplacementLike& value) {
            if (value.is_none()) return self.set_input(node, index, absent, caller());
            with_replacement(value, [&](const auto& given) { self.set_input(node, index, given, caller()); });
          },
          "node"_a, "index"_a, "value"_a.none(), "Changes one reader alone. None leaves an optional input out.")
      .def(
          "set_attribute",
          [](Editor& self, const NodeView& node, std::string_view name, const AnyObject& value) {
            self.set_attribute(node, to_attribute(name, value), caller());
          },
          "node"_a, "name"_a, "value"_a)
      .def(
          "remove_attribute",
          [](Editor& self, const NodeView& node, std::string_view name) {
            self.remove_attribute(node, name, caller());
          },
          "node"_a, "name"_a)
      .def(
          "expose", [](Editor& self, const ValueView& value) { self.expose(value, caller()); }, "value"_a,
          "Makes it a further output.")
      .def(
          "remove_output", [](Editor& self, const ValueView& output) { self.remove_output(output, caller()); },
          "output"_a)
      .def(
          "remove_input", [](Editor& self, const ValueView& input) { self.remove_input(input, caller()); }, "input"_a)
      .def(
          "reorder_inputs", [](Editor& self, const Names& names) { self.reorder_inputs(names, caller()); }, "names"_a)
      .def(
          "reorder_outputs", [](Editor& self, const Names& names) { self.reorder_outputs(names, caller()); }, "names"_a)
      .def(
          "set_dim",
          [](Editor& self, std::string_view symbol, const SizeLike& size) {
            self.set_dim(symbol, to_dim(size), caller());
          },
          "symbol"_a, "size"_a, "Fixes a symbol, or gives it another name.")
      .def(
          "set_shape",
          [](Editor& self, const ValueView& input, const ShapeLike& shape) {
            self.set_shape(input, to_shape(shape), caller());
          },
          "input"_a, "shape"_a)
      .def(
          "set_type",
          [](Editor& self, const ValueView& value, const TypeLike& dtype, const ShapeLike& shape) {
            self.set_type(value, to_type(dtype, shape), caller());
          },
          "value"_a, "dtype"_a, "shape"_a = nb::none())
      .def(
          "set_doc",
          [](Editor& self, const SubjectLike& subject, std::string_view doc) {
            self.set_doc(to_subject(subject), doc, caller());
          },
          "subject"_a, "doc"_a)
      .def(
          "set_metadata",
          [](Editor& self, const SubjectLike& subject, std::string_view key, std::string_view value) {
            self.set_metadata(to_subject(subject), key, value, caller());
          },
          "subject"_a, "key"_a, "value"_a)
      .def(
          "remove_metadata",
          [](Editor& self, const SubjectLike& subject, std::string_view key) {
            self.remove_metadata(to_subject(subject), key, caller());
          },
          "subject"_a, "key"_a)
      .def(
          "finish", [](const Editor& self) { return self.finish(caller()); },
          "The model with all edits. The editor stays usable.");

  nb::class_<Inference>(module, "Inference", "Answers questions about the values and nodes of one model.")
      .def(
          "__init__",
          [](Inference* self, const Model& model, const OperatorsLike& operators, const TargetLike& target) {
            new (self) Inference(model, {to_operators(operators), to_target(target)});
          },
          "model"_a, nb::kw_only(), "operators"_a = nb::none(), "target"_a = nb::none())
      .def("type", &Inference::type, "value"_a)
      .def("constant", &Inference::constant, "value"_a)
      .def(
          "attribute",
          [](const Inference& self, const NodeView& node, std::string_view name) {
            return from_optional_attribute(self.attribute(node, name));
          },
          "node"_a, "name"_a, "As the node states it, or else its default.");
}

void bind_rules(nb::module_& module) {
  using Offer = Lent<Match>;
  nb::class_<Offer>(module, "Match",
                    "A node that is offered to a rule. The rule calls `replace`, or else the node stays.")
      .def_prop_ro("node", [](const Offer& self) { return self->node(); })
      .def_prop_ro("builder", [](const Offer& self) { return Builder::of(self->builder()); })
      .def(
          "type", [](const Offer& self, const ValueView& value) { return self->type(value); }, "value"_a,
          "The inferred type.")
      .def(
          "constant", [](const Offer& self, const ValueView& value) { return self->constant(value); }, "value"_a,
          "The data of a weight, or of a value that exact operators compute from weights.")
      .def(
          "attribute",
          [](const Offer& self, const NodeView& node, std::string_view name) {
            return from_optional_attribute(self->attribute(node, name));
          },
          "node"_a, "name"_a, "As the node states it, or else its default.")
      .def(
          "__getitem__", [](const Offer& self, const ValueView& value) { return self->operator[](value); }, "value"_a,
          "A value of the model as an operand for `op` functions.")
      .def(
          "replace", [](const Offer& self, const ValueView& value) { self->replace(value, caller()); }, "outputs"_a)
      .def(
          "replace", [](const Offer& self, const ValuesLike& outputs) { self->replace(to_values(outputs), caller()); },
          "outputs"_a, "These take the place of the node's first outputs.")
      .def(
          "decline", [](const Offer& self, std::string reason) { self->decline(std::move(reason)); }, "reason"_a,
          "Says why the rule does not apply.");
  nb::class_<RewriteRule>(module, "RewriteRule",
                          "One way to replace a node of the operator `op`, or of any if that is ''.")
      .def(
          "__init__",
          [](RewriteRule* self, std::string name, std::string op, std::function<void(Offer)> apply) {
            new (self) RewriteRule{std::move(name), std::move(op), as_rule(std::move(apply))};
          },
          "name"_a, "op"_a, "apply"_a);
  nb::class_<DeclinedMatch>(module, "DeclinedMatch", "Why a rule left a node as it is.")
      .def_ro("rule", &DeclinedMatch::rule)
      .def_ro("value", &DeclinedMatch::value)
      .def_ro("reason", &DeclinedMatch::reason)
      .def("__repr__", text_of<DeclinedMatch>);
  result_class<RewriteResult>(module, "RewriteResult")
      .def_prop_ro("rewrite_counts", rewrite_counts_of<RewriteResult>)
      .def_ro("declined", &RewriteResult::declined);
  module.def(
      "rewrite",
      [](const Model& model, const std::vector<RewriteRule>& rules, const OperatorsLike& operators,
         const TargetLike& target) { return rewrite(model, rules, {to_operators(operators), to_target(target)}); },
      "model"_a, "rules"_a, nb::kw_only(), "operators"_a = nb::none(), "target"_a = nb::none(),
      "Offers each node to the rules, until none applies.");
}

void bind_whole_edits(nb::module_& module) {
  module.def(
      "extract",
      [](const Model& model, const Names& inputs, const Names& outputs, const OperatorsLike& operators) {
        return long_call([&](const OperatorLibrary& known) { return extract(model, inputs, outputs, known); },
                         to_operators(operators));
      },
      "model"_a, "inputs"_a, "outputs"_a, nb::kw_only(), "operators"_a = nb::none(),
      "The part that computes `outputs` from `inputs`.");
  result_class<BatchResult>(module, "BatchResult");
  module.def(
      "set_batch",
      [](const Model& model, const SizeLike& batch, const OperatorsLike& operators, const TargetLike& target) {
        return long_call(set_batch, model, to_dim(batch), EditorOptions{to_operators(operators), to_target(target)});
      },
      "model"_a, "batch"_a, nb::kw_only(), "operators"_a = nb::none(), "target"_a = nb::none(),
      "Puts a symbol or a number in place of a built-in batch size.");
  module.def(
      "join",
      [](const Model& first, const Model& second, const std::vector<std::pair<std::string, std::string>>& pairs,
         const OperatorsLike& operators, const TargetLike& target) {
        std::vector<Connection> connections;
        for (const auto& [from, to] : pairs) connections.push_back({from, to});
        return long_call(join, first, second, connections, EditorOptions{to_operators(operators), to_target(target)});
      },
      "first"_a, "second"_a, "connections"_a, nb::kw_only(), "operators"_a = nb::none(), "target"_a = nb::none(),
      "One model of two. Each connection is an output of the first and an input of the second.");
  module.def("strip", strip, "model"_a, nb::call_guard<LongCall>(),
             "The model without doc strings, and without the metadata of what is in it.");
  nb::class_<LayerCost>(module, "LayerCost", "One node that has parameters or multiplies matrices.")
      .def_ro("name", &LayerCost::name)
      .def_ro("op", &LayerCost::op)
      .def_ro("parameters", &LayerCost::parameters)
      .def_prop_ro("multiply_adds", [](const LayerCost& self) { return from_dim(self.multiply_adds); })
      .def("__repr__", text_of<LayerCost>);
  module.def(
      "layer_costs",
      [](const Model& model, const OperatorsLike& operators) {
        return long_call(layer_costs, model, InferenceOptions{to_operators(operators)});
      },
      "model"_a, nb::kw_only(), "operators"_a = nb::none(), "Parameters and multiply-adds, by layer.");
}

}  // namespace

void bind_editing(nb::module_& module) {
  bind_editor(module);
  bind_rules(module);
  bind_whole_edits(module);
}

}  // namespace onnxdet::python
