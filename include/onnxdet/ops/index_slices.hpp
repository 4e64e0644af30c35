// Python's slices as Slice nodes.
//
// The two agree but for one case: going backward from before the front, Python takes nothing and ONNX one element.
#pragma once

#include <span>

#include "onnxdet/ops/index_plan.hpp"

namespace onnxdet::inline v1::detail {

/// One node for all the cuts, where that can be.
ONNXDET_API Value apply_cuts(Value value, std::span<const IndexPlan::Cut> cuts);

ONNXDET_API Tensor positions_in(const Stride& stride);

/// A list of numbers, sizes and scalar values.
ONNXDET_API Operand operand_list(std::vector<Argument> items);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ops/index_slices.ipp"
#endif
