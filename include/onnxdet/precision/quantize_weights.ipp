// Each weight becomes a DequantizeLinear of its levels, so that those that were tied stay so.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string_view>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/precision/quantize.hpp"
#include "onnxdet/precision/quantizing.hpp"
#include "onnxdet/simplify/evaluate.hpp"
#include "onnxdet/transform/node_writer.hpp"

namespace onnxdet::inline v1 {
namespace detail::weight_quantizing {

/// For a smaller weight, the scales and the new node would take more room than they save.
inline constexpr std::uint64_t fewest_elements = 256;
/// Scales in blocks grow with the model. Past this, each weight's are computed again when they are needed.
inline constexpr std::uint64_t most_held_bytes = std::uint64_t{64} << 20U;
inline constexpr int first_with_float16_scales = 19;
inline constexpr int first_with_blocks = 21;
inline constexpr std::string_view runtime_domain = "com.microsoft";

/// How a node reads a weight.
struct Axes {
  std::size_t channel;  ///< Each index along it gives other outputs.
  std::size_t summed;

  friend auto operator<=>(const Axes&, const Axes&) = default;
};

struct Weight {
  ValueId value;
  std::string op;  ///< Of its first reader.
  Tensor tensor;
  Sharing sharing;
  bool is_packed;  ///< For MatMulNBits.
};

class WeightQuantizer {
 public:
  WeightQuantizer(TypedEditor& typed, const WeightQuantizationOptions& options, PrecisionResult& result)
      : typed_(typed),
        editor_(typed.editor),
        model_(typed.model),
        options_(options),
        result_(result),
        named_(model_, options.keep),
        block_(options.block.value_or(options.dtype == DataType::Int4 ? 32 : 0)) {}

  std::optional<int> run() {
    std::vector<Weight> weights;
    HashSet<ValueId> seen;
    for (const NodeId node : typed_.nodes) {
      for (const ValueId input : model_.inputs_of(node)) {
        if (input == ValueId::none || !seen.insert(input)) continue;
        if (std::optional<Weight> weight = as_weight(input, node)) weights.push_back(std::move(*weight));
      }
    }
    int needed = 0;
    for (const Weight& weight : weights) needed = std::max(needed, opset_for(weight));
    if (needed > typed_.opset()) return needed;
    for (const Weight& weight : weights) quantize(weight);
    return std::nullopt;
  }

 private:
  struct Readers {
    std::vector<Axes> layers{};
    bool has_others = false;
    bool is_named = false;
  };

  std::optional<Axes> axes_in(Use use, std::size_t rank) const {
    const std::string_view op = typed_.op(use.node);
    if (op == "MatMul") return use.index == 1 ? Axes{rank - 1, rank - 2} : Axes{rank - 2, rank - 1};
    if (op == "Gather" && use.index == 0 && rank == 2 && typed_.integer(use.node, "axis") % 2 == 0) return Axes{0, 1};
    if (is_among(op, "GRU LSTM RNN") && (use.index == 1 || use.index == 2)) return Axes{1, 2};
    if (use.index != 1 || !is_among(op, "Conv ConvTranspose Gemm")) return std::nullopt;
    return op == "Conv" || typed_.integer(use.node, "transB") != 0 ? Axes{0, 1} : Axes{1, 0};
  }

  /// `order` gives the weight's axis for each axis of `value`.
  void find_readers(ValueId value, const Integers& order, Readers& readers, int depth) const {
    readers.has_others |= editor_.is_output(value);
    for (const Use use : editor_.uses_of(value)) {
      const std::string_view op = typed_.op(use.node);
      readers.is_named |= named_.nodes.contains(use.node);
      if (const std::optional<Axes> axes = axes_in(use, order.size())) {
        readers.layers.push_back(
            {static_cast<std::size_t>(order[axes->channel]), static_cast<std::size_t>(order[axes->summed])});
      } else if (depth > 0 && is_among(op, "Cast Identity Transpose")) {
        Integers moved = op == "Transpose" ? Integers(order.rbegin(), order.rend()) : order;
        const Attribute* perm = find_attribute(model_.attributes_of(use.node), "perm");
        for (std::size_t i = 0; perm != nullptr && i < perm->as_ints().size(); ++i)
          moved[i] = order[static_cast<std::size_t>(perm->as_ints()[i])];
        find_readers(model_.outputs_of(use.node)[0], moved, readers, depth - 1);
      } else {
        readers.has_others |= !standard_traits(model_.operator_of(use.node)).reads_only_shape;
      }
    }
  }

