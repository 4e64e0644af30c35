// Records calls of operators' newest versions in a builder, lowered to its opset.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/lower/emitter.hpp"

namespace onnxdet::inline v1::detail {

/// How a builder writes the calls of one operator.
struct OperatorPlan {
  const OperatorDefinition* definition;      ///< Null for an operator that is neither standard nor registered.
  const Signature* signature;                ///< What a call must fit; null likewise.
  const ResolvedOperator* direct = nullptr;  ///< Set if a call is written as it is,
  Lowering lowering = nullptr;               ///< and otherwise this.
  int opset = 0;

  const Traits& traits() const {
    static constexpr Traits usual;
    return definition != nullptr ? definition->traits : usual;
  }
};

class BuilderEmitter final : public Emitter {
 public:
  explicit BuilderEmitter(Recorder& recorder) : recorder_(recorder) {}

  /// Worked out once for each standard operator.
  ONNXDET_API OperatorPlan plan(const OperatorRef& op);
  /// For an operator of `library`, which it registers with the builder.
  ONNXDET_API OperatorPlan plan(const OperatorRef& op, const OperatorLibrary& library);
  /// Returns a value for each output. Optional ones are left out of the model if nothing uses them.
  ONNXDET_API std::vector<ValueId> lower(const OperatorPlan& plan, Call call);

  InputFacts facts_of(ValueId value) override { return recorder_.facts_of(value); }
  Producer producer(ValueId value) override { return producer_in(recorder_.model, value); }
  int opset(std::string_view domain) override { return recorder_.use_domain(domain); }
  const Type* type(ValueId value) override { return recorder_.model.type_of(value); }
  const Tensor* constant(ValueId value) override { return recorder_.facts_of(value).constant; }
  ONNXDET_API const Tensor* known(ValueId value) override;
  ValueId literal(const Tensor& tensor) override { return recorder_.add_literal(tensor); }
  std::vector<ValueId> emit(std::string_view name, std::span<const ValueId> inputs,
                            std::span<const Attribute> attributes, std::size_t output_count) override {
    return record(recorder_.resolve(name), inputs, attributes, output_count);
  }
  ONNXDET_API Subgraph subgraph(std::span<const Type* const> input_types, const Body& body) override;
  std::vector<ValueId> outputs_of(const Subgraph& graph) override {
    return recorder_.owns(graph) ? recorder_.model.graphs[graph.id].outputs : std::vector<ValueId>();
  }

  /// Null if onnxruntime computes the recorded node rightly, or if the builder has a target.
  ONNXDET_API const KnownBug* silent_bug_of(const ResolvedOperator& op, NodeId node);
  /// Records the bug's workaround. The faulty node is left out of the model, because nothing reads it.
  ONNXDET_API std::vector<ValueId> avoid(const KnownBug& bug, const ResolvedOperator& op, NodeId node);

 private:
  ONNXDET_API OperatorPlan plan_as_written(const OperatorRef& op);
  ONNXDET_API std::vector<ValueId> record(const ResolvedOperator& op, std::span<const ValueId> inputs,
                                          std::span<const Attribute> attributes, std::size_t output_count);
  /// For a node that the target does not take. If there is no workaround, the error says why it does not.
  ONNXDET_API std::vector<ValueId> work_around(const ResolvedOperator& op, Call call);
  ONNXDET_API void sharpen_results(std::span<const ValueId> results, std::span<const OutputFacts> meant,
                                   std::size_t first_new_value);

  Recorder& recorder_;
  int open_workarounds_ = 0;
  std::vector<InputFacts> judged_inputs_;  ///< These two are kept for their memory.
  std::vector<OutputFacts> judged_outputs_;
  HashMap<std::string_view, OperatorPlan> standard_plans_;
  HashMap<ValueId, std::unique_ptr<const Tensor>> known_tensors_;  ///< Null where the elements are not all known.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/calls/builder_emitter.ipp"
#endif
