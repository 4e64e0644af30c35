// The families of ONNX's shape rules. Each is defined in the .ipp of its name, as a table of rules and their traits.
#pragma once

#include "onnxdet/infer/definition.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API RuleTable attention_rules();
ONNXDET_API RuleTable control_flow_rules();
ONNXDET_API RuleTable creation_rules();
ONNXDET_API RuleTable elementwise_rules();
ONNXDET_API RuleTable indexing_rules();
ONNXDET_API RuleTable layout_rules();
ONNXDET_API RuleTable linear_algebra_rules();
ONNXDET_API RuleTable reduction_rules();
ONNXDET_API RuleTable slicing_rules();
ONNXDET_API RuleTable convolution_rules();
ONNXDET_API RuleTable ml_features_rules();
ONNXDET_API RuleTable ml_models_rules();
ONNXDET_API RuleTable normalization_rules();
ONNXDET_API RuleTable quantization_rules();
ONNXDET_API RuleTable random_rules();
ONNXDET_API RuleTable recurrent_rules();
ONNXDET_API RuleTable resize_rules();
ONNXDET_API RuleTable sequence_rules();
ONNXDET_API RuleTable signal_rules();
ONNXDET_API RuleTable strings_rules();
ONNXDET_API RuleTable training_rules();
ONNXDET_API RuleTable vision_rules();

inline constexpr RuleFamily rule_families[] = {
    attention_rules,      control_flow_rules, creation_rules, elementwise_rules, indexing_rules,    layout_rules,
    linear_algebra_rules, reduction_rules,    slicing_rules,  convolution_rules, ml_features_rules, ml_models_rules,
    normalization_rules,  quantization_rules, random_rules,   recurrent_rules,   resize_rules,      sequence_rules,
    signal_rules,         strings_rules,      training_rules, vision_rules,
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/rules/attention.ipp"
#include "onnxdet/infer/rules/control_flow.ipp"
#include "onnxdet/infer/rules/convolution.ipp"
#include "onnxdet/infer/rules/creation.ipp"
#include "onnxdet/infer/rules/elementwise.ipp"
#include "onnxdet/infer/rules/indexing.ipp"
#include "onnxdet/infer/rules/layout.ipp"
#include "onnxdet/infer/rules/linear_algebra.ipp"
#include "onnxdet/infer/rules/ml_features.ipp"
#include "onnxdet/infer/rules/ml_models.ipp"
#include "onnxdet/infer/rules/normalization.ipp"
#include "onnxdet/infer/rules/quantization.ipp"
#include "onnxdet/infer/rules/random.ipp"
#include "onnxdet/infer/rules/recurrent.ipp"
#include "onnxdet/infer/rules/reduction.ipp"
#include "onnxdet/infer/rules/resize.ipp"
#include "onnxdet/infer/rules/sequence.ipp"
#include "onnxdet/infer/rules/signal.ipp"
#include "onnxdet/infer/rules/slicing.ipp"
#include "onnxdet/infer/rules/strings.ipp"
#include "onnxdet/infer/rules/training.ipp"
#include "onnxdet/infer/rules/vision.ipp"
#endif