  std::optional<Weight> as_weight(ValueId value, NodeId reader) {
    const ValueData& data = model_.values[value];
    const bool is_default = data.kind == ValueKind::Input && data.tensor != TensorId::none;
    const std::optional<Tensor> tensor = is_default ? model_.tensors[data.tensor] : constant_of(model_, value);
    if (!tensor || !is_floating(tensor->dtype()) || tensor->shape().rank() < 2) return std::nullopt;
    // The readers were checked against the input's declared type, which its default may contradict.
    if (typed_.shape(value) == nullptr || typed_.shape(value)->rank() != tensor->shape().rank()) return std::nullopt;
    Readers readers;
    constexpr int deepest = 4;
    find_readers(value, first_integers(tensor->shape().rank()), readers, deepest);
    if (readers.layers.empty()) return std::nullopt;
    const char* reason =
        readers.is_named || named_.values.contains(value) ? "it was named"
        : is_default ? "it is an input of the model, until simplify --freeze-weights makes it a constant"
        : tensor->dtype() != DataType::Float && tensor->dtype() != DataType::Float16 ? "it is neither float nor float16"
        : tensor->element_count() < fewest_elements                                  ? "it is too small to gain from it"
        : readers.has_others ? "other nodes than layers read it too"
                             : nullptr;
    const std::string op(model_.operator_of(reader).name);
    if (reason != nullptr) {
      result_.kept.push_back({op, std::string(data.name), reason});
      return std::nullopt;
    }
    const Axes axes = *std::min_element(readers.layers.begin(), readers.layers.end());
    // A short sum, such as that of a depthwise Conv, has no room for blocks.
    const bool has_blocks = block_ > 0 && tensor->shape()[axes.summed].size() * 2 > std::min<std::int64_t>(block_, 32);
    const Sharing sharing = has_blocks ? Sharing{axes.summed, block_} : Sharing{axes.channel, 0};
    return Weight{value, op, *tensor, sharing, has_blocks && can_pack(value, *tensor)};
  }

  bool can_pack(ValueId value, const Tensor& tensor) const {
    const auto multiplies_by_it = [&](Use use) { return typed_.op(use.node) == "MatMul" && use.index == 1; };
    return options_.target && options_.target.operators().find(runtime_domain, "MatMulNBits") != nullptr &&
           options_.dtype == DataType::Int4 && tensor.shape().rank() == 2 && block_ >= 16 && block_ <= 256 &&
           std::has_single_bit(static_cast<std::uint64_t>(block_)) && all_of(editor_.uses_of(value), multiplies_by_it);
  }

  int opset_for(const Weight& weight) const {
    if (weight.is_packed) return 0;
    if (weight.sharing.block > 0 || options_.dtype == DataType::Int4) return first_with_blocks;
    return weight.tensor.dtype() == DataType::Float16 ? first_with_float16_scales : first_with_channel_scales;
  }

  void quantize(const Weight& weight) {
    const int bits = bit_width(options_.dtype);
    std::optional<Tensor> scales = scales_for(weight.tensor, weight.sharing, bits);
    if (!scales) {
      return result_.kept.push_back(
          {weight.op, std::string(model_.values[weight.value].name), "it holds an infinity or a NaN"});
    }
    if ((held_bytes_ += scales->byte_count()) > most_held_bytes) {
      const auto open = [weight, bits] { return open_reader(scales_for(weight.tensor, weight.sharing, bits).value()); };
      scales = TensorData::lazy(scales->type(), open, source_files_of(weight.tensor));
    }
    ++result_.converted;
    if (weight.is_packed) return pack(weight, *scales);
    const Tensor levels = levels_of(weight.tensor, *scales, weight.sharing, options_.dtype);
    const std::vector<ValueId> parts = dequantize_in_place(editor_, weight.value, levels, *scales, weight.sharing);
    if (bits == 8 && weight.sharing.block == 0 && weight.sharing.axis == 0) gather_levels(weight, parts[0], *scales);
  }

