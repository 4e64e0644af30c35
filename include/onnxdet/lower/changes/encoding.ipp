// Operators that change how values are written: constants, casts, quantization and labels.
#pragma once

#include <algorithm>
#include <numeric>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace encoding_adapters {

inline void constant_as_tensor(Rewrite& node) {
  if (node.call.attributes.size() != 1 || !node.call.attributes[0].name().starts_with("value_")) return;
  const Attribute given = node.value_of(node.call.attributes[0].name());
  node.call.attributes = {{"value", dense_value(given).value()}};
}

/// Before 9 a Constant holds only floats, but an initializer holds anything.
inline void constant_as_literal(Rewrite& node) {
  const Attribute value = node.value_of("value");
  if (!is_floating(value.as_tensor().dtype())) node.replace({node.emitter.literal(value.as_tensor())});
}

// Each of these attributes acts only on element types that came with it.
inline void drop_saturate(Rewrite& node) { node.drop("saturate"); }
inline void drop_round_mode(Rewrite& node) { node.drop("round_mode"); }
inline void drop_stash_type(Rewrite& node) { node.drop("stash_type"); }

inline void cast_to_known_type(Rewrite& node) {
  node.replace({node.op("Cast", {node.input(0)}, {{"to", node.dtype(node.input(1))}})});
}

inline void require_one_scale(Rewrite& node) {
  if (node.rank(node.input(1)) != 0 && *node.known_shape(node.input(1)) != Shape{1}) {
    node.refuse({"with a scale for each channel"});
  }
  node.drop("axis");
}

/// From 19 to 22 the data has the type of the scale. The other versions divide in that type too.
inline void match_scale(Rewrite& node) {
  const std::optional<DataType> scale = node.known_dtype(node.input(1));
  if (scale && is_floating(*scale) && bit_width(*scale) >= 16) node.set_input(0, node.cast(node.input(0), *scale));
}

inline void drop_precision(Rewrite& node) {
  if (node.int_attribute("precision") != 0 && dtype_named(node, "precision") != node.dtype(node.input(1))) {
    node.refuse({"with attribute 'precision'"});
  }
  node.drop("precision");
  match_scale(node);
}

/// Before 21 only the zero point tells the output's type.
inline void type_by_zero_point(Rewrite& node) {
  if (node.int_attribute("output_dtype") == 0) return;
  const DataType dtype = dtype_named(node, "output_dtype");
  node.drop("output_dtype");
  if (node.has_input(2) || dtype == DataType::UInt8) return;
  if (bit_width(dtype) != 8) node.refuse({"to ", dtype});
  const Shape* shape = node.known_shape(node.input(1));
  if (shape != nullptr && shape->rank() == 0) {
    node.set_input(2, node.emitter.literal(Tensor::scalar(0).cast(dtype)));
  } else {
    node.set_input(2, node.cast(node.op("ConstantOfShape", {node.op("Shape", {node.input(1)})}), dtype));
  }
}

inline void type_by_scale(Rewrite& node) {
  if (node.int_attribute("output_dtype") == 0) return;
  if (dtype_named(node, "output_dtype") == node.dtype(node.input(1))) node.drop("output_dtype");
}

/// The range always takes in 0. Quantizing its lower end's distance from 0 rounds and saturates as the zero point must.
inline void quantize_by_range(Rewrite& node) {
  const ValueId x = node.input(0);
  const auto number = [&](std::int64_t value) { return node.literal_like(Tensor::scalar(value), x); };
  const ValueId below = node.op("Relu", {node.op("Neg", {node.op("ReduceMin", {x}, {{"keepdims", 0}})})});
  const ValueId range = node.op("Add", {node.op("Relu", {node.op("ReduceMax", {x}, {{"keepdims", 0}})}), below});
  const ValueId scale =
      node.op("Where", {node.op("Greater", {range, number(0)}), node.op("Div", {range, number(255)}), number(1)});
  const ValueId zero_point = node.op("QuantizeLinear", {below, scale});
  node.replace({node.op("QuantizeLinear", {x, scale, zero_point}), scale, zero_point});
}

inline bool is_nan(std::uint64_t float_bits) { return decode(DataType::Float, float_bits).kind == Number::Kind::NaN; }

inline std::vector<std::uint64_t> float_keys(const Rewrite& node) {
  if (node.attribute("keys_floats") == nullptr) return {};
  return element_bits(Tensor::of(node.value_of("keys_floats").as_floats()));
}

