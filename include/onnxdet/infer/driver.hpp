// Runs the rules over whole graphs: through subgraphs, and through the body of each function call.
//
// It changes nothing in the model. What it learns of a value stays in a table beside it, and is overwritten when a body
// is inferred again, for another step of a loop or another call of a function. An error becomes a finding, and
// inference goes on with what the file declares. This file walks; declaration.hpp judges declared types, and
// finding_log.hpp words the findings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/infer/call_memo.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/finding_log.hpp"
#include "onnxdet/infer/known_value.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/infer/reviewer.hpp"
#include "onnxdet/infer/visit_budget.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {

class ModelInference;

struct InferenceSettings {
  OperatorLibrary operators{};
  /// A declared type only fills in what inference leaves open, and is no error where it is wrong.
  bool fresh = false;
  Reviewer* reviewer = nullptr;
  /// Also infers each function's body with nothing known of its parameters and attributes, and keeps those results.
  bool function_bodies = false;
  /// Is told each type that a value of a function's body has in a call.
  std::function<void(ValueId, const Type&)> on_type_in_call{};
  /// A declared shape that contradicts the inferred one is only a warning.
  bool false_shapes_pass = false;
  /// Whether a runtime would act on a fixed size that is falsely declared for the value, which is then an error.
  std::function<bool(ValueId)> acts_on_declaration{};
  /// Is shown each valid node that calls no function, and may object to it. `facts` is null if its operator
  /// has no definition.
  std::function<std::optional<Objection>(const ModelInference&, NodeId node, int opset, NodeFacts* facts)> objection{};
};

struct InferredModel {
  /// Nothing is known of `none`. It throws `failure` if there is one.
  InputFacts facts_of(ValueId value) const {
    if (failure) throw Error(*failure);
    return value != ValueId::none ? values[value].facts(types) : InputFacts{};
  }

  /// Set if the main graph is past a limit of inference. Then only the findings hold.
  std::optional<Error> failure;
  TypePool types;
  /// Meaningful in the main graph and its subgraphs; in functions only with `InferenceSettings::function_bodies`.
  Table<ValueId, KnownValue> values;
  Table<GraphId, std::vector<NodeId>> sorted_nodes;
  FlatArray<PlacedFinding> findings;
};

ONNXDET_API InferredModel infer_model(const ModelData& model, const InferenceSettings& settings = {});

/// The outputs of one call of `model.functions[function]`. An error in its body is thrown.
ONNXDET_API std::vector<OutputFacts> infer_function_call(const ModelData& model, std::size_t function,
                                                         std::span<const InputFacts> inputs,
                                                         std::span<const Attribute> attributes,
                                                         const InferenceSettings& settings, bool in_branch);

/// The inference of one model, kept so that it can follow edits: call `infer_all` once, and then `infer_again` for each
/// node that an edit reaches. In between, the model may gain entries and its nodes may be rewired, but it must stay
/// where it is and keep its ids.
class ModelInference final : private InferenceHost {
 public:
  ONNXDET_API ModelInference(const ModelData& model, InferenceSettings settings);

  ONNXDET_API void infer_all();

  /// Infers a new or changed node from what is known of its inputs now, with its subgraphs or the function that it
  /// calls. Returns the outputs of which something else is known than before. Its graph must have been inferred, which
  /// for a function's body takes `InferenceSettings::function_bodies`.
  ONNXDET_API std::vector<ValueId> infer_again(NodeId node);
  /// Reads an input of the main graph, or an initializer, anew. Returns whether it changed. New ones need no call.
  ONNXDET_API bool reread(ValueId value);
  /// The order in which to infer a graph that has gained or lost nodes. A new graph is taken as it is listed.
  ONNXDET_API void reorder(GraphId graph, std::vector<NodeId> sorted_nodes);

  /// The value must be older than the last call of any of the above.
  const KnownValue& known(ValueId value) const { return known_[value]; }
  InputFacts facts_of(ValueId value) const { return known_[value].facts(types_); }
  const TypePool& types() const { return types_; }
  bool is_call(NodeId node) const { return callees_->called_by(node).has_value(); }
  /// Those since the last time that they were taken.
  FlatArray<PlacedFinding> take_findings() { return log_.take(); }

  /// The two ways to use it just once.
  ONNXDET_API InferredModel infer_once() &&;
  ONNXDET_API std::vector<OutputFacts> infer_one_call(std::size_t function, std::span<const InputFacts> inputs,
                                                      std::span<const Attribute> attributes, bool in_branch) &&;

 private:
  /// What surrounds a graph.
  struct Surroundings {
    std::optional<std::size_t> function{};
    bool in_branch = false;       ///< Of an If, so that a runtime may never come here.
    bool in_dead_branch = false;  ///< One that is known not to run, and so need not suit the shapes at hand.
  };

