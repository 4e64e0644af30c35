#pragma once

#include <algorithm>
#include <bit>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace checks {

inline const ParameterView* find_input(const Signature& signature, std::string_view name) {
  for (const ParameterView& input : signature.inputs) {
    if (input.name == name) return &input;
  }
  return nullptr;
}

/// Empty for a custom operator, even one that has a standard one's name.
inline std::span<const Signature> other_versions(const Signature& signature) {
  const std::span<const Signature> versions = versions_of(signature.name);
  return !versions.empty() && versions.front().domain == signature.domain ? versions : std::span<const Signature>();
}

[[noreturn]] inline void refuse_unknown_attribute(const Signature& signature, std::string_view name) {
  if (const ParameterView* input = find_input(signature, name)) {
    fail(ErrorCode::InvalidAttribute,
         {"at this opset ", quote(name), " is not an attribute but an input: give it as input ",
          input - signature.inputs.data()});
  }
  for (const Signature& other : other_versions(signature)) {
    if (other.since > signature.since && other.attribute(name) != nullptr) {
      fail(ErrorCode::InvalidAttribute,
           {"attribute ", quote(name), " needs ", describe_opset(other.domain, other.since)});
    }
  }
  fail(ErrorCode::InvalidAttribute, {describe_unknown_attribute(signature, name)});
}

/// What to say of a surplus input that a later version has.
inline std::string later_input_advice(const Signature& signature) {
  for (const Signature& later : other_versions(signature)) {
    if (later.since <= signature.since || later.inputs.size() <= signature.inputs.size()) continue;
    const std::string_view name = later.inputs[signature.inputs.size()].name;
    if (signature.attribute(name) != nullptr)
      return text({"; at this opset ", quote(name), " is an attribute, not an input"});
    return text({"; input ", quote(name), " needs ", describe_opset(later.domain, later.since)});
  }
  return {};
}

inline void check_side(const Signature& signature, bool is_input, std::span<const SlotView> slots) {
  const char* side = is_input ? "input" : "output";
  const std::span<const ParameterView> parameters = is_input ? signature.inputs : signature.outputs;
  if (slots.size() > parameters.size() && (parameters.empty() || !is_variadic(parameters.back()))) {
    fail(ErrorCode::WrongArity, {"expected at most ", parameters.size(), " ", side, parameters.size() == 1 ? "" : "s",
                                 ", but got ", slots.size(), is_input ? later_input_advice(signature) : std::string()});
  }
  for (std::size_t i = 0; i < std::max(slots.size(), parameters.size()); ++i) {
    if (i < slots.size() && slots[i].present) continue;
    const ParameterView& parameter = parameter_at(parameters, i);
    if (i < slots.size() && is_variadic(parameter)) {
      // Training operators and custom ones give a meaning to holes.
      if (signature.domain != "ai.onnx.preview.training" && !other_versions(signature).empty()) {
        fail(ErrorCode::WrongArity,
             {describe_slot(side, parameters, i), " is absent, but a variadic ", side, " can have no hole"});
      }
    } else if (parameter.arity == Arity::Required || parameter.arity == Arity::OneOrMore) {
      fail(ErrorCode::WrongArity, {describe_slot(side, parameters, i), " is required, but is absent"});
    }
  }
}

/// "; that needs opset 14 or later", if a later version allows the type there.
inline std::string first_to_allow(const Signature& signature, std::string_view parameter_name, const Type& type) {
  for (const Signature& later : versions_of(signature.name)) {
    if (later.domain != signature.domain || later.since <= signature.since) continue;
    for (const std::span<const ParameterView> side : {later.inputs, later.outputs}) {
      for (const ParameterView& parameter : side) {
        if (parameter.name != parameter_name || !parameter.types.contains(type)) continue;
        return text({"; that needs ", describe_opset(later.domain, later.since), " or later"});
      }
    }
  }
  return {};
}

}  // namespace checks

ONNXDET_API void normalize_attributes(const Signature* signature, std::vector<Attribute>& attributes) {
  erase_where(attributes, is_left_out);
  for (Attribute& attribute : attributes) {
    if (attribute.name().empty()) fail(ErrorCode::InvalidAttribute, {"an attribute's name cannot be empty"});
    require_utf8(attribute.name(), "an attribute's name", ErrorCode::InvalidAttribute);
    const AttributeSpecView* spec = signature != nullptr ? signature->attribute(attribute.name()) : nullptr;
    if (spec != nullptr && spec->kind != attribute.kind()) {
      if (std::optional<Attribute> coerced = AttributeAccess::coerce(attribute, spec->kind))
        attribute = std::move(*coerced);
    }
  }
  sort_stably(attributes, [](const Attribute& a, const Attribute& b) { return a.name() < b.name(); });
  if (const auto problem = repetition_among(attributes)) fail(ErrorCode::InvalidAttribute, {*problem});
}

