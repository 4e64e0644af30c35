// Moves a node from version to version, and does the part of each step that the two signatures tell.
#pragma once

#include <algorithm>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/rewrite.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace opset_steps {

/// The attribute that an input used to be.
inline std::string_view attribute_name(const ParameterView& input) {
  const std::string_view name = input.name;
  return name == "K" ? "k" : name == "constant_value" ? "value" : name;
}

inline bool has_room(std::span<const ParameterView> parameters, std::size_t count) {
  return count <= parameters.size() || (!parameters.empty() && is_variadic(parameters.back()));
}

inline std::string_view constant_attribute(AttributeKind kind) {
  if (kind == AttributeKind::Int) return "value_int";
  if (kind == AttributeKind::Ints) return "value_ints";
  return kind == AttributeKind::Float ? "value_float" : "value_floats";
}

}  // namespace opset_steps

ONNXDET_API Rewrite::Rewrite(Emitter& destination, Call node, const Signature& signature,
                             std::span<const Type* const> output_types)
    : emitter(destination),
      call(std::move(node)),
      at_(&signature),
      target_(destination.opset(signature.domain)),
      output_types_(output_types) {
  while (!call.inputs.empty() && call.inputs.back() == ValueId::none) call.inputs.pop_back();
}

ONNXDET_API std::vector<ValueId> Rewrite::run() {
  const std::span<const Signature> versions = versions_of(call.name);
  while (results_.empty()) {
    const bool down = target_ < at_->since;
    if (!down && (at_ == &versions.back() || target_ < at_[1].since)) {
      return emitter.emit(call.name, call.inputs, call.attributes, call.output_count);
    }
    next_ = !down ? at_ + 1 : at_ == versions.data() ? nullptr : at_ - 1;

    if (const Change* change = find_change(call.name, down ? at_->since : next_->since)) {
      if (const Adapter adapter = down ? change->down : change->up) adapter(*this);
      if (!results_.empty()) break;
    }
    if (next_ == nullptr || next_->deprecated) refuse({});
    follow_signatures();
    at_ = next_;
  }
  return std::move(results_);
}

ONNXDET_API std::vector<ValueId> Rewrite::resume() {
  Rewrite rest = *this;
  rest.output_types_ = {};
  rest.follow_signatures();
  rest.at_ = next_;
  return rest.run();
}

ONNXDET_API void Rewrite::refuse(Pieces circumstance) const {
  const std::string subject = text({call.name, circumstance.size() == 0 ? "" : " ", text(circumstance)});
  const std::string target = describe_opset(at_->domain, target_);
  if (target_ < at_->since) {
    throw OperatorError(
        at_->name, ErrorCode::UnsupportedOpset,
        text({subject, " needs ", describe_opset(at_->domain, at_->since), " or later, but the target is ", target}));
  }
  throw OperatorError(at_->name, ErrorCode::UnsupportedOpset,
                      text({subject, " has no equivalent after ", describe_opset(at_->domain, next_->since - 1),
                            ", but the target is ", target}));
}

ONNXDET_API void Rewrite::follow_signatures() {
  using namespace opset_steps;
  for (const AttributeSpecView& spec : at_->attributes) {
    const Attribute* given = attribute(spec.name);
    if (given == nullptr || next_->attribute(spec.name) != nullptr) continue;
    const auto namesake = std::find_if(next_->inputs.begin(), next_->inputs.end(),
                                       [&](const ParameterView& input) { return attribute_name(input) == spec.name; });
    if (namesake != next_->inputs.end()) {
      move_to_input(Attribute(*given), static_cast<std::size_t>(namesake - next_->inputs.begin()));
    } else if (!is_default(*given, spec)) {
      refuse({"with attribute ", quote(spec.name)});
    }
    drop(spec.name);
  }
  while (!has_room(next_->inputs, call.inputs.size())) move_to_attribute(call.inputs.size() - 1);
  for (std::size_t i = 0; i < next_->inputs.size(); ++i) {
    const ParameterView& parameter = next_->inputs[i];
    const bool required = parameter.arity == Arity::Required || parameter.arity == Arity::OneOrMore;
    if (required && !has_input(i)) refuse({"without input ", quote(parameter.name)});
  }
  if (!has_room(next_->outputs, call.output_count)) {
    refuse({"with output ", quote(parameter_at(at_->outputs, call.output_count - 1).name)});
  }
  require_types();
}

