// While one of these lives, a recorder's new nodes go into a new subgraph of the graph that was current.
#pragma once

#include "onnxdet/base/limits.hpp"
#include "onnxdet/builder/record/recorder.hpp"

namespace onnxdet::inline v1::detail {

class InsideSubgraph {
 public:
  explicit InsideSubgraph(Recorder& recorder) : recorder_(recorder) {
    const int depth = recorder.graphs[recorder.current_graph].depth + 1;
    if (depth > limits::subgraph_depth) {
      fail(ErrorCode::LimitExceeded,
           {"subgraphs nest past ", limits::subgraph_depth, " levels, and protobuf could not parse such a model"});
    }
    recorder.graphs.add({.parent = recorder.current_graph, .depth = depth});
    recorder.current_graph = recorder.model.graphs.add({});
  }
  ~InsideSubgraph() {
    GraphRecord& graph = recorder_.graphs[recorder_.current_graph];
    graph.open = false;
    recorder_.current_graph = graph.parent;
  }
  InsideSubgraph(const InsideSubgraph&) = delete;
  InsideSubgraph& operator=(const InsideSubgraph&) = delete;

 private:
  Recorder& recorder_;
};

}  // namespace onnxdet::inline v1::detail