  /// Where inference is now.
  struct Frame {
    Surroundings around{};
    const std::vector<Attribute>* call_attributes = nullptr;  ///< Null if they are not known.
    NodeId outermost_call = NodeId::none;
    std::uint64_t first_visit = 0;  ///< Numbers the nearest enclosing call that is visited for the first time.
    int depth = 0;
    bool silent = false;  ///< In a body whose errors its calls have reported.

    NodeId node = NodeId::none;
    const Traits* traits = nullptr;       ///< Of the node's operator, if it has a definition.
    GraphId live_branch = GraphId::none;  ///< Of the node, if it branches on a known condition.
    GraphId dead_branch = GraphId::none;
    Reviewer::CheckedOperator checked{};
  };

  /// Puts the frame back at the end of a block.
  struct Restore {
    explicit Restore(Frame& changing) : frame(changing), saved(changing) {}
    ~Restore() { frame = saved; }
    Frame& frame;
    Frame saved;
  };

  struct GraphState {
    Surroundings around{};
    std::uint32_t visits = 0;
  };

  struct FunctionState {
    bool prepared = false;  ///< Sorted, and its cost counted.
    bool running = false;
    std::uint64_t cost = 0;
    std::uint64_t earned_for = 0;  ///< The last `Frame::first_visit` that added to the budget for it.
  };

  ONNXDET_API void begin_round();
  ONNXDET_API void sort(GraphId root);
  ONNXDET_API TypeId declared_type(ValueId value);
  ONNXDET_API KnownValue stated(ValueId value);
  ONNXDET_API void learn(ValueId value, KnownValue known);
  ONNXDET_API Reviewer::ReviewContext context();
  ONNXDET_API KnownValue reviewed(ValueId input, bool is_stated, KnownValue known);

  ONNXDET_API void run_graph(GraphId id, std::vector<KnownValue> inputs);
  ONNXDET_API void run_node(NodeId node);
  ONNXDET_API std::vector<KnownValue> results_of(NodeId node);
  ONNXDET_API std::vector<Attribute> bound_attributes(NodeId node) const;
  ONNXDET_API std::vector<KnownValue> apply(const OperatorDefinition& definition, const Signature& signature, int opset,
                                            std::span<const Attribute> attributes);
  ONNXDET_API bool hear_objection(int opset, NodeFacts* facts);
  ONNXDET_API bool inputs_are_beyond_checker() const;
  ONNXDET_API void meet_declaration(ValueId value, KnownValue& known, bool node_is_faulty);

  ONNXDET_API std::optional<BodyTypes> infer_body(GraphId body, std::span<const Type> given) override;
  ONNXDET_API Type body_input(std::size_t position, const Type* declared, const Type& given) const;
  ONNXDET_API void find_dead_branch(const InferenceContext& node);

  ONNXDET_API std::vector<KnownValue> call(std::size_t function, std::vector<KnownValue> arguments,
                                           std::optional<std::vector<Attribute>> attributes);
  ONNXDET_API void run_function(std::size_t function, std::vector<KnownValue> arguments,
                                const std::vector<Attribute>* attributes);

  ONNXDET_API void refuse_or_warn(ErrorCode code, const std::string& message) override;
  bool is_in_branch() const override { return frame_.around.in_branch; }
  ONNXDET_API void report(Severity severity, const Error& problem, std::string_view id = {}, bool of_node = true);
  ONNXDET_API void give_up(Pieces reason);

  const ModelData& model_;
  InferenceSettings settings_;
  TypePool types_;            ///< Starts as a copy of the model's,
  std::size_t shared_types_;  ///< so that this many ids mean the same in both.
  Table<ValueId, KnownValue> known_;
  Table<GraphId, std::vector<NodeId>> sorted_nodes_;
  Table<GraphId, GraphState> graphs_;
  FlatArray<FunctionState> functions_;
  std::optional<FunctionIndex> callees_;
  std::size_t indexed_operators_ = 0;
  Walker walker_;

  CallMemo memo_;
  HashSet<NodeId> visited_calls_;
  /// Once bodies hold results of their own, a call notes here what it overwrites, and puts it back afterwards.
  FlatArray<std::pair<ValueId, KnownValue>> overwritten_;
  bool bodies_hold_results_ = false;

  Frame frame_;
  FindingLog log_;
  VisitBudget budget_;
  std::uint64_t round_ = 0;    ///< Counts the calls from outside.
  std::uint64_t reports_ = 0;  ///< Repeated ones included.
  bool gave_up_ = false;       ///< The model is past a limit, so this round does nothing more.
  std::optional<Error> last_limit_;
  std::optional<Error> main_failure_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/driver.ipp"
#endif
