// The canonical walk: the one order that depends on a graph's structure and on nothing else.
//
// It goes depth first from a graph's outputs in their order, through each node's inputs in slot order and then its
// subgraphs by attribute name, and reports a node after all that it needs. It keeps its own stack, so a long chain of
// nodes costs no recursion.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

struct Step {
  enum class Kind : std::uint8_t {
    EnterGraph,  ///< Comes before everything in the graph. It stands for the graph's inputs too.
    LeaveGraph,
    Leaf,  ///< The first use of an initializer, or of a value that nothing produces.
    Node,  ///< An outer graph's node that a subgraph is the first to use comes inside that subgraph's steps.
  };

  Kind kind;
  std::uint32_t id;

  GraphId graph() const { return GraphId{id}; }
  ValueId value() const { return ValueId{id}; }
  NodeId node() const { return NodeId{id}; }
};

/// Walks any number of one model's graphs, each once, at a cost in proportion to what they hold.
class Walker {
 public:
  enum class Reach : std::uint8_t {
    FromOutputs,
    AllNodes,  ///< From each graph's nodes in their listed order: a sort that keeps a sorted graph as it is.
  };

  ONNXDET_API explicit Walker(const ModelData& model);

  /// What the outputs of `root`, the main graph or a function's body, reach. A cycle is an error.
  ONNXDET_API FlatArray<Step> walk(GraphId root, Reach reach = Reach::FromOutputs);

 private:
  enum class Mark : std::uint8_t { Unseen, Open, Done };

  struct Frame {
    Step step;           ///< What to report once all its needs are met.
    std::uint32_t next;  ///< The next of its inputs or outputs; past them, the next of its subgraphs.
  };

  ONNXDET_API void visit(ValueId value);
  ONNXDET_API void visit(NodeId node);
  ONNXDET_API void enter(GraphId graph);

  const ModelData& model_;
  Table<NodeId, Mark> nodes_;
  Table<ValueId, Mark> leaves_;
  FlatArray<Frame> stack_;
  FlatArray<Step> steps_;
};

/// Which graph lies in which.
class Nesting {
 public:
  ONNXDET_API explicit Nesting(const ModelData& model);

  /// Both are `none` for the main graph and for a function's body.
  NodeId holder(GraphId graph) const { return places_[graph].holder; }
  GraphId parent(GraphId graph) const { return places_[graph].parent; }
  GraphId root(GraphId graph) const { return parent(graph) == GraphId::none ? graph : root(parent(graph)); }
  /// The position in `model.functions` of the function that the graph lies in.
  std::optional<std::size_t> function(GraphId graph) const { return places_[root(graph)].function; }
  /// Whether the nodes of `inner` can read the values of `outer`.
  bool encloses(GraphId outer, GraphId inner) const {
    return inner != GraphId::none && (inner == outer || encloses(outer, parent(inner)));
  }

 private:
  struct Place {
    NodeId holder = NodeId::none;
    GraphId parent = GraphId::none;
    std::optional<std::size_t> function{};
  };

  Table<GraphId, Place> places_;
};

/// A node's subgraphs, by attribute name.
ONNXDET_API std::vector<GraphId> subgraphs_of(const ModelData& model, NodeId node);

/// The nodes of all graphs nested in `node`, each after those of its own subgraphs, and last `node` itself.
ONNXDET_API std::vector<NodeId> nodes_within(const ModelData& model, NodeId node);

/// The inputs of those nodes that come from outside `node`. One may be there twice.
ONNXDET_API std::vector<ValueId> reads_of(const ModelData& model, NodeId node);

/// The main graph and the body of each function.
ONNXDET_API std::vector<GraphId> roots_of(const ModelData& model);

/// `root` and every graph nested in it, dead or not, outer ones first.
ONNXDET_API std::vector<GraphId> graphs_under(const ModelData& model, GraphId root);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/walk.ipp"
#endif
