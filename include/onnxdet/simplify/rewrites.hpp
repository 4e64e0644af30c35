// The rewrites that look at one node and its producers, in tables by operator.
//
// A rewrite either returns false and has changed nothing, or returns true and has brought the graph nearer to its end:
// it has fewer nodes, or the node reads something further upstream or a constant. So rewrites cannot go in circles.
#pragma once

#include <span>
#include <string_view>

#include "onnxdet/simplify/rewriter.hpp"
#include "onnxdet/simplify/tally.hpp"

namespace onnxdet::inline v1::detail {

struct RewriteRow {
  std::string_view op;
  RewriteKind kind;
  bool (*apply)(Rewriter& rewriter, const Operation& node);
};

using RewriteTable = std::span<const RewriteRow>;

ONNXDET_API RewriteTable no_op_rewrites();
ONNXDET_API RewriteTable reshape_rewrites();
ONNXDET_API RewriteTable slice_rewrites();
ONNXDET_API RewriteTable chain_rewrites();
ONNXDET_API RewriteTable branch_rewrites();

/// An operator's rewrites are tried in this order.
inline constexpr RewriteTable (*rewrite_tables[])() = {no_op_rewrites, chain_rewrites, reshape_rewrites, slice_rewrites,
                                                       branch_rewrites};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/branches.ipp"
#include "onnxdet/simplify/chains.ipp"
#include "onnxdet/simplify/no_ops.ipp"
#include "onnxdet/simplify/reshapes.ipp"
#include "onnxdet/simplify/slices.ipp"
#endif
