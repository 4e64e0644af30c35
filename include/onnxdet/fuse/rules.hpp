// The rule of each fusion. Each is offered the last node of its pattern.
#pragma once

#include <string_view>

#include "onnxdet/fuse/pattern.hpp"

namespace onnxdet::inline v1::detail::fusing {

inline constexpr std::string_view rounded_operators =
    "Cos Erf Exp Gemm LayerNormalization Log MatMul Pow ReduceMean ReduceSum Sigmoid Sin Softplus Tanh";

ONNXDET_API void fold_with_rounding(Pattern& pattern);

ONNXDET_API void fuse_attention(Pattern& pattern);

ONNXDET_API void fuse_layer_norm(Pattern& pattern);
ONNXDET_API void fuse_rms_norm(Pattern& pattern);
ONNXDET_API void fuse_group_norm(Pattern& pattern);

ONNXDET_API void fuse_gelu(Pattern& pattern);
ONNXDET_API void fuse_hard_swish(Pattern& pattern);
ONNXDET_API void fuse_swish(Pattern& pattern);

ONNXDET_API void fuse_batch_norm(Pattern& pattern);
ONNXDET_API void fuse_scale(Pattern& pattern);
ONNXDET_API void fuse_bias(Pattern& pattern);
ONNXDET_API void fuse_pad(Pattern& pattern);
ONNXDET_API void fuse_gemm(Pattern& pattern);

}  // namespace onnxdet::inline v1::detail::fusing

#if ONNXDET_WITH_BODIES
#include "onnxdet/fuse/activations.ipp"
#include "onnxdet/fuse/attention.ipp"
#include "onnxdet/fuse/constants.ipp"
#include "onnxdet/fuse/layers.ipp"
#include "onnxdet/fuse/normalizations.ipp"
#endif
