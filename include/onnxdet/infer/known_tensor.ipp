#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "onnxdet/core/number.hpp"
#include "onnxdet/infer/known_tensor.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::optional<Tensor> known_tensor(const InputFacts& value) {
  if (value.constant != nullptr) return *value.constant;
  if (value.elements == nullptr || value.type == nullptr || !value.type->is_tensor()) return std::nullopt;
  const std::vector<Dim>& elements = *value.elements;
  const DataType dtype = value.type->dtype();
  // A float's followed elements alternate between numerator and denominator.
  const std::size_t step = is_floating(dtype) ? 2 : 1;
  if (elements.size() % step != 0 || value.type->shape().element_count() != elements.size() / step) return std::nullopt;

  std::vector<std::uint64_t> bits;
  for (std::size_t i = 0; i < elements.size(); i += step) {
    if (!elements[i].is_static()) return std::nullopt;
    Number number = number_of(elements[i].size());
    const auto denominator = static_cast<std::uint64_t>(step == 2 ? elements[i + 1].size() : 1);
    if (!std::has_single_bit(denominator)) return std::nullopt;
    number.exponent -= std::countr_zero(denominator);
    const Encoded encoded = encode(number, dtype);
    if (encoded.fit != Fit::Exact) return std::nullopt;
    bits.push_back(encoded.bits);
  }
  return tensor_from_bits(dtype, value.type->shape(), bits);
}

}  // namespace onnxdet::inline v1::detail