  /// A lookup takes its rows from the levels, since a runtime would otherwise dequantize the whole table in every run.
  void gather_levels(const Weight& weight, ValueId levels, const Tensor& scales) {
    ValueId column = ValueId::none;
    for (const NodeId node : readers_in_order(weight.value)) {
      if (typed_.op(node) != "Gather") continue;
      if (column == ValueId::none)
        column = NodeWriter(editor_, weight.value).constant("row_scales", scales.reshape({scales.element_count(), 1}));
      const ValueId indices = model_.inputs_of(node)[1];
      const NodeWriter writer(editor_, model_.outputs_of(node)[0]);
      const ValueId rows = writer.node("Cast", {writer.node("Gather", {levels, indices})}, {{"to", scales.dtype()}});
      become(node, "", "Mul", {rows, writer.node("Gather", {column, indices})}, {});
    }
    editor_.erase_if_unused(weight.value);
  }

  /// MatMulNBits wants a row of whole blocks for each output, as bytes of two levels that count from -8.
  void pack(const Weight& weight, const Tensor& scales) {
    const std::int64_t inputs = weight.tensor.shape()[0].size();
    const std::int64_t outputs = weight.tensor.shape()[1].size();
    const std::int64_t blocks = scales.shape()[0].size();
    const Tensor by_column = levels_of(weight.tensor, scales, weight.sharing, DataType::UInt4);
    const Tensor padding = zero_points(DataType::UInt4, {blocks * block_ - inputs, outputs});
    const Tensor nibbles = transposed(Tensor::concat({by_column, padding}, 0), {1, 0});
    const auto open = [nibbles] {
      return [read = open_reader(nibbles)](std::uint64_t first, std::size_t count, char* out) {
        read(2 * first, 2 * count, out);
      };
    };
    const NodeWriter writer(editor_, weight.value);
    const ValueId bytes = writer.constant(
        "levels", TensorData::lazy({DataType::UInt8, {outputs, blocks, block_ / 2}}, open, source_files_of(nibbles)));
    const ValueId steps = writer.constant("scales", transposed(scales, {1, 0}).reshape({outputs * blocks}));
    for (const NodeId node : readers_in_order(weight.value)) {
      become(node, runtime_domain, "MatMulNBits", {model_.inputs_of(node)[0], bytes, steps},
             {{"K", inputs}, {"N", outputs}, {"bits", 4}, {"block_size", block_}});
    }
    editor_.erase_if_unused(weight.value);
    if (!imported_version(model_.imports, runtime_domain))
      add_import(editor_.header().imports, {std::string(runtime_domain), 1});
  }

  std::vector<NodeId> readers_in_order(ValueId value) const {
    std::vector<std::pair<std::string_view, NodeId>> by_name;
    for (const Use use : editor_.uses_of(value)) {
      const ValueId output = model_.outputs_of(use.node)[0];
      by_name.emplace_back(output != ValueId::none ? model_.values[output].name.view() : "", use.node);
    }
    std::sort(by_name.begin(), by_name.end());
    std::vector<NodeId> nodes;
    for (const auto& entry : by_name) nodes.push_back(entry.second);
    return nodes;
  }

  void become(NodeId node, std::string_view domain, std::string_view op, const std::vector<ValueId>& inputs,
              const std::vector<Attribute>& attributes) {
    editor_.set_operator(node, editor_.intern_operator(domain, op));
    editor_.set_inputs(node, inputs);
    editor_.set_attributes(node, attributes);
  }

  TypedEditor& typed_;
  ModelEditor& editor_;
  const ModelData& model_;
  const WeightQuantizationOptions& options_;
  PrecisionResult& result_;
  Named named_;
  std::int64_t block_;
  std::uint64_t held_bytes_ = 0;
};

}  // namespace detail::weight_quantizing

ONNXDET_API PrecisionResult quantize_weights(const Model& model, const WeightQuantizationOptions& options) {
  using namespace detail;
  if (options.dtype != DataType::Int8 && options.dtype != DataType::Int4)
    fail(ErrorCode::InvalidArgument, {"weights are quantized to int8 or int4, not to ", options.dtype});
  const std::int64_t block = options.block.value_or(0);
  if (block < 0 || block == 1 || block > INT32_MAX)
    fail(ErrorCode::InvalidArgument, {"a block cannot hold ", block, " weights; 0 gives a scale for each channel"});
  return run_quantizer(model, options.operators, options.target, [&](TypedEditor& typed, PrecisionResult& result) {
    return weight_quantizing::WeightQuantizer(typed, options, result).run();
  });
}

}  // namespace onnxdet::inline v1
