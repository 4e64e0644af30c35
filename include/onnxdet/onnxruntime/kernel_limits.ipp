#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "onnxdet/core/expression.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/onnxruntime/kernel_limits.hpp"
#include "onnxdet/onnxruntime/rules/checks.hpp"

namespace onnxdet::inline v1::detail {
namespace kernel_limits {

using Node = const JudgedNode&;

constexpr KnownBug row(std::string_view operators, AffectedReleases releases, std::string_view what,
                       bool (*applies)(Node)) {
  return {"kernel-limit", operators, releases, Harm::Fails, what, applies, nullptr, "com.microsoft"};
}

template <std::size_t... Inputs>
bool has_any(Node node) {
  return (node.has_input(Inputs) || ...);
}

template <std::size_t... Inputs>
bool lacks_any(Node node) {
  return (!node.has_input(Inputs) || ...);
}

inline bool has_other_rank(Node node, std::size_t input, std::size_t rank) {
  return node.has_input(input) && node.shape(input).is_ranked() && node.shape(input).rank() != rank;
}

inline bool has_other_shape(Node node, std::size_t input, const Shape& shape) {
  return node.has_input(input) && !may_have_shape(node, input, shape);
}

inline bool is_outside(Node node, std::string_view attribute, std::int64_t least, std::int64_t most) {
  return node.int_attribute(attribute, least) < least || node.int_attribute(attribute, least) > most;
}

inline Dim size_of(Node node, std::size_t input, std::size_t axis) {
  const Shape& shape = node.shape(input);
  const bool has_axis = shape.is_ranked() && axis < shape.rank();
  return has_axis ? shape[axis] : Dim::unknown();
}

// Activations

inline bool has_unknown_gemm_activation(Node node) {
  const std::string_view name = node.string_attribute("activation");
  const bool has_alpha = node.attribute("activation_alpha") != nullptr;
  if (is_among(name, "Celu Elu LeakyRelu ThresholdedRelu")) return !has_alpha;
  if (is_among(name, "HardSigmoid ParametricSoftplus ScaledTanh"))
    return !has_alpha || node.attribute("activation_beta") == nullptr;
  if (name == "Selu") return !has_alpha || node.attribute("activation_gamma") == nullptr;
  return name.empty() || !is_among(name, "Relu Sigmoid Softplus Softsign Tanh");
}

inline bool has_unknown_conv_activation(Node node) {
  if (node.attribute("activation") == nullptr) return false;
  const std::string_view name = node.string_attribute("activation");
  const std::size_t parameters = list_length(node, "activation_params");
  if (name == "LeakyRelu") return parameters != 1;
  if (name == "HardSwish") return false;
  return name.empty() || (is_among(name, "Clip HardSigmoid") ? parameters != 2 : !is_among(name, "Relu Sigmoid Tanh"));
}

// Attention

inline bool has_mask_of_rank_4(Node node) {
  const std::size_t mask = node.operator_name() == "Attention" ? 3 : 5;
  return node.has_input(mask) && node.has_rank(mask, 4);
}

inline bool shares_buffer_of_unknown_length(Node node) {
  if (node.int_attribute("past_present_share_buffer") == 0) return false;
  if (node.operator_name() == "QAttention") return node.has_input(8);
  return node.operator_name() == "Attention" ? node.has_input(4) && !node.has_input(6)
                                             : node.has_input(5) && !node.has_input(7);
}

inline bool steps_without_buffer(Node node) {
  const bool attends_to_self = node.has_input(1) && node.has_rank(1, 3);
  return attends_to_self && (node.int_attribute("past_present_share_buffer") == 0 || !node.has_output(2));
}

inline bool has_cache_of_other_type(Node node) { return node.has_input(3) && node.dtype(3) != node.dtype(0); }

inline bool has_unfit_quantization(Node node) {
  const std::string_view scaling = node.string_attribute("k_quant_type");
  if (scaling != node.string_attribute("v_quant_type")) return true;
  if (scaling == "NONE")
    return node.int_attribute("kv_cache_bit_width") != 0 || (node.has_input(3) && is_integer(node.dtype(3)));
  return !node.has_input(3) || !is_integer(node.dtype(3)) || lacks_any<12, 13>(node);
}

// Experts

/// Where MoE and QMoE have the inputs that they share.
struct ExpertInputs {
  explicit ExpertInputs(Node node) : is_quantized(node.operator_name() == "QMoE") {}

