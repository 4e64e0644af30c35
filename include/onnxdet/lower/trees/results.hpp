// The nodes that turn an ensemble's scores into probabilities and labels. Scores are a matrix of floats or doubles.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/lower/trees/nodes.hpp"

namespace onnxdet::inline v1::detail::trees {

/// A call of an operator's newest version, lowered to the emitter's opset.
ONNXDET_API ValueId emit_op(Emitter& emitter, std::string_view name, std::vector<ValueId> inputs,
                            std::vector<Attribute> attributes = {});
/// Emits nothing where the type is right already.
ONNXDET_API ValueId emit_cast(Emitter& emitter, ValueId value, DataType dtype);

ONNXDET_API ValueId emit_transform(Emitter& emitter, ValueId scores, std::int64_t columns, Transform transform);

/// Two columns from the one of the second class: `[1 - s, s]` of a probability, and otherwise `[-s, s]`.
ONNXDET_API ValueId emit_both_classes(Emitter& emitter, ValueId scores, bool is_probability);

/// The label of each row's highest score, and of the first among equal ones.
ONNXDET_API ValueId emit_labels(Emitter& emitter, ValueId scores, const Tensor& labels);

}  // namespace onnxdet::inline v1::detail::trees

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/trees/results.ipp"
#endif
