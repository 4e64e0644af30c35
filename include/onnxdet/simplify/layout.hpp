// Moves Transposes through the nodes that can work in any order of axes, until they cancel or reach a weight.
//
// Such nodes form regions. Changing a region's layout adds, alters or removes a Transpose wherever a value enters or
// leaves it, so the gain can be counted beforehand. A region changes only if fewer Transposes remain.
#pragma once

#include <vector>

#include "onnxdet/simplify/rewriter.hpp"
#include "onnxdet/simplify/tally.hpp"

namespace onnxdet::inline v1::detail {

/// Takes and returns the sorted nodes of the rewriter's graph.
ONNXDET_API std::vector<NodeId> move_transposes(Rewriter& rewriter, Tally& tally, std::vector<NodeId> nodes);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/layout.ipp"
#endif
