// Sequences and optionals. A sequence's type says only what holds for every tensor in it, and not how many there are.
/// The type of a sequence's tensors, once the input `tensor` is among them.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace sequences {

inline Type admit(const InferenceContext& node, const Type& element, std::size_t tensor) {
  const Type& added = node.type(tensor);
  if (added.dtype() != element.dtype()) {
    fail(ErrorCode::TypeMismatch,
         {node.input_name(tensor), " is ", added, ", but the sequence holds tensors of ", element.dtype()});
  }
  return {element.dtype(), either_shape(element.shape(), added.shape())};
}

inline void construct(InferenceContext& node) {
  Type element = node.type(0);
  for (std::size_t input = 1; input < node.input_count(); ++input) element = admit(node, element, input);
  node.set_type(0, Type::sequence(element));
}

inline void empty(InferenceContext& node) {
  node.set_type(0, Type::sequence({dtype_attribute(node, "dtype").value_or(DataType::Float), Shape::unranked()}));
}

inline void insert(InferenceContext& node) {
  require_scalar(node, 2);
  node.set_type(0, Type::sequence(admit(node, node.type(0).element(), 1)));
}

inline void at(InferenceContext& node) {
  require_scalar(node, 1);
  node.set_type(0, node.type(0).element());
}

inline void erase(InferenceContext& node) {
  require_scalar(node, 1);
  node.set_type(0, node.type(0));
}

/// A sequence's length, or whether an optional is filled.
inline void scalar(InferenceContext& node) { node.set_shape(0, {}); }

inline void concat(InferenceContext& node) {
  const bool stack = bounded_attribute(node, "new_axis", 0, 1) == 1;
  const Type& element = node.type(0).element();
  if (!element.shape().is_ranked()) return node.set_type(0, element);
  std::vector<Dim> dims = element.shape().dims();
  const std::size_t axis = resolve_axis(node.int_attribute("axis"), dims.size() + (stack ? 1 : 0));
  if (stack) {
    dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(axis), Dim::unknown());
  } else {
    dims[axis] = Dim::unknown();
  }
  node.set_type(0, {element.dtype(), dims});
}

/// The size that all pieces have, when input 1 cuts an axis of size `whole`.
inline Dim piece_size(const InferenceContext& node, const Dim& whole) {
  if (!expect_rank_in(node, 1, 0, 1)) return Dim::unknown();
  if (node.shape(1).rank() == 0) {
    const Dim size = scalar_size(node, 1, 1);
    if (whole / size * size == whole && !whole.is_unknown()) return size;
    return whole.is_static() && size.is_static() && whole.size() < size.size() ? whole : Dim::unknown();
  }
  const std::optional<std::vector<Dim>> sizes = node.elements(1);
  if (!sizes || sizes->empty()) return Dim::unknown();
  Dim total = 0;
  Dim common = sizes->front();
  for (const Dim& size : *sizes) {
    if (size.is_static() && size.size() < 0) {
      fail(ErrorCode::ShapeMismatch, {node.input_name(1), " holds the negative size ", size});
    }
    total = total + size;
    if (size != common) common = Dim::unknown();
  }
  expect_size(total, whole, "the sum of the pieces' sizes");
  return common;
}

inline Shape piece_shape(const InferenceContext& node) {
  if (!node.shape(0).is_ranked()) return Shape::unranked();
  std::vector<Dim> dims = node.shape(0).dims();
  const std::size_t axis = resolve_axis(node.int_attribute("axis"), dims.size());
  const bool keep = node.int_attribute("keepdims") != 0;
  dims[axis] = node.has_input(1) ? piece_size(node, dims[axis]) : Dim(1);
  if (keep) return dims;
  if (node.has_input(1)) {
    // The specification ignores `keepdims` here, but onnxruntime obeys it if the size is a scalar.
    return node.shape(1).is_ranked() && node.shape(1).rank() == 1 ? Shape(dims) : Shape::unranked();
  }
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis));
  return dims;
}

inline void split(InferenceContext& node) { node.set_type(0, Type::sequence({node.dtype(0), piece_shape(node)})); }

inline void wrap(InferenceContext& node) {
  if (node.has_input(0)) return node.set_type(0, Type::optional(node.type(0)));
  const Attribute* type = node.attribute("type");
  if (type == nullptr) fail(ErrorCode::InvalidAttribute, {"attribute 'type' is needed when there is no input"});
  node.set_type(0, Type::optional(type->as_type()));
}

inline void unwrap(InferenceContext& node) {
  const Type& input = node.type(0);
  node.set_type(0, input.kind() == TypeKind::Optional ? input.element() : input);
}

}  // namespace sequences

ONNXDET_API RuleTable sequence_rules() {
  static constexpr RuleEntry rules[] = {
      {"ConcatFromSequence", sequences::concat},
      {"Optional", sequences::wrap},
      {"OptionalGetElement", sequences::unwrap},
      {"OptionalHasElement", sequences::scalar},
      {"SequenceAt", sequences::at},
      {"SequenceConstruct", sequences::construct, {.sequence_members = InputSet::all()}},
      {"SequenceEmpty", sequences::empty},
      {"SequenceErase", sequences::erase},
      {"SequenceInsert", sequences::insert, {.follows_any_operand = {1}, .sequence_members = {1}}},
      {"SequenceLength", sequences::scalar},
      {"SplitToSequence", sequences::split, {.size_inputs = {1}}},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