  bool is_quantized;
  std::size_t first_bias = is_quantized ? 4 : 3;
  std::size_t second_weights = is_quantized ? 5 : 4;
};

inline bool is_gated(Node node) { return node.string_attribute("activation_type") == "swiglu"; }

inline bool has_unfit_experts(Node node) {
  const ExpertInputs at(node);
  const Dim wanted = node.shape(at.second_weights).element_count() * (is_gated(node) ? 2 : 1);
  return proven_different(node.shape(2).element_count(), wanted) ||
         has_other_shape(node, at.first_bias, {size_of(node, 2, 0), Dim::unknown()});
}

inline bool picks_too_many_experts(Node node) {
  const std::int64_t picked = node.int_attribute("k");
  return picked < 1 || proven_at_most(size_of(node, 1, 1) + 1, picked) ||
         (node.int_attribute("use_sparse_mixer") == 1 && picked != 2);
}

inline bool mixes_expert_bits(Node node) {
  const std::int64_t bits = node.int_attribute("expert_weight_bits");
  return is_outside(node, "fc1_expert_weight_bits", bits, bits) ||
         is_outside(node, "fc2_expert_weight_bits", bits, bits) ||
         is_outside(node, "fc3_expert_weight_bits", bits, bits);
}

inline bool has_unfit_expert_extras(Node node) {
  const auto misfits = [&](std::size_t zero_points, std::size_t scales) {
    if (!node.has_input(zero_points) || !node.has_input(scales) || !node.shape(scales).is_ranked()) return false;
    return has_other_rank(node, zero_points, node.shape(scales).rank()) ||
           proven_different(size_of(node, zero_points, 0), size_of(node, scales, 0));
  };
  return misfits(11, 3) || misfits(12, 6) || has_other_shape(node, 14, node.shape(1));
}

// The others

/// The fast kernels take neither float zero points nor a reordering.
inline bool unpacks_other_than_4_bits(Node node) {
  return node.int_attribute("bits") != 4 &&
         (node.has_input(4) || (node.has_input(3) && node.dtype(3) != DataType::UInt8));
}

inline bool has_unlike_zero_point(Node node, std::size_t zero_point, std::size_t scale) {
  if (!node.has_input(zero_point) || may_have_shape(node, zero_point, node.shape(scale))) return false;
  return !may_have_shape(node, zero_point, {}) && !may_have_shape(node, zero_point, {1}) &&
         !may_have_shape(node, zero_point, {size_of(node, 1, 1)});
}

/// The masks of a search follow its sizes and penalties.
inline bool has_unfit_search_mask(Node node) {
  const std::size_t first = node.operator_name().ends_with("BeamSearch") ? 7 : 4;
  const bool has_presence = node.operator_name() == "Sampling";
  return has_other_rank(node, first, 1) || has_other_rank(node, first + 1, 2) ||
         (node.int_attribute("model_type") != 2 && has_other_rank(node, first + 2, 2)) ||
         (has_presence && has_other_rank(node, first + 3, 2));
}

inline bool contradicts_its_filters(Node node) {
  const auto differs = [&](std::string_view attribute, const Dim& size) {
    return node.int_attribute(attribute, -1) != -1 && proven_different(size, node.int_attribute(attribute));
  };
  return differs("embedding_size", size_of(node, 1, 0)) || differs("conv_window_size", size_of(node, 1, 2)) ||
         differs("char_embedding_size", size_of(node, 3, 1));
}

inline constexpr KnownBug rows[] = {
    row("FusedGemm", every_release, "has no such activation, or needs its parameters", has_unknown_gemm_activation),
    row("FusedConv", every_release, "has no such activation, or needs its parameters", has_unknown_conv_activation),
    row("FusedConv", up_to(30), "has no such activation",
        [](Node node) { return node.string_attribute("activation") == "HardSwish"; }),

    row("Attention", every_release, "has no 'do_rotary' on the CPU; turn the queries and keys with RotaryEmbedding",
        [](Node node) { return node.int_attribute("do_rotary") == 1; }),
    row("Attention QAttention", every_release, "takes no mask of rank 4 on the CPU", has_mask_of_rank_4),
    row("Attention DecoderMaskedMultiHeadAttention QAttention", every_release,
        "needs the length of the past where the cache is a shared buffer", shares_buffer_of_unknown_length),
    row("DecoderMaskedMultiHeadAttention", every_release,
        "needs a shared buffer, and both cache outputs, for self-attention", steps_without_buffer),
    row("DecoderMaskedMultiHeadAttention", every_release, "needs a mask of rank 2, and a cache indirection of rank 3",
        [](Node node) { return has_other_rank(node, 3, 2) || has_other_rank(node, 9, 3); }),
    row("MultiHeadAttention", every_release, "needs a cache indirection of rank 3",
        [](Node node) { return has_other_rank(node, 9, 3); }),
    row("DecoderMaskedMultiHeadAttention GroupQueryAttention", every_release, "needs both cache outputs or neither",
        [](Node node) { return node.has_output(1) && !node.has_output(2); }),
    row("GroupQueryAttention", up_to(26), "needs a cache of the type of the queries on the CPU",
        has_cache_of_other_type),
    row("GroupQueryAttention", since(27),
        "needs a cache of floats, or else a quantized one whose keys and values are scaled alike",
        has_unfit_quantization),
    row("GroupQueryAttention", every_release, "needs a 'qk_output' from 0 to 2",
        [](Node node) { return is_outside(node, "qk_output", 0, 2); }),
    row("GroupQueryAttention", every_release, "needs a 'causal' of 0 or 1, and a window for a sliding cache",
        [](Node node) {
          return is_outside(node, "causal", 0, 1) ||
                 (node.int_attribute("sliding_window_cache") == 1 && node.int_attribute("local_window_size") <= 0);
        }),
    row("GroupQueryAttention", every_release, "does not normalize the queries and keys on the CPU", has_any<14, 15>),
    row("CausalConvWithState LinearAttention", every_release, "has no 'state_window' on the CPU",
        [](Node node) { return node.int_attribute("state_window") != 0; }),
    row("LinearAttention", every_release, "needs a float state beside float queries on the CPU",
        [](Node node) { return node.dtype(0) == DataType::Float && has_cache_of_other_type(node); }),
    row("LinearAttention", every_release, "needs gates of rank 3, even where the rule has no use for them",
        [](Node node) { return has_other_rank(node, 4, 3) || has_other_rank(node, 5, 3); }),
    row("RotaryEmbedding", since(26), "refuses a negative 'num_heads' or 'rotary_embedding_dim'",
        [](Node node) {
          return node.int_attribute("num_heads") < 0 || node.int_attribute("rotary_embedding_dim") < 0;
        }),

    row("MoE", every_release, "has no third weights on the CPU; interleave them with the first, for 'swiglu'",
        has_any<6, 7>),
    row("QMoE", every_release, "has no third weights on the CPU; interleave them with the first, for 'swiglu'",
        has_any<8, 9, 10, 13>),
    row("MoE QMoE", every_release, "has no such activation",
        [](Node node) {
          return !is_among(node.string_attribute("activation_type"), "gelu identity relu silu swiglu");
        }),
    row("MoE QMoE", every_release, "needs 'swiglu_fusion' 1 for 'swiglu' on the CPU",
        [](Node node) { return is_gated(node) && node.int_attribute("swiglu_fusion") != 1; }),
    row("MoE QMoE", every_release, "needs first weights and biases that fit the activation", has_unfit_experts),
    row("MoE QMoE", every_release, "needs a 'k' from 1 to the number of experts, and of 2 for the sparse mixer",
        picks_too_many_experts),
    row("QMoE", up_to(26), "needs 4 or 8 bits",
        [](Node node) { return node.int_attribute("expert_weight_bits") == 2; }),
    row("QMoE", every_release, "needs a 'block_size' of at least 16",
        [](Node node) { return node.int_attribute("block_size") != 0 && node.int_attribute("block_size") < 16; }),
    row("QMoE", every_release, "crashes without scales", lacks_any<3, 6>),
    row("QMoE", every_release, "needs one number of bits for all weights on the CPU", mixes_expert_bits),
    row("QMoE", every_release, "has only integer weights on the CPU",
        [](Node node) { return node.string_attribute("quant_type") != "int"; }),
    row("QMoE", every_release, "needs zero points that fit the scales, and router weights that fit the router",
        has_unfit_expert_extras),

    row("MatMulNBits", up_to(21), "has only 4 bits", [](Node node) { return node.int_attribute("bits") != 4; }),
    row("MatMulNBits", up_to(22), "has only 4 and 8 bits", [](Node node) { return node.int_attribute("bits") == 2; }),
    row("MatMulNBits", every_release, "takes float zero points or 'g_idx' only with 4 bits", unpacks_other_than_4_bits),
    row("MatMulNBits", every_release, "takes no prepacked weights on the CPU",
        [](Node node) { return node.int_attribute("weight_prepacked") != 0; }),
    row("GatherBlockQuantized", every_release, "needs 4 or 8 bits",
        [](Node node) { return node.int_attribute("bits") != 4 && node.int_attribute("bits") != 8; }),
    row("QLinearAdd QLinearMul", every_release, "needs the zero points of both inputs", lacks_any<2, 5>),
    row("MatMulIntegerToFloat", every_release, "needs a zero point in the shape of the scale",
        [](Node node) { return has_unlike_zero_point(node, 5, 3); }),
    row("QLinearAveragePool", every_release, "needs the zero point of the input", lacks_any<2>),
    row("QLinearLeakyRelu QLinearSigmoid", every_release, "crashes without the zero point of the result", lacks_any<4>),
    row("QLinearConv", every_release, "fails on SAME padding with dilations",
        [](Node node) {
          return node.string_attribute("auto_pad").starts_with("SAME") &&
                 any_of(node.ints_attribute("dilations"), [](std::int64_t step) { return step != 1; });
        }),

    row("EmbedLayerNormalization", every_release, "crashes on segments without their embedding",
        [](Node node) { return node.has_input(1) && !node.has_input(4); }),
    row("EmbedLayerNormalization", every_release, "needs the output 'mask_index', unless 'mask_index_type' is 0",
        [](Node node) { return !node.has_output(1) && node.int_attribute("mask_index_type", 1) != 0; }),
    row("QEmbedLayerNormalization", every_release, "crashes on segments without their quantized embedding",
        [](Node node) { return node.has_input(1) && lacks_any<4, 10, 15>(node); }),
    row("AttnLSTM", every_release, "crashes without the memory and its weights", lacks_any<8, 9, 10, 11>),
    row("AttnLSTM", every_release, "fails on double, though it lists a kernel",
        [](Node node) { return node.dtype(0) == DataType::Double; }),
    row("AttnLSTM DynamicQuantizeLSTM", every_release, "refuses a 'clip' that is not positive",
        [](Node node) { return is_not_positive(node, "clip"); }),
    row("GreedySearch Sampling", every_release, "needs 'model_type' 0",
        [](Node node) { return is_outside(node, "model_type", 0, 0); }),
    row("BeamSearch", every_release, "needs 'model_type' 0, or 1 or 2 with an encoder",
        [](Node node) { return is_outside(node, "model_type", 0, node.attribute("encoder") != nullptr ? 2 : 0); }),
    row("BeamSearch GreedySearch Sampling", every_release,
        "needs a vocabulary mask of rank 1, and other masks of rank 2", has_unfit_search_mask),
    row("CausalConvWithState", every_release, "has only one spatial axis on the CPU",
        [](Node node) { return node.int_attribute("ndim") != 1; }),
    row("ConvTransposeWithDynamicPads", every_release, "needs the padding", lacks_any<2>),
    row("CropAndResize", every_release, "has only the modes 'bilinear' and 'nearest'",
        [](Node node) { return !is_among(node.string_attribute("mode"), "bilinear nearest"); }),
    row("Pad", every_release, "needs a value of one element",
        [](Node node) { return node.has_input(2) && proven_different(node.shape(2).element_count(), 1); }),
    row("UnfoldTensor", every_release, "has only float, double, int32 and int64 on the CPU",
        [](Node node) { return !is_among(text({node.dtype(0)}), "double float int32 int64"); }),
    row("WordConvEmbedding", every_release, "needs sizes in its attributes that agree with its weights",
        contradicts_its_filters),
};

}  // namespace kernel_limits

ONNXDET_API BugRows kernel_limits_of(std::string_view name) {
  static const BugIndex& index = *new BugIndex(kernel_limits::rows);
  return index.find(name);
}

}  // namespace onnxdet::inline v1::detail
