#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/inline.hpp"
#include "onnxdet/transform/typed_editor.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Model inferable_source(const TransformStep& step) {
  Model source = step.source;
  const int opset = imported_version(source.data().imports, "").value_or(oldest_opset);
  if (opset > newest_opset)
    fail(ErrorCode::UnsupportedOpset,
         {"the model imports opset ", opset, ", and the newest known one is ", newest_opset});
  if (!source.data().functions.empty()) {
    step.notes.emplace_back("the functions were inlined, since each call has types and weights of its own");
    source = inline_functions(source, {.operators = step.operators}).model;
  }
  if (opset >= oldest_opset) return source;
  step.notes.push_back(
      text({"the opset was raised from ", opset, " to ", oldest_opset, ", since older operators are not inferred"}));
  const ConvertResult raised =
      convert(source, {.opset = oldest_opset, .operators = step.operators, .target = plain_onnx()});
  step.notes.insert(step.notes.end(), raised.notes.begin(), raised.notes.end());
  return raised.model;
}

ONNXDET_API TypedEditor::TypedEditor(const Model& source, const OperatorLibrary& operators)
    : editor(source.data()), model(editor.model()), operators_(operators), is_checked_(model.nodes.size(), false) {
  if (!training_nodes(model).empty())
    fail(ErrorCode::InvalidArgument, {"the model has training_info, which would no longer fit it"});
  editor.set_ir_version(std::max(model.ir_version, ir_with_plain_weights));
  const auto note_checked = [this](const ModelInference&, NodeId node, int, NodeFacts* facts) {
    is_checked_[node] = facts != nullptr;
    return std::optional<Objection>();
  };
  inferred_ = infer_model(model, {.operators = operators, .false_shapes_pass = true, .objection = note_checked});
  if (inferred_.failure) throw Error(*inferred_.failure);
  for (const PlacedFinding& placed : inferred_.findings) {
    if (placed.finding.severity == Severity::Error && placed.finding.code != ErrorCode::UnknownOperator)
      fail_with(placed.finding);
  }
  for (const Step step : Walker(model).walk(model.main, Walker::Reach::AllNodes)) {
    if (step.kind == Step::Kind::Node) nodes.push_back(step.node());
  }
}

ONNXDET_API InputFacts TypedEditor::facts(ValueId value) const {
  return index_of(value) < inferred_.values.size() ? inferred_.facts_of(value) : InputFacts{};
}

ONNXDET_API std::optional<DataType> TypedEditor::dtype(ValueId value) const {
  const Type* type = facts(value).type;
  return type != nullptr && type->is_tensor() ? std::optional(type->dtype()) : std::nullopt;
}

ONNXDET_API const Shape* TypedEditor::shape(ValueId value) const {
  const Type* type = facts(value).type;
  return type != nullptr && type->is_tensor() && type->shape().is_ranked() ? &type->shape() : nullptr;
}

ONNXDET_API std::string_view TypedEditor::op(NodeId node) const {
  const OperatorData& data = model.operator_of(node);
  return is_checked(node) && canonical_domain(data.domain).empty() ? data.name.view() : std::string_view();
}

ONNXDET_API const Signature* TypedEditor::signature(NodeId node) const {
  if (!is_checked(node)) return nullptr;
  const OperatorData& data = model.operator_of(node);
  const std::string_view domain = canonical_domain(data.domain);
  const std::optional<int> version = imported_version(model.imports, domain);
  for (const OperatorLibrary* library : {&operators_, &standard_operators()}) {
    const SharedDefinition* definition = version ? library->find(domain, data.name) : nullptr;
    if (const Signature* found = definition != nullptr ? (*definition)->signature_at(version.value_or(0)) : nullptr)
      return found;
  }
  return nullptr;
}

ONNXDET_API std::int64_t TypedEditor::integer(NodeId node, std::string_view attribute) const {
  if (const Attribute* given = find_attribute(model.attributes_of(node), attribute)) return given->as_int();
  const Signature* known = signature(node);
  const AttributeSpecView* spec = known != nullptr ? known->attribute(attribute) : nullptr;
  return spec != nullptr ? spec->default_int : 0;
}

ONNXDET_API Model TypedEditor::finish() && {
  editor.sort();
  editor.set_ir_version(std::max(model.ir_version, lowest_ir_version(model, InnerMetadata::IsIgnored)));
  return Model(std::move(editor).commit());
}

}  // namespace onnxdet::inline v1::detail
