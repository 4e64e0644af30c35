// The families of shape rules for onnxruntime's operators. Each is defined in the .ipp of its name.
//
// These operators have no specification but their kernels, so a rule says what the CPU kernel computes, and refuses
// what it refuses. A layout that only other devices take is let pass. Where the kernel checks nothing, and reads past
// the end of an input or leaves part of it unread, the rule refuses or objects all the same.
#pragma once

#include "onnxdet/infer/definition.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API RuleTable contrib_attention_rules();
ONNXDET_API RuleTable contrib_elementwise_rules();
ONNXDET_API RuleTable contrib_generation_rules();
ONNXDET_API RuleTable contrib_images_rules();
ONNXDET_API RuleTable contrib_normalization_rules();
ONNXDET_API RuleTable contrib_products_rules();
ONNXDET_API RuleTable contrib_recurrent_rules();
ONNXDET_API RuleTable contrib_tensors_rules();

inline constexpr RuleFamily contrib_families[] = {
    contrib_attention_rules,     contrib_elementwise_rules, contrib_generation_rules, contrib_images_rules,
    contrib_normalization_rules, contrib_products_rules,    contrib_recurrent_rules,  contrib_tensors_rules,
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/onnxruntime/rules/attention.ipp"
#include "onnxdet/onnxruntime/rules/elementwise.ipp"
#include "onnxdet/onnxruntime/rules/generation.ipp"
#include "onnxdet/onnxruntime/rules/images.ipp"
#include "onnxdet/onnxruntime/rules/normalization.ipp"
#include "onnxdet/onnxruntime/rules/products.ipp"
#include "onnxdet/onnxruntime/rules/recurrent.ipp"
#include "onnxdet/onnxruntime/rules/tensors.ipp"
#endif
