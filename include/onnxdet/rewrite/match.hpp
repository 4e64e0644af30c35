// What a rule sees of a node, and how it replaces it.
//
// A rule reads the model through views and writes with `op::` functions, as an edit does. All the matches of one round
// share one editor, so every view shows the model as it was when the round began.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/edit/editor.hpp"
#include "onnxdet/edit/edits.hpp"
#include "onnxdet/rewrite/constants.hpp"

namespace onnxdet::inline v1 {

namespace detail {

/// What the matches of one round share.
struct Round {
  Round(const Model& source, const EditorOptions& options)
      : editor(source, options),
        inference(editor.edits().types.inference),
        constants(inference),
        functions(source.functions()) {}

  Editor editor;
  Inference& inference;
  Constants constants;
  std::vector<FunctionView> functions;
};

}  // namespace detail

/// A node that is offered to a rule. The rule calls `replace`, or else the node stays.
class Match {
  using Location = SourceLocation;

 public:
  /// Not part of the stable interface.
  Match(detail::Round& round, const NodeView& node) : round_(round), node_(node) {}

  const NodeView& node() const { return node_; }

  // Reading. Each takes any value or node of the model.

  /// The inferred type. In a function it is what all the calls agree on.
  ONNXDET_API std::optional<Type> type(const ValueView& value);
  /// The data of a weight, or of a value that exact operators compute from weights and fixed sizes: those that
  /// `simplify` folds.
  ONNXDET_API std::optional<Tensor> constant(const ValueView& value);
  /// The attribute as the node states it, or else the number or string that its operator has as a default.
  ONNXDET_API std::optional<Attribute> attribute(const NodeView& node, std::string_view name) const;

  // Writing

  /// A value of the model as an operand for `op::` functions.
  ONNXDET_API Value operator[](const ValueView& value);
  /// The builder of the new nodes, for weights and calls that have no value among their operands.
  ONNXDET_API GraphBuilder& builder();
  /// These take the place of the node's first outputs, and must have their types. What only the old ones needed goes.
  ONNXDET_API void replace(const Values& outputs, Location location = Location::current());
  /// The same for the first output, by a value that the model has.
  ONNXDET_API void replace(const ValueView& value, Location location = Location::current());
  /// Says why the rule does not apply. The result of `rewrite` lists the reasons.
  void decline(std::string reason) { reason_ = std::move(reason); }

  // The rest is not part of the stable interface.

  Inference& inference() const { return round_.inference; }
  bool is_replaced() const { return replaced_count_ > 0; }
  const std::string& reason() const { return reason_; }
  /// The values of the model that the node, or else its replacement, may read.
  ONNXDET_API std::vector<ValueView> needs() const;

 private:
  ONNXDET_API void require_same_type(std::size_t output, const std::optional<Type>& replacement);

  detail::Round& round_;
  NodeView node_;
  std::vector<ValueView> operands_;
  std::size_t replaced_count_ = 0;
  std::string reason_;
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/rewrite/match.ipp"
#endif
