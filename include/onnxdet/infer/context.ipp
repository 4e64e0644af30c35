#pragma once

#include <bit>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/context.hpp"
#include "onnxdet/schema/check.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API const Type& InferenceContext::type(std::size_t input) const {
  if (!has_input(input)) fail(ErrorCode::WrongArity, {input_name(input), " is needed here, but is absent"});
  return *facts_.inputs[input].type;
}

ONNXDET_API DataType InferenceContext::dtype(std::size_t input) const { return type(input).dtype(); }

ONNXDET_API const Shape& InferenceContext::shape(std::size_t input) const { return type(input).shape(); }

ONNXDET_API std::string InferenceContext::input_name(std::size_t input) const {
  return detail::describe_slot("input", facts_.signature.inputs, input);
}

ONNXDET_API const Tensor* InferenceContext::constant(std::size_t input) const {
  if (!has_input(input)) return nullptr;
  facts_.read_data = true;
  return facts_.inputs[input].constant;
}

ONNXDET_API std::optional<std::vector<Dim>> InferenceContext::elements(std::size_t input) const {
  const std::optional<std::vector<std::int64_t>> numbers = integers(input);
  if (!numbers) {
    const std::vector<Dim>* followed = has_input(input) ? facts_.inputs[input].elements : nullptr;
    if (followed == nullptr || is_floating(dtype(input))) return std::nullopt;
    std::vector<Dim> dims;
    for (const Dim& element : *followed) dims.push_back(detail::without_assumption(element));
    return dims;
  }
  std::vector<Dim> dims;
  for (const std::int64_t number : *numbers) dims.push_back(Dim::integer(number));
  return dims;
}

ONNXDET_API std::optional<std::vector<std::int64_t>> InferenceContext::integers(std::size_t input) const {
  if (!has_input(input) || !type(input).is_tensor()) return std::nullopt;
  if (!is_integer(dtype(input)) && dtype(input) != DataType::Bool) return std::nullopt;
  if (const Tensor* tensor = constant(input)) return detail::integers_of(*tensor);
  const std::vector<Dim>* followed = facts_.inputs[input].elements;
  if (followed == nullptr) return std::nullopt;
  std::vector<std::int64_t> numbers;
  for (const Dim& element : *followed) {
    if (!element.is_static()) return std::nullopt;
    numbers.push_back(element.size());
  }
  return numbers;
}

ONNXDET_API const Attribute* InferenceContext::attribute(std::string_view name) const {
  return detail::find_attribute(facts_.attributes, name);
}

ONNXDET_API std::int64_t InferenceContext::int_attribute(std::string_view name, std::int64_t fallback) const {
  if (const Attribute* given = attribute(name)) return given->as_int();
  const detail::AttributeSpecView* spec = facts_.signature.attribute(name);
  return spec != nullptr && spec->presence == Presence::Defaulted ? spec->default_int : fallback;
}

ONNXDET_API std::string_view InferenceContext::string_attribute(std::string_view name,
                                                                std::string_view fallback) const {
  if (const Attribute* given = attribute(name)) return given->as_string();
  const detail::AttributeSpecView* spec = facts_.signature.attribute(name);
  return spec != nullptr && spec->presence == Presence::Defaulted ? std::string_view(spec->default_string) : fallback;
}

ONNXDET_API std::span<const std::int64_t> InferenceContext::ints_attribute(std::string_view name) const {
  const Attribute* given = attribute(name);
  return given != nullptr ? given->as_ints() : std::span<const std::int64_t>();
}

ONNXDET_API void InferenceContext::set_type(std::size_t output, const Type& type) {
  if (has_output(output)) facts_.outputs[output].type = type;
}

ONNXDET_API void InferenceContext::set_shape(std::size_t output, const Shape& shape) {
  if (!has_output(output)) return;
  const auto set = [&](DataType element) { facts_.outputs[output].type.emplace(element, shape); };
  const detail::ParameterView& parameter = detail::parameter_at(facts_.signature.outputs, output);
  for (std::size_t input = 0; input < input_count() && !parameter.type_variable.empty(); ++input) {
    if (has_input(input) &&
        detail::parameter_at(facts_.signature.inputs, input).type_variable == parameter.type_variable) {
      set(dtype(input));
      return;
    }
  }
  if (!std::has_single_bit(parameter.types.tensors)) {
    fail(ErrorCode::TypeMismatch,
         {"the signature does not decide the element type of ",
          detail::describe_slot("output", facts_.signature.outputs, output), "; use set_type"});
  }
  set(static_cast<DataType>(std::countr_zero(parameter.types.tensors)));
}

ONNXDET_API void InferenceContext::set_elements(std::size_t output, std::vector<Dim> elements) {
  if (!has_output(output) || elements.size() > limits::tracked_elements) return;
  const std::optional<Type>& type = facts_.outputs[output].type;
  if (!type || !type->is_tensor() || !(is_integer(type->dtype()) || type->dtype() == DataType::Bool)) return;
  if (type->shape().element_count() == elements.size()) facts_.outputs[output].elements = std::move(elements);
}

ONNXDET_API void InferenceContext::set_constant(std::size_t output, const Tensor& constant) {
  set_type(output, constant.type());
  if (has_output(output)) facts_.outputs[output].constant = constant;
}

ONNXDET_API void InferenceContext::refuse_or_warn(ErrorCode code, detail::Pieces message) const {
  facts_.host.refuse_or_warn(code, detail::text(message));
}

}  // namespace onnxdet::inline v1
