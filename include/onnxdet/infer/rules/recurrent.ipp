// RNN, GRU and LSTM, which differ only in how many gates and activations a direction has.
/// Exporters write these names in either case, and onnxruntime takes both.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace recurrent {

inline void check_activation(std::string_view name) {
  std::string lower;
  for (const char letter : name)
    lower += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  for (const char* known : {"relu", "tanh", "sigmoid", "affine", "leakyrelu", "thresholdedrelu", "scaledtanh",
                            "hardsigmoid", "elu", "softsign", "softplus"}) {
    if (lower == known) return;
  }
  fail(ErrorCode::InvalidAttribute, {"attribute 'activations' holds ", quote(name), ", which is not an activation"});
}

inline void check_activations(const InferenceContext& node, std::size_t needed) {
  const std::size_t given = list_length(node, "activations");
  if (given == 0) return;
  // RNN's own default lists two, whatever the direction.
  if (given != needed && !(needed == 1 && given == 2)) {
    fail(ErrorCode::InvalidAttribute,
         {"attribute 'activations' must have length ", needed, ", but has length ", given});
  }
  for (const std::string& name : node.attribute("activations")->as_strings()) check_activation(name);
}

inline void layer(InferenceContext& node, int gates, std::size_t activations) {
  const bool both_ways = enum_attribute(node, "direction", {"forward", "reverse", "bidirectional"}) == "bidirectional";
  const std::size_t directions = both_ways ? 2 : 1;
  const bool batch_first = bounded_attribute(node, "layout", 0, 1) == 1;
  check_activations(node, activations * directions);

  const Shape input = require_rank(node, 0, 3);
  const Dim hidden = node.attribute("hidden_size") != nullptr ? Dim(bounded_attribute(node, "hidden_size", 1))
                                                              : require_rank(node, 2, 3)[2];
  expect_shape(node, 1, {directions, gates * hidden, input[2]});
  expect_shape(node, 2, {directions, gates * hidden, hidden});
  expect_shape(node, 3, {directions, 2 * gates * hidden});
  expect_shape(node, 7, {directions, 3 * hidden});
  const Dim batch = expect_shape(node, 4, {input[batch_first ? 0 : 1]})[0];
  Shape state = batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  state = expect_shape(node, 6, expect_shape(node, 5, state));

  node.set_shape(0, batch_first ? Shape{state[0], input[1], directions, state[2]}
                                : Shape{input[0], directions, state[1], state[2]});
  node.set_shape(1, state);
  node.set_shape(2, state);
}

inline void rnn(InferenceContext& node) { layer(node, 1, 1); }
inline void gru(InferenceContext& node) { layer(node, 3, 2); }
inline void lstm(InferenceContext& node) { layer(node, 4, 3); }

}  // namespace recurrent

ONNXDET_API RuleTable recurrent_rules() {
  static constexpr RuleEntry rules[] = {
      {"GRU", recurrent::gru},
      {"LSTM", recurrent::lstm},
      {"RNN", recurrent::rnn},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
