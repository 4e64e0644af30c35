#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxdet/targeting/runtime.hpp"
#include "onnxdet/targeting/widening.hpp"

namespace onnxdet::inline v1::detail {
namespace widening {

using enum DataType;

/// These only move elements or tell them apart, so any type with enough values will do.
inline constexpr std::string_view moving =
    "CenterCropPad Compress Concat DepthToSpace Equal Expand EyeLike Flatten Gather GatherElements GatherND NonZero "
    "OneHot Pad Reshape ReverseSequence Shape Size Slice SpaceToDepth Split Squeeze Tile Transpose Trilu Unsqueeze "
    "Where";
/// These need the order of the elements too.
inline constexpr std::string_view ordering =
    "ArgMax ArgMin Clip Greater GreaterOrEqual Less LessOrEqual Max MaxPool Min ReduceMax ReduceMin Relu Sign TopK "
    "Unique";
/// The low bits of their results depend only on the low bits of their inputs.
inline constexpr std::string_view wrapping =
    "Add BitwiseAnd BitwiseNot BitwiseOr BitwiseXor CumProd CumSum Einsum MatMul Mul Neg Sub";
/// These give the same in any integer type that holds their inputs.
inline constexpr std::string_view on_integers =
    "Abs BitShift Div Mod Pow Range ReduceL1 ReduceProd ReduceSum ReduceSumSquare Scatter ScatterElements ScatterND";
/// For these the type of a float is more than its precision.
inline constexpr std::string_view bound_to_type = "BitCast Cast CastLike RandomUniformLike";

/// The usual ones first.
inline constexpr DataType wide_types[] = {UInt8,  Int32,  Int64, Int8,   Int16,  UInt16,
                                          UInt32, UInt64, Float, Double, Float16};

inline bool is_signed(DataType dtype) { return facts_of(dtype).family == Family::Signed; }

/// The bits of magnitude up to which it has every integer.
inline int digits(DataType dtype) {
  if (is_floating(dtype)) return dtype == Double ? 53 : dtype == Float ? 24 : 11;
  return dtype == Bool ? 1 : bit_width(dtype) - (is_signed(dtype) ? 1 : 0);
}

inline bool may_widen(std::string_view name, DataType from, DataType to) {
  if (from == to) return false;
  if (is_floating(from))
    return (to == Float || to == Double) && bit_width(to) > bit_width(from) && !is_among(name, bound_to_type);
  if (!is_integer(from) && from != Bool) return false;
  // The cast keeps all bits, and so does the cast back.
  if (from == UInt64) return to == Int64 && name != "OneHot" && (is_among(name, moving) || is_among(name, wrapping));
  if (digits(to) < digits(from) || (is_signed(from) && facts_of(to).family == Family::Unsigned)) return false;
  if (is_among(name, moving) || is_among(name, ordering)) return true;
  return is_integer(from) && is_integer(to) && (is_among(name, wrapping) || is_among(name, on_integers));
}

/// The extreme of no elements is the end of their type's range, so it must be brought back into the narrow one.
inline ValueId within_range(Rewrite& node, ValueId extreme, DataType narrow) {
  const std::int64_t highest = (std::int64_t{1} << digits(narrow)) - 1;
  const bool is_max = node.call.name == "ReduceMax";
  const std::int64_t end = !is_max ? highest : is_signed(narrow) ? -highest - 1 : 0;
  return node.op(is_max ? "Max" : "Min", {extreme, node.literal_like(Tensor::scalar(end), extreme)});
}

inline bool may_be_empty(const Shape* shape) {
  return shape == nullptr || !shape->is_static() || shape->element_count() == 0;
}

}  // namespace widening

ONNXDET_API std::vector<Widening> widenings_of(Emitter& emitter, const Signature& signature, const Call& call) {
  const auto holds_graph = [](const Attribute& attribute) { return !attribute.subgraphs().empty(); };
  if (!signature.domain.empty() || std::ranges::any_of(call.attributes, holds_graph)) return {};
  const auto variable_at = [&](std::size_t i) {
    return std::string_view(parameter_at(signature.inputs, i).type_variable);
  };
  std::vector<Widening> all{Widening(call.inputs.size())};
  std::vector<std::string_view> variables{""};
  for (std::size_t first = 0; first < call.inputs.size(); ++first) {
    const Type* type = call.inputs[first] != ValueId::none ? emitter.type(call.inputs[first]) : nullptr;
    if (type == nullptr || !type->is_tensor() || std::ranges::find(variables, variable_at(first)) != variables.end())
      continue;
    variables.push_back(variable_at(first));
    const std::size_t earlier = all.size();
    for (const DataType to : widening::wide_types) {
      if (!widening::may_widen(call.name, type->dtype(), to)) continue;
      if (!parameter_at(signature.inputs, first).types.contains({to, {}})) continue;
      for (std::size_t k = 0; k < earlier; ++k) {
        Widening types = all[k];
        for (std::size_t i = first; i < types.size(); ++i) {
          if (call.inputs[i] != ValueId::none && variable_at(i) == variables.back()) types[i] = to;
        }
        all.push_back(std::move(types));
      }
    }
  }
  std::vector<Widening> sorted;
  for (std::size_t changed = 1; changed <= call.inputs.size() && sorted.size() + 1 < all.size(); ++changed) {
    for (const Widening& types : all) {
      const auto kept = static_cast<std::size_t>(std::count(types.begin(), types.end(), std::nullopt));
      if (kept + changed == types.size()) sorted.push_back(types);
    }
  }
  return sorted;
}

ONNXDET_API void widen(Rewrite& node, const Widening& types) {
  Call& call = node.call;
  const std::vector<ValueId> narrow_inputs = call.inputs;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const std::optional<DataType> wide = types[i];
    if (!wide) continue;
    // A number stays a constant, which a rule may need to read. A weight keeps its size in the file.
    const Tensor* held = node.constant(i);
    const bool is_number = held != nullptr && held->element_count() == 1 && held->dtype() != DataType::UInt64;
    if (i > 0 && narrow_inputs[i] == narrow_inputs[i - 1] && wide == types[i - 1]) {
      call.inputs[i] = call.inputs[i - 1];
    } else {
      call.inputs[i] = is_number ? node.emitter.literal(held->cast(*wide)) : node.cast(call.inputs[i], *wide);
    }
  }
  std::vector<ValueId> outputs = node.emitter.emit(call.name, call.inputs, call.attributes, call.output_count);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (node.output_type(i) == nullptr) node.refuse({"with an output of unknown type"});
    const DataType narrow = node.output_type(i)->dtype();
    if (node.dtype(outputs[i]) == narrow) continue;
    if (!is_floating(narrow) && is_among(call.name, "ReduceMax ReduceMin") &&
        widening::may_be_empty(node.known_shape(node.input(0)))) {
      outputs[i] = widening::within_range(node, outputs[i], narrow);
    }
    std::vector<Attribute> attributes{{"to", narrow}};
    // An infinity of an 8-bit float must come back as one.
    if (is_floating(narrow) && bit_width(narrow) == 8) attributes.insert(attributes.begin(), {"saturate", 0});
    outputs[i] = node.op("Cast", {outputs[i]}, std::move(attributes));
  }
  node.replace(std::move(outputs));
}

}  // namespace onnxdet::inline v1::detail
