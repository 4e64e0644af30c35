// Keeps names unambiguous after rewrites that go across graphs.
//
// Rewrites work on ids, but a file has only names, and sibling subgraphs may use the same ones. So a value that leaves
// its branch may meet another of its name, and a subgraph may come to read an outer value that one of its own hides.
#pragma once

#include "onnxdet/simplify/rewriter.hpp"

namespace onnxdet::inline v1::detail {

/// Of two that clash, the one that moved is renamed, or else the inner one.
ONNXDET_API void repair_names(Rewriter& rewriter, GraphId root);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/name_repair.ipp"
#endif
