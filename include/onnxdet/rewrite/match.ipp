#pragma once

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/rewrite/match.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API std::optional<Type> Match::type(const ValueView& value) { return round_.inference.type(value); }

ONNXDET_API std::optional<Tensor> Match::constant(const ValueView& value) { return round_.constants.of(value); }

ONNXDET_API std::optional<Attribute> Match::attribute(const NodeView& node, std::string_view name) const {
  return round_.inference.attribute(node, name);
}

ONNXDET_API Value Match::operator[](const ValueView& value) { return round_.editor[operands_.emplace_back(value)]; }

ONNXDET_API GraphBuilder& Match::builder() {
  const std::optional<std::size_t> function = state_of(node_).nesting().function(id_of(node_.graph()));
  return function ? round_.editor.builder(round_.functions[*function]) : round_.editor.builder();
}

ONNXDET_API void Match::replace(const Values& outputs, Location location) {
  if (outputs.empty() || outputs.size() > node_.output_count()) {
    detail::fail(ErrorCode::WrongArity, {location, ": the node has ", node_.output_count(),
                                         " outputs, and cannot be replaced by ", outputs.size()});
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!node_.has_output(i)) continue;
    require_same_type(i, outputs[i].type());
    round_.editor.replace(node_.output(i), outputs[i], location);
  }
  replaced_count_ = outputs.size();
}

ONNXDET_API void Match::replace(const ValueView& value, Location location) {
  require_same_type(0, type(value));
  // An output of a graph keeps a node of its own, so the editor would only write this Identity again.
  if (node_.is("Identity") && node_.input(0) == value && node_.output(0).is_output()) {
    const bool is_taken = !value.producer() || value.is_output() || value.graph() != node_.graph();
    if (is_taken) return decline("its output needs a node of its own");
  }
  round_.editor.replace(node_.output(0), operands_.emplace_back(value), location);
  replaced_count_ = 1;
}

ONNXDET_API std::vector<ValueView> Match::needs() const {
  bool stays = !is_replaced();
  for (std::size_t i = replaced_count_; i < node_.output_count(); ++i) {
    stays = stays || (node_.has_output(i) && (node_.output(i).is_output() || !node_.output(i).users().empty()));
  }
  std::vector<ValueView> values = is_replaced() ? operands_ : std::vector<ValueView>();
  if (stays) {
    for (const ValueView& input : node_.inputs()) values.push_back(input);
  }
  return values;
}

ONNXDET_API void Match::require_same_type(std::size_t output, const std::optional<Type>& replacement) {
  using detail::Agreement;
  const std::optional<Type> old = type(node_.output(output));
  const Agreement agreement = old && replacement ? detail::compare_declared(*old, *replacement) : Agreement::Agrees;
  if (agreement != Agreement::TypeConflict && agreement != Agreement::ShapeConflict) return;
  detail::fail(agreement == Agreement::TypeConflict ? ErrorCode::TypeMismatch : ErrorCode::ShapeMismatch,
               {"output ", output, " is ", *old, ", but its replacement is ", *replacement});
}

}  // namespace onnxdet::inline v1
