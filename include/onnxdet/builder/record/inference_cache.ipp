#pragma once

#include <algorithm>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/builder/record/inference_cache.hpp"

namespace onnxdet::inline v1::detail {
namespace caching {

inline constexpr std::size_t longest_list = 16;

inline TypeId type_id(const ModelData& model, ValueId value) {
  return value == ValueId::none ? TypeId::none : model.values[value].type;
}

inline std::optional<std::uint64_t> hash_value(const Attribute& attribute) {
  if (attribute.is_reference()) return std::nullopt;
  switch (attribute.kind()) {
    case AttributeKind::Int: return static_cast<std::uint64_t>(attribute.as_int());
    case AttributeKind::Float: return AttributeAccess::float_bits(attribute);
    case AttributeKind::String: return hash64(attribute.as_string());
    case AttributeKind::Ints:
      if (attribute.as_ints().size() > longest_list) return std::nullopt;
      return hash64(as_chars(std::as_bytes(attribute.as_ints())));
    default: return std::nullopt;
  }
}

}  // namespace caching

ONNXDET_API std::optional<std::uint64_t> InferenceCache::hash(const ModelData& model, const Question& question) {
  std::uint64_t hash = mix(question.outputs.size() << 16U, index_of(question.op));
  for (const ValueId input : question.inputs) hash = mix(hash, index_of(caching::type_id(model, input)));
  for (const Attribute& attribute : question.attributes) {
    const std::optional<std::uint64_t> value = caching::hash_value(attribute);
    if (!value) return std::nullopt;
    hash = mix(hash, *value);
  }
  return hash;
}

ONNXDET_API const TypeId* InferenceCache::find(const ModelData& model, const Question& question,
                                               std::uint64_t hash) const {
  const auto same = [](auto a, auto b, auto equal) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), equal);
  };
  const std::uint32_t found = index_.find(hash, [&](std::uint32_t i) {
    const NodeId node = entries_[i].node;
    return model.nodes[node].op == question.op &&
           same(model.inputs_of(node), question.inputs,
                [&](ValueId a, ValueId b) { return caching::type_id(model, a) == caching::type_id(model, b); }) &&
           same(model.outputs_of(node), question.outputs,
                [](ValueId a, ValueId b) { return (a == ValueId::none) == (b == ValueId::none); }) &&
           same(model.attributes_of(node), question.attributes,
                [](const Attribute& a, const Attribute& b) { return a == b; });
  });
  return found == HashIndex::missing ? nullptr : &types_[entries_[found].first_type];
}

ONNXDET_API void InferenceCache::insert(NodeId node, const FlatArray<TypeId>& output_types, std::uint64_t hash) {
  index_.insert(hash, static_cast<std::uint32_t>(entries_.size()));
  entries_.push_back({node, static_cast<std::uint32_t>(types_.size())});
  for (const TypeId type : output_types) types_.push_back(type);
}

}  // namespace onnxdet::inline v1::detail
