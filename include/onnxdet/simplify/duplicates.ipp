#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/compare/encoding.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/simplify/duplicates.hpp"
#include "onnxdet/simplify/evaluate.hpp"

namespace onnxdet::inline v1::detail {
namespace duplicates {

/// A weight is read only as far as it takes to tell it from the others: not at all, then its first elements, then all.
enum Depth : int { TypeOnly, Head, Whole };
inline constexpr std::int64_t head_elements = 256;

inline Digest key_of(const Tensor& tensor, int depth) {
  Encoding key;
  key.number(depth);
  key.type(&tensor.type());
  if (depth == Head) key.hash(data_digest(tensor.reshape({tensor.element_count()}).slice(0, 0, head_elements)));
  if (depth == Whole) key.hash(data_digest(tensor));
  return hash128(key.bytes());
}

}  // namespace duplicates

ONNXDET_API Digest Duplicates::key_of(const Operation& node) const {
  Encoding key;
  key.text(node.signature->domain);
  key.text(node.signature->name);
  std::vector<ValueId> inputs = node.inputs;
  while (!inputs.empty() && inputs.back() == ValueId::none) inputs.pop_back();
  if (node.traits->commutative) std::sort(inputs.begin(), inputs.end());
  key.count(inputs.size());
  for (const ValueId input : inputs) key.count(index_of(input));
  key.count(node.outputs.size());
  for (const ValueId output : node.outputs) key.count(output == ValueId::none ? 0 : 1);
  std::vector<Attribute> attributes = node.attributes;
  erase_where(attributes, [&](const Attribute& given) {
    const AttributeSpecView* spec = node.signature->attribute(given.name());
    return spec != nullptr && is_default(given, *spec);
  });
  key.attributes(attributes);
  return hash128(key.bytes());
}

ONNXDET_API bool Duplicates::merge_node(const Operation& node) {
  const ModelData& model = rewriter_.model;
  if (node.traits->random || node.name == "Constant" || node.output() == ValueId::none) return false;
  if (!subgraphs_of(model, node.id).empty()) return false;
  NodeId& entry = nodes_.find_or_add(key_of(node), [&] { return node.id; });
  if (entry == node.id) return false;
  if (rewriter_.editor.is_erased(entry) || !rewriter_.is_visible(model.outputs_of(entry).front())) {
    entry = node.id;
    return false;
  }
  const std::vector<ValueId> earlier(model.outputs_of(entry).begin(), model.outputs_of(entry).end());
  if (earlier.size() == 1) return rewriter_.bypass(node, earlier.front());
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    if (earlier[i] != ValueId::none && !rewriter_.can_replace(node.output(i), earlier[i])) return false;
  }
  ValueId rest = ValueId::none;
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    if (earlier[i] != ValueId::none) rest = rewriter_.editor.replace(node.output(i), earlier[i]);
  }
  rewriter_.editor.erase_if_unused(rest);
  return true;
}

/// Below the last depth, an entry is the one constant with that key, or `none` once there have been two.
ONNXDET_API std::optional<ValueId> Duplicates::find_or_enter(ValueId value, const Tensor& tensor, int depth) {
  ValueId& entry = constants_.find_or_add(duplicates::key_of(tensor, depth), [&] { return value; });
  if (entry != ValueId::none && !rewriter_.is_visible(entry)) entry = value;
  if (entry == value) return std::nullopt;
  if (depth == duplicates::Whole) return entry;
  const ValueId first = std::exchange(entry, ValueId::none);
  if (const std::optional<Tensor> other = constant_of(rewriter_.model, first)) find_or_enter(first, *other, depth + 1);
  return find_or_enter(value, tensor, depth + 1);
}

ONNXDET_API bool Duplicates::merge_constant(ValueId value) {
  const std::optional<Tensor> tensor = constant_of(rewriter_.model, value);
  if (!tensor || rewriter_.editor.is_output(value) || tensor->byte_count() > most_read_bytes) return false;
  if (tensor->shape().rank() == 2 && rewriter_.needs_own_weight(value)) return false;
  const bool is_small = tensor->element_count() <= duplicates::head_elements;
  const std::optional<ValueId> earlier =
      find_or_enter(value, *tensor, is_small ? duplicates::Whole : duplicates::TypeOnly);
  if (earlier) rewriter_.editor.erase_if_unused(rewriter_.editor.replace(value, *earlier));
  return earlier.has_value();
}

}  // namespace onnxdet::inline v1::detail
