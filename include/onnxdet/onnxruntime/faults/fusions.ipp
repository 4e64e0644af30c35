// Faults of the optimizer, which fuses nodes of element types that the result does not have.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/onnxruntime/faults.hpp"
#include "onnxdet/opset/common.hpp"

namespace onnxdet::inline v1::detail {
namespace ort_fusion_faults {

inline bool is_swish_of_double(const JudgedNode& node) {
  return node.dtype(0) == DataType::Double && node.may_be_read_by({.operators = "Mul", .shares_input = true});
}

inline bool is_clipped_relu(const JudgedNode& node) {
  constexpr int first_with_typed_bounds = 11;
  const bool is_handled = is_floating(node.dtype(0)) && node.dtype(0) != DataType::Double;
  return !is_handled && node.opset >= first_with_typed_bounds && node.may_be_read_by({"Clip"});
}

/// A FusedMatMul can swap the last two axes, and can move the first axis to one of their places.
inline bool is_absorbed_by_product(const JudgedNode& node) {
  if (node.dtype(0) != DataType::Double) return false;
  const std::span<const std::int64_t> order = node.ints_attribute("perm");
  const auto rank = static_cast<std::int64_t>(order.size());
  const bool has_such_form =
      order.empty() ? !node.shape(0).is_ranked() || node.shape(0).rank() == 2
                    : order.back() == rank - 2 || (rank > 2 && (order.back() == 0 || order[order.size() - 2] == 0));
  return has_such_form && node.may_be_read_by({"MatMul"});
}

inline void transpose_by_einsum(Rewrite& node) {
  const std::string letters = std::string("abcdefghijklmnopqrstuvwxyz").substr(0, node.rank(node.input(0)));
  std::string order(letters.rbegin(), letters.rend());
  if (const Attribute* given = node.attribute("perm")) {
    order.clear();
    for (const std::size_t axis : resolve_axes(given->as_ints(), letters.size())) order += letters[axis];
  }
  node.replace({node.op("Einsum", {node.input(0)}, {{"equation", letters + "->" + order}})});
}

inline bool keeps_float16(const JudgedNode& node) {
  return node.dtype(0) == DataType::Float16 && data_type_from_code(node.int_attribute("to")) == DataType::Float16;
}

/// The fused node reads the Cast's input, and from opset 17 on its scale must have that type too.
inline bool is_absorbed_by_normalization(const JudgedNode& node) {
  constexpr int first_with_one_type = 17;
  return node.opset >= first_with_one_type && data_type_from_code(node.int_attribute("to")) != node.dtype(0) &&
         node.is_followed_by("ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add");
}

/// A copy that neither the optimizer nor `simplify` removes.
inline void cast_apart(Rewrite& node) {
  const ValueId cast = node.cast(node.input(0), *data_type_from_code(node.int_attribute("to")));
  node.replace({node.op("Max", {cast, cast})});
}

inline constexpr KnownFault faults[] = {
    {"Sigmoid", every_release, "fuses it into a QuickGelu where it is multiplied by its input, and has none for double",
     is_swish_of_double},
    {"Relu", every_release, "fails to fuse it into the Clip that follows, on this element type", is_clipped_relu},
    {"Transpose", up_to(25), "fuses it into the MatMul that follows, and has no such kernel for double",
     is_absorbed_by_product, transpose_by_einsum},
    {"Cast", every_release, "may refuse a Cast of float16 to itself between nodes that it computes in float",
     keeps_float16, [](Rewrite& node) { node.replace({node.op("Identity", {node.input(0)})}); }, "", Severity::Warning},
    {"Cast", every_release,
     "may fuse it into the layer normalization that is spelled out after it, and refuse the result",
     is_absorbed_by_normalization, cast_apart, "", Severity::Warning},
};

}  // namespace ort_fusion_faults

ONNXDET_API FaultTable fusion_faults() { return ort_fusion_faults::faults; }

}  // namespace onnxdet::inline v1::detail
