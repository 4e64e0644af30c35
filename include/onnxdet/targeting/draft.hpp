// Searches for nodes that a runtime takes, in place of one that it does not.
//
// Each workaround is tried on a draft, which only notes and infers the nodes that it is given. Where one of those is
// not taken either, the search goes on in a draft of the draft. The way with the fewest nodes wins, and only its nodes
// reach the real emitter.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/lower/rewrite.hpp"

namespace onnxdet::inline v1::detail {

class Runtime;
struct Obstacle;
struct Reader;

class Draft final : public Emitter {
 public:
  /// As `TargetRules::work_around`.
  ONNXDET_API static std::optional<std::vector<ValueId>> work_around(const Runtime& runtime, Emitter& emitter,
                                                                     const Call& call, bool is_unfit);

  Draft(const Runtime& runtime, Emitter& base, std::size_t first_id)
      : runtime_(runtime), base_(base), first_id_(first_id) {}

  ONNXDET_API InputFacts facts_of(ValueId value) override;
  ONNXDET_API Producer producer(ValueId value) override;
  bool is_output(ValueId value) override { return !is_own(value) && base_.is_output(value); }
  int opset(std::string_view domain) override { return base_.opset(domain); }
  ONNXDET_API const Type* type(ValueId value) override;
  ONNXDET_API const Tensor* constant(ValueId value) override;
  const Tensor* known(ValueId value) override { return is_own(value) ? constant(value) : base_.known(value); }
  ONNXDET_API ValueId literal(const Tensor& tensor) override;
  ONNXDET_API std::vector<ValueId> emit(std::string_view name, std::span<const ValueId> inputs,
                                        std::span<const Attribute> attributes, std::size_t output_count) override;
  Subgraph subgraph(std::span<const Type* const> /*input_types*/, const Body& /*body*/) override {
    fail(ErrorCode::UnsupportedByTarget, {"a workaround cannot make a subgraph"});
  }

 private:
  struct DraftNode {
    Call call;
    std::vector<ValueId> outputs;
  };

  /// A way for one operator. While it is being tried, it is not tried again further in.
  struct Attempt {
    std::string_view name;
    Adapter way;  ///< Null for widening.

    friend bool operator==(const Attempt&, const Attempt&) = default;
  };

  bool is_own(ValueId value) const { return value != ValueId::none && index_of(value) >= first_id_; }
  ONNXDET_API ValueId add_value(OutputFacts facts);
  ONNXDET_API const Signature& signature_of(const Call& call);
  ONNXDET_API std::optional<Obstacle> find_obstacle(const Call& call, std::span<OutputFacts> outputs,
                                                    const std::function<bool(const Reader&)>& readers = {});
  /// These two return null if they find no nodes that the runtime takes.
  ONNXDET_API std::unique_ptr<Draft> best_way(const Call& call, std::span<const OutputFacts> outputs,
                                              const Obstacle& obstacle);
  ONNXDET_API std::unique_ptr<Draft> attempt(const Attempt& what, const Call& call,
                                             std::span<const OutputFacts> outputs,
                                             const std::function<void(Rewrite&)>& write);
  ONNXDET_API std::vector<ValueId> copy_to(Emitter& emitter) const;

  const Runtime& runtime_;
  Emitter& base_;
  std::size_t first_id_;            ///< Values from this one on are the draft's own.
  std::deque<OutputFacts> values_;  ///< Only a literal has a `constant`.
  std::vector<DraftNode> nodes_;
  std::vector<ValueId> results_;
  std::vector<Attempt> attempts_;  ///< Those that led to this draft.
  bool is_stuck_ = false;          ///< It holds a node that the runtime does not take.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/targeting/draft.ipp"
#endif
