// One pass over the main graph or a function, and the subgraphs in it, that offers each node to the rewrites.
//
// Nodes are visited in order, so a node's inputs are as simple as they will get. After a rewrite, the nodes that it
// added are visited, and then the node itself again.
#pragma once

#include <string_view>
#include <vector>

#include "onnxdet/simplify/duplicates.hpp"
#include "onnxdet/simplify/folder.hpp"
#include "onnxdet/simplify/rewrites.hpp"
#include "onnxdet/simplify/shape_code.hpp"

namespace onnxdet::inline v1::detail {

/// The graphs that may be changed, outer ones first.
ONNXDET_API std::vector<GraphId> plain_graphs(const ModelData& model);

class Sweep {
 public:
  ONNXDET_API Sweep(Rewriter& rewriter, Tally& tally);

  ONNXDET_API void run(GraphId graph);

 private:
  ONNXDET_API bool rewrite(NodeId id);
  ONNXDET_API void merge_constants(const std::vector<ValueId>& values);
  ONNXDET_API void run_subgraphs(NodeId node);

  Rewriter& rewriter_;
  Tally& tally_;
  Folder folder_;
  Duplicates duplicates_;
  ShapeCode shape_code_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/sweep.ipp"
#endif
