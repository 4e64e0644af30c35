// What a rewrite may rely on: inference, without what holds only for most runs.
//
// A runtime holds the inputs to their element types, ranks and fixed sizes, so those are trusted. Nothing else that a
// file declares is, except the element type of what an unknown operator returns. Where inference assumes something (a
// size in a Reshape's target is not 0, a float holds a size, a pooling window fits), its claim is withdrawn. Each size
// that is then unknown gets a symbol, so in a known shape two equal dimensions are always equal sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/infer/values.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/simplify/call_types.hpp"
#include "onnxdet/simplify/options.hpp"
#include "onnxdet/simplify/symbols.hpp"

namespace onnxdet::inline v1::detail {

/// How the shape that a file claims compares with the known one.
enum class ShapeClaim : std::uint8_t {
  Confirmed,
  Unproven,    ///< It has a number for a size that is not known to be fixed.
  Narrow,      ///< It has a number for a size that the caller chooses.
  Impossible,  ///< It has another rank, or another number.
};

class Knowledge final : private Reviewer {
 public:
  /// Infers the whole model. An initializer that is pinned by now is not a constant.
  ONNXDET_API Knowledge(ModelEditor& editor, const SimplifyOptions& options);

  // After an edit

  ONNXDET_API void infer(NodeId node);
  /// For a new initializer. For the input of a subgraph, it keeps no more than the declared element type.
  ONNXDET_API void reread(ValueId value);
  void reorder(GraphId graph, std::vector<NodeId> nodes) { inference_.reorder(graph, std::move(nodes)); }
  /// An error if the model was past a limit of inference, which leaves claims unchecked.
  ONNXDET_API void require_complete();

  // Each of these gives null or nothing for what is absent or not known.

  CheckedOperator checked(NodeId node) const {
    return index_of(node) < checked_.size() ? checked_[node] : CheckedOperator{};
  }
  ONNXDET_API InputFacts facts(ValueId value) const;
  const Type* type(ValueId value) const { return facts(value).type; }
  /// Of a dense tensor.
  ONNXDET_API std::optional<DataType> dtype(ValueId value) const;
  /// Of a dense tensor of known rank.
  ONNXDET_API const Shape* shape(ValueId value) const;
  ONNXDET_API std::optional<Tensor> constant(ValueId value) const;
  /// Of a small integer tensor. Any of them may be unknown.
  ONNXDET_API std::optional<Elements> elements(ValueId value) const;
  std::optional<std::vector<std::int64_t>> integers(ValueId value) const { return numbers_of(elements(value)); }

  /// Whether the size is at least 1 in every run that succeeds.
  bool is_positive(const Dim& size) const { return symbols_.is_positive(size); }
  bool assumes_nonempty() const { return symbols_.is_nonempty(); }
  /// Whether some node can tell -0 from +0 in the value. It may be so for any value that a rewrite has made.
  bool has_signed_zeros(ValueId value) const {
    return index_of(value) >= first_new_value_ || signed_zeros_.contains(value);
  }
  ONNXDET_API ShapeClaim judge_claim(ValueId value) const;
  /// Whether what is known inside the node's subgraphs holds in every step. A rule that stops early leaves the shapes
  /// of the first step there.
  bool has_settled(NodeId node) const { return has_settled(node, checked(node).definition != nullptr); }

 private:
  ONNXDET_API bool has_settled(NodeId node, bool is_understood) const;

  ONNXDET_API void review_input(ValueId value, bool is_stated, KnownValue& known,
                                const ReviewContext& context) override;
  ONNXDET_API void review_outputs(NodeId node, CheckedOperator checked, std::span<KnownValue> results,
                                  const ReviewContext& context) override;
  ONNXDET_API void review_sizes(NodeId node, CheckedOperator checked, std::vector<Dim>& sizes,
                                const ReviewContext& context);
  ONNXDET_API void review_broadcast(std::span<const Shape> operands, std::span<Dim> sizes);
  ONNXDET_API void review_reshape(NodeId node, std::vector<Dim>& sizes, bool always_runs);
  ONNXDET_API void review_concat(NodeId node, std::vector<Dim>& sizes) const;
  ONNXDET_API void conclude(ValueId value, KnownValue& known, const ReviewContext& context);

  ModelEditor& editor_;
  const ModelData& model_;
  bool trusts_symbols_;
  SizeSymbols symbols_;
  HashMap<std::string, Dim> input_symbols_;
  HashSet<std::string> input_sizes_;
  CallTypes call_types_;
  bool follows_real_calls_ = true;
  Table<NodeId, CheckedOperator> checked_;
  std::size_t value_count_;  ///< Of those that inference has met.
  ModelInference inference_;
  std::size_t first_new_value_ = value_count_;
  HashSet<ValueId> signed_zeros_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/knowledge.ipp"
#endif