ONNXDET_API void Rewrite::move_to_input(const Attribute& value, std::size_t index) {
  constexpr int first_with_plain_constants = 12;
  const bool takes_data_type = next_->inputs[index].type_variable == next_->inputs[0].type_variable;
  const bool is_float = value.kind() == AttributeKind::Float;
  const bool needs_vector = next_->inputs[index].name == "K";
  ValueId moved = ValueId::none;
  if (value.is_reference() && target_ >= first_with_plain_constants) {
    moved = op("Constant", {}, {value.renamed(opset_steps::constant_attribute(value.kind()))});
    if (is_float && takes_data_type) moved = cast_like(moved, input(0));
    if (needs_vector) moved = op("Unsqueeze", {moved, integers({0})});
  } else if (is_float) {
    const Tensor number = float_attribute(value.name());
    moved = takes_data_type ? literal_like(number, input(0)) : emitter.literal(number);
  } else if (value.kind() == AttributeKind::Int) {
    moved = needs_vector ? integers({int_attribute(value.name())}) : integer(int_attribute(value.name()));
  } else {
    const Attribute list = value_of(value.name());
    moved =
        emitter.literal(list.kind() == AttributeKind::Ints ? Tensor::of(list.as_ints()) : Tensor::of(list.as_floats()));
  }
  set_input(index, moved);
}

ONNXDET_API void Rewrite::move_to_attribute(std::size_t index) {
  const ParameterView& parameter = parameter_at(at_->inputs, index);
  const AttributeSpecView* spec = next_->attribute(opset_steps::attribute_name(parameter));
  if (spec == nullptr) refuse({"with input ", quote(parameter.name)});
  const Tensor given = require_constant(index);
  const bool is_list = spec->kind == AttributeKind::Ints || spec->kind == AttributeKind::Floats;
  if (!is_list && given.element_count() != 1) {
    fail(ErrorCode::ShapeMismatch, {"input ", quote(parameter.name), " must be a scalar, but is ", given.type()});
  }
  if (spec->kind == AttributeKind::Int) {
    set({spec->name, integers_of(given)[0]});
  } else if (spec->kind == AttributeKind::Ints) {
    // An empty list means what an absent one does, and onnx's checker refuses it as an attribute.
    if (given.element_count() > 0 || spec->presence == Presence::Required) set({spec->name, integers_of(given)});
  } else {
    if (!next_->inputs[0].types.contains(given.type()) && given.dtype() != DataType::Float)
      refuse({"on ", given.dtype()});
    const Tensor floats = given.cast(DataType::Float);
    if (floats.cast(given.dtype()) != given)
      refuse({"whose input ", quote(parameter.name), " is not exact as a float"});
    set(is_list ? Attribute(spec->name, floats.values<float>()) : Attribute(spec->name, floats.values<float>()[0]));
  }
  set_input(index, ValueId::none);
}

ONNXDET_API void Rewrite::require_types() const {
  const std::span<const ParameterView> parameters = next_->inputs;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const Type* type = has_input(i) ? emitter.type(input(i)) : nullptr;
    if (type == nullptr) continue;
    const ParameterView& parameter = parameter_at(parameters, i);
    if (!parameter.types.contains(*type)) refuse({"on ", *type});
    for (std::size_t j = 0; j < std::min(i, parameters.size()) && !parameter.type_variable.empty(); ++j) {
      const Type* other = has_input(j) ? emitter.type(input(j)) : nullptr;
      if (other != nullptr && parameters[j].type_variable == parameter.type_variable &&
          !same_but_for_shape(*type, *other)) {
        refuse({"on a mix of ", *other, " and ", *type});
      }
    }
  }
  for (std::size_t i = 0; i < std::min(output_types_.size(), call.output_count); ++i) {
    const Type* type = output_types_[i];
    if (type != nullptr && !parameter_at(next_->outputs, i).types.contains(*type)) refuse({"that yields ", *type});
  }
  // In a function's body, where values may be untyped, this attribute still tells what a Cast yields.
  const Attribute* to = call.name == "Cast" ? attribute("to") : nullptr;
  const auto yields = to == nullptr || to->is_reference() ? std::nullopt : data_type_from_code(to->as_int());
  if (yields && !next_->outputs[0].types.contains({*yields, {}})) refuse({"to ", *yields});
}

}  // namespace onnxdet::inline v1::detail