ONNXDET_API bool fit_attributes(const Signature& known, const Signature& own, std::vector<Attribute>& attributes) {
  const std::size_t given_count = attributes.size();
  erase_where(attributes, [&](const Attribute& given) {
    const AttributeSpecView* spec = known.attribute(given.name());
    return spec != nullptr && own.attribute(given.name()) == nullptr && is_default(given, *spec);
  });
  const std::size_t kept_count = attributes.size();
  for (const AttributeSpecView& spec : own.attributes) {
    if (spec.presence != Presence::Required || find_attribute(attributes, spec.name) != nullptr) continue;
    if (std::optional<Attribute> usual = default_of(known.attribute(spec.name)))
      attributes.push_back(*std::move(usual));
  }
  return kept_count != given_count || kept_count != attributes.size();
}

ONNXDET_API void check_attributes(const Signature& signature, std::span<const Attribute> attributes) {
  for (const Attribute& attribute : attributes) {
    const AttributeSpecView* spec = signature.attribute(attribute.name());
    if (spec == nullptr) checks::refuse_unknown_attribute(signature, attribute.name());
    if (spec->kind != attribute.kind()) {
      fail(ErrorCode::InvalidAttribute,
           {"attribute ", quote(attribute.name()), " must be ", spec->kind, ", but is ", attribute.kind()});
    }
  }
  for (const AttributeSpecView& spec : signature.attributes) {
    if (spec.presence == Presence::Required && find_attribute(attributes, spec.name) == nullptr) {
      fail(ErrorCode::InvalidAttribute, {"attribute ", quote(spec.name), " (", spec.kind, ") is required"});
    }
  }
}

ONNXDET_API std::string describe_unknown_attribute(const Signature& signature, std::string_view name) {
  NearestWord nearest(name);
  for (const AttributeSpecView& spec : signature.attributes) nearest.consider(spec.name);
  return text({"there is no attribute ", quote(name), nearest.suggestion()});
}

ONNXDET_API void check_arity(const Signature& signature, std::span<const SlotView> inputs,
                             std::span<const SlotView> outputs) {
  checks::check_side(signature, true, inputs);
  checks::check_side(signature, false, outputs);
}

ONNXDET_API void check_types(const Signature& signature, std::span<const SlotView> inputs,
                             std::span<const SlotView> outputs) {
  // Inputs and outputs are numbered through as one list.
  const auto type_at = [&](std::size_t i) {
    return i < inputs.size() ? inputs[i].type : outputs[i - inputs.size()].type;
  };
  const auto parameter = [&](std::size_t i) -> const ParameterView& {
    return i < inputs.size() ? parameter_at(signature.inputs, i) : parameter_at(signature.outputs, i - inputs.size());
  };
  const auto describe = [&](std::size_t i) {
    return i < inputs.size() ? describe_slot("input", signature.inputs, i)
                             : describe_slot("output", signature.outputs, i - inputs.size());
  };
  std::vector<std::size_t> binders;  // The first position of each type variable.
  for (std::size_t i = 0; i < inputs.size() + outputs.size(); ++i) {
    const Type* type = type_at(i);
    if (type == nullptr) continue;
    if (!parameter(i).types.contains(*type)) {
      fail(ErrorCode::TypeMismatch, {describe(i), " must be ", parameter(i).types, ", but is ", *type,
                                     checks::first_to_allow(signature, parameter(i).name, *type)});
    }
    const std::string_view variable = parameter(i).type_variable;
    if (variable.empty()) continue;
    std::size_t binder = 0;
    while (binder < binders.size() && parameter(binders[binder]).type_variable != variable) ++binder;
    if (binder == binders.size()) binders.push_back(i);
    const Type& bound = *type_at(binders[binder]);
    if (!same_but_for_shape(bound, *type)) {
      fail(ErrorCode::TypeMismatch, {describe(binders[binder]), " and ", describe(i),
                                     " must have one element type, but are ", bound, " and ", *type});
    }
  }
}

ONNXDET_API std::string describe_slot(const char* side, std::span<const ParameterView> parameters, std::size_t index) {
  if (parameters.empty() || (index >= parameters.size() && !is_variadic(parameters.back())))
    return text({side, " ", index});
  return text({side, " ", index, " (", parameter_at(parameters, index).name, ")"});
}

ONNXDET_API std::optional<Attribute> default_of(const AttributeSpecView* spec) {
  if (spec == nullptr || spec->presence != Presence::Defaulted) return std::nullopt;
  if (spec->kind == AttributeKind::Int) return Attribute(spec->name, spec->default_int);
  if (spec->kind == AttributeKind::String) return Attribute(spec->name, std::string_view(spec->default_string));
  if (spec->kind != AttributeKind::Float) return std::nullopt;
  return Attribute(spec->name, std::bit_cast<float>(static_cast<std::uint32_t>(spec->default_int)));
}

ONNXDET_API bool is_default(const Attribute& given, const AttributeSpecView& spec) {
  if (given.is_reference() || given.kind() != spec.kind) return false;
  if (spec.name == "dilations") {
    return all_of(given.as_ints(), [](std::int64_t step) { return step == 1; });
  }
  if (spec.presence != Presence::Defaulted) return false;
  if (spec.kind == AttributeKind::Int) return given.as_int() == spec.default_int;
  if (spec.kind == AttributeKind::String) return given.as_string() == spec.default_string;
  return spec.kind == AttributeKind::Float &&
         AttributeAccess::float_bits(given) == static_cast<std::uint32_t>(spec.default_int);
}

}  // namespace onnxdet::inline v1::detail
