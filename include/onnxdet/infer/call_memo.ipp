#pragma once

#include "onnxdet/base/limits.hpp"
#include "onnxdet/infer/call_memo.hpp"

namespace onnxdet::inline v1::detail {
namespace call_memo {

inline std::uint64_t hash_tensor(const Tensor& tensor) {
  const bool is_small = tensor.element_count() <= limits::tracked_elements;
  return is_small ? data_digest(tensor).low : tensor.element_count();
}

inline std::uint64_t hash_attribute(const Attribute& attribute) {
  switch (attribute.kind()) {
    case AttributeKind::Int: return hash_of(attribute.as_int());
    case AttributeKind::Float: return AttributeAccess::float_bits(attribute);
    case AttributeKind::String: return hash64(attribute.as_string());
    case AttributeKind::Ints: return hash64(as_chars(std::as_bytes(attribute.as_ints())));
    case AttributeKind::Floats: return hash64(as_chars(std::as_bytes(attribute.as_floats())));
    case AttributeKind::Tensor: return hash_tensor(attribute.as_tensor());
    default: return 0;
  }
}

}  // namespace call_memo

ONNXDET_API std::uint64_t hash_of(const CallKey& call) {
  std::uint64_t hash = hash_of(call.function);
  for (const KnownValue& argument : call.arguments) {
    hash = mix(hash, index_of(argument.type));
    if (argument.constant) hash = mix(hash, call_memo::hash_tensor(*argument.constant));
    if (!argument.elements) continue;
    for (const Dim& element : *argument.elements)
      hash = mix(hash, element.is_static() ? hash_of(element.size()) : hash64(element.expression()));
  }
  if (!call.attributes) return hash;
  for (const Attribute& attribute : *call.attributes) hash = mix(hash, call_memo::hash_attribute(attribute));
  return hash;
}

}  // namespace onnxdet::inline v1::detail
