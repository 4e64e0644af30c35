// The emitter that replaces nodes of a finished or loaded model.
//
// An adapter emits into fresh values. Those that it returns are then swapped for the old node's outputs, so that the
// rest of the graph is untouched, and what nothing needs is left unlisted. Only what is listed gets a name.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/opset/emitter.hpp"

namespace onnxdet::inline v1::detail {

struct Conversion {
  std::string_view domain;
  int from;
  int to;
  std::function<Name(std::string_view hint)> new_name;
  /// Whether literals may be initializers. In a function they are Constant nodes.
  bool has_initializers = false;
  /// The type of a value that the model had at the start, or null. Without it, only declared types are known.
  std::function<const Type*(ValueId)> type_of{};
  /// Whether every call of the enclosing function gives this attribute a value.
  std::function<bool(std::string_view)> is_always_given{};
};

class NodeConverter final : private Emitter {
 public:
  ONNXDET_API NodeConverter(ModelData& model, Conversion conversion);

  /// The nodes to list in `graph` in place of `nodes`. Their subgraphs are converted where they are.
  ONNXDET_API std::vector<NodeId> convert(GraphId graph, std::span<const NodeId> nodes);
  /// Under `root`, which is all converted: unlists the constants that only the old forms read.
  ONNXDET_API void drop_leftovers(GraphId root);

 private:
  /// An old output for which the new form has nothing.
  struct LostOutput {
    ValueId value;
    NodeId node;
  };

  ONNXDET_API int opset(std::string_view domain) override;
  ONNXDET_API const Type* type(ValueId value) override;
  ONNXDET_API const Tensor* constant(ValueId value) override;
  ONNXDET_API ValueId literal(const Tensor& tensor) override;
  ONNXDET_API std::vector<ValueId> emit(std::string_view name, std::span<const ValueId> inputs,
                                        std::span<const Attribute> attributes, std::size_t output_count) override;
  ONNXDET_API Subgraph subgraph(std::size_t input_count, const Body& body) override;
  ONNXDET_API std::vector<ValueId> outputs_of(const Subgraph& graph) override;

  ONNXDET_API std::vector<NodeId> convert_list(GraphId graph, std::span<const NodeId> nodes);
  ONNXDET_API bool stays(OperatorId id) const;
  ONNXDET_API void replace(NodeId node);
  ONNXDET_API void take_over_outputs(std::span<const ValueId> outputs, std::vector<ValueId> results);
  ONNXDET_API void keep_needed();
  ONNXDET_API void name_new_nodes();
  ONNXDET_API void name_value(ValueId value, std::string_view word);
  [[noreturn]] ONNXDET_API void blame(NodeId node, ErrorCode code, std::string_view cause) const;

  ModelData& model_;
  Conversion conversion_;
  std::size_t old_value_count_;
  std::vector<std::optional<bool>> operator_stays_;
  std::vector<ValueId> old_inputs_;
  std::vector<LostOutput> lost_outputs_;
  HashIndex literals_;
  HashIndex constant_index_;
  std::vector<std::pair<ValueId, std::shared_ptr<const Tensor>>> constants_;  ///< What Constant nodes hold.

  // Of the node that is being replaced:
  GraphId graph_ = GraphId::none;
  NodeId old_node_ = NodeId::none;
  std::size_t first_new_value_ = 0;
  std::vector<NodeId> emitted_;
  std::string stem_;       ///< Of the new values' names.
  bool is_typed_ = false;  ///< Whether the model declares its type, and so should those of the new values.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/node_converter.ipp"
#endif
