// The emitter that replaces nodes of a finished or loaded model.
//
// An adapter emits into fresh values. The old node's outputs are then defined as those that it returns, so that the
// rest of the graph is untouched, and what nothing needs is erased. Only what is left gets a name.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/lower/target.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

/// The oldest version that the adapters know.
constexpr int oldest_convertible(const StandardDomain& domain) { return domain.name.empty() ? oldest_opset : 1; }
constexpr bool is_convertible(const StandardDomain& domain, int version) {
  return version >= oldest_convertible(domain) && version <= domain.newest_version;
}

/// Whether every node of a standard operator can be left alone between two versions of its domain.
ONNXDET_API bool stays_as_it_is(std::string_view name, int from, int to);

struct Conversion {
  std::string_view domain{};
  int from;
  int to;
  OperatorLibrary operators{};
  std::string_view name_suffix{};
  /// Whether literals may be initializers. In a function they are Constant nodes.
  bool has_initializers = false;
  /// What inference knows of the values that the model had at the start. Without it, only declarations are known.
  std::function<const InferredModel&()> inferred{};
  /// Whether every call of the enclosing function gives this attribute a value.
  std::function<bool(std::string_view)> is_always_given{};
  /// With a judge just the nodes in `only` are replaced, each by its workaround if it has one.
  const Judge* judge = nullptr;
  const HashSet<NodeId>* only = nullptr;
};

class NodeConverter final : private Emitter {
 public:
  ONNXDET_API NodeConverter(ModelEditor& editor, Conversion conversion);

  /// The nodes to list in `graph` in place of `nodes`. Their subgraphs are converted where they are.
  ONNXDET_API std::vector<NodeId> convert(GraphId graph, std::vector<NodeId> nodes);
  /// Once all is converted: erases what only the old forms read.
  ONNXDET_API void drop_leftovers();
  /// The old nodes for which the judge had a workaround.
  const HashSet<NodeId>& worked_around() const { return worked_around_; }

 private:
  /// An old output for which the new form has nothing.
  struct LostOutput {
    ValueId value;
    NodeId node;
  };

  ONNXDET_API InputFacts facts_of(ValueId value) override;
  bool is_output(ValueId value) override { return editor_.is_output(value); }
  Producer producer(ValueId value) override { return producer_in(model_, value); }
  ONNXDET_API int opset(std::string_view domain) override;
  ONNXDET_API const Type* type(ValueId value) override;
  ONNXDET_API const Tensor* constant(ValueId value) override;
  ONNXDET_API const Tensor* known(ValueId value) override;
  ONNXDET_API ValueId literal(const Tensor& tensor) override;
  ONNXDET_API std::vector<ValueId> emit(std::string_view name, std::span<const ValueId> inputs,
                                        std::span<const Attribute> attributes, std::size_t output_count) override;
  ONNXDET_API Subgraph subgraph(std::span<const Type* const> input_types, const Body& body) override;
  ONNXDET_API std::vector<ValueId> outputs_of(const Subgraph& graph) override;

  ONNXDET_API std::vector<NodeId> convert_list(GraphId graph, std::vector<NodeId> nodes);
  ONNXDET_API InputFacts inferred(ValueId value) const;
  ONNXDET_API bool stays(OperatorId id) const;
  ONNXDET_API void replace(NodeId node);
  ONNXDET_API void take_over_outputs(std::span<const ValueId> outputs, std::span<const ValueId> results);
  ONNXDET_API void keep_needed();
  ONNXDET_API void name_new_nodes();
  ONNXDET_API Name new_name(Pieces stem);
  ONNXDET_API void name_value(ValueId value, std::string_view word);
  [[noreturn]] ONNXDET_API void blame(NodeId node, ErrorCode code, std::string_view cause) const;

  ModelEditor& editor_;
  const ModelData& model_;
  Conversion conversion_;
  std::size_t old_value_count_;
  HashMap<OperatorId, bool> operator_stays_;
  HashSet<NodeId> worked_around_;
  std::vector<ValueId> old_inputs_;
  FlatArray<LostOutput> lost_outputs_;
  HashMap<CompoundKey<GraphId, Digest>, ValueId> literals_;
  HashMap<ValueId, std::unique_ptr<const Tensor>> constants_;  ///< Null for a value that is none.
  std::optional<Tensor> last_known_;

  // Of the node that is being replaced:
  GraphId graph_ = GraphId::none;
  NodeId old_node_ = NodeId::none;
  std::size_t first_new_value_ = 0;
  std::vector<NodeId> emitted_;
  std::string stem_;            ///< Of the new values' names.
  bool is_typed_ = false;       ///< Whether the model declares its type, and so should those of the new values.
  bool is_first_emit_ = false;  ///< With a judge, that one is the node itself.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/node_converter.ipp"
#endif