/// Before 4 onnxruntime finds no key that is NaN. So a number that is no key stands in for NaN, in the keys and in the
/// data, once the data's own copies of that number have become a second such number.
inline void replace_nan_key(Rewrite& node) {
  std::vector<std::uint64_t> keys = float_keys(node);
  if (!any_of(keys, is_nan)) return;
  if (node.rank(node.input(0)) == 0) node.refuse({"with a NaN key, on a scalar,"});
  HashSet<std::uint64_t> taken;
  for (const std::uint64_t key : keys) taken.insert(key);
  std::vector<std::uint64_t> numbers;  // The second, the stand-in, and NaN: each is replaced by the one before it.
  for (std::uint64_t bits = 0x7f7fffff; numbers.size() < 2; --bits) {
    if (!taken.contains(bits)) numbers.push_back(bits);
  }
  numbers.push_back(0x7fc00000);
  const std::vector<float> floats = tensor_from_bits(DataType::Float, {3}, numbers).values<float>();
  for (const std::size_t i : {0U, 1U}) {
    const Attribute pair[] = {{"imputed_value_floats", std::span(floats).subspan(i, 1)},
                              {"replaced_value_float", floats[i + 1]}};
    node.call.inputs = node.emitter.emit("Imputer", node.call.inputs, pair, 1);
  }
  std::replace_if(keys.begin(), keys.end(), is_nan, numbers[1]);
  node.set({"keys_floats", tensor_from_bits(DataType::Float, {keys.size()}, keys).values<float>()});
}

/// The specification finds such a key before 4 too, so the model means one thing and computes another.
inline void refuse_nan_key(Rewrite& node) {
  const std::vector<std::uint64_t> keys = float_keys(node);
  if (any_of(keys, is_nan)) node.refuse({"with a NaN key"});
}

/// Tensors of the three types that the lists have.
inline void labels_as_lists(Rewrite& node) {
  for (const std::string_view stem : {"keys_", "values_", "default_"}) {
    const std::string name = text({stem, "tensor"});
    if (node.attribute(name) == nullptr) continue;
    const Tensor tensor = node.value_of(name).as_tensor();
    const bool is_default = stem == "default_";
    if (is_default && tensor.element_count() != 1) continue;
    const auto set = [&](std::string_view type, const auto& items) {
      node.set(is_default ? Attribute(text({stem, type}), items[0]) : Attribute(text({stem, type, "s"}), items));
      node.drop(name);
    };
    if (tensor.dtype() == DataType::Int64) set("int64", tensor.values<std::int64_t>());
    if (tensor.dtype() == DataType::Float) set("float", tensor.values<float>());
    if (tensor.dtype() == DataType::String) set("string", tensor.strings());
  }
  replace_nan_key(node);
}

inline Attribute positions(std::string_view name, std::size_t count) {
  Integers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return {name, numbers};
}

/// The first version maps between strings and their positions in one list. The default that is set tells which way.
inline void labels_by_position(Rewrite& node) {
  const bool from_strings = node.attribute("keys_strings") != nullptr;
  const std::string_view strings = from_strings ? "keys_strings" : "values_strings";
  const std::string_view numbers = from_strings ? "values_int64s" : "keys_int64s";
  if (node.attribute(strings) == nullptr || node.attribute(numbers) == nullptr ||
      node.value_of(numbers) != positions(numbers, node.value_of(strings).as_strings().size())) {
    node.refuse({"that does not map between strings and 0, 1, 2 ..."});
  }
  const std::vector<std::size_t> firsts = first_occurrences(node.value_of(strings));
  for (std::size_t i = 0; from_strings && i < firsts.size(); ++i) {
    if (firsts[i] != i) node.refuse({"with a repeated key"});
  }
  node.call.attributes = {node.value_of(strings).renamed("classes_strings"),
                          node.value_of(from_strings ? "default_int64" : "default_string")};
}

/// A string that is listed twice has its last position.
inline void labels_by_pairs(Rewrite& node) {
  const bool from_strings = node.dtype(node.input(0)) == DataType::String;
  const Attribute classes = node.value_of("classes_strings");
  node.drop("classes_strings");
  node.drop(from_strings ? "default_string" : "default_int64");
  node.set(classes.renamed(from_strings ? "keys_strings" : "values_strings"));
  if (!from_strings) return node.set(positions("keys_int64s", classes.as_strings().size()));
  const std::vector<std::size_t> firsts = first_occurrences(classes);
  Integers lasts(firsts.size());
  for (std::size_t i = 0; i < firsts.size(); ++i) lasts[firsts[i]] = static_cast<std::int64_t>(i);
  for (std::size_t i = 0; i < firsts.size(); ++i) lasts[i] = lasts[firsts[i]];
  node.set({"values_int64s", lasts});
}

inline constexpr Change changes[] = {
    {9, "Constant", constant_as_literal},
    {11, "DynamicQuantizeLinear", quantize_by_range},
    {12, "Constant", constant_as_tensor},
    {13, "DequantizeLinear QuantizeLinear", require_one_scale},
    {15, "CastLike", cast_to_known_type},
    {19, "Cast CastLike", drop_saturate},
    {19, "QuantizeLinear", drop_saturate, match_scale},
    {21, "QuantizeLinear", type_by_zero_point},
    {23, "DequantizeLinear", type_by_scale},
    {23, "QuantizeLinear", drop_precision},
    {24, "Cast CastLike", drop_round_mode},
    {27, "Range", drop_stash_type},
    // ai.onnx.ml
    {2, "LabelEncoder", labels_by_position, labels_by_pairs},
    {4, "LabelEncoder", labels_as_lists, refuse_nan_key},
};

}  // namespace encoding_adapters

ONNXDET_API ChangeTable encoding_changes() { return encoding_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
