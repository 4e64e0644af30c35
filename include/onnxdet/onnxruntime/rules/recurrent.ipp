// The two variants of LSTM. Their first eight inputs and their outputs are those of ONNX's, but for the weights.
#pragma once

#include <cstddef>

#include "onnxdet/onnxruntime/rules/checks.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace contrib_recurrent {

struct Cell {
  Dim directions;
  Dim batch;
  Dim features;
  Dim hidden;
};

/// Checks all that does not depend on the layout of the weights, and sets the outputs.
inline Cell lstm(InferenceContext& node) {
  const bool both_ways = enum_attribute(node, "direction", {"forward", "reverse", "bidirectional"}) == "bidirectional";
  const Dim directions = both_ways ? 2 : 1;
  const Dim hidden = bounded_attribute(node, "hidden_size", 1);
  const Shape input = require_rank(node, 0, 3);
  expect_shape(node, 3, {directions, 8 * hidden});
  expect_shape(node, 4, {input[1]});
  expect_shape(node, 7, {directions, 3 * hidden});
  const Shape state = expect_shape(node, 6, expect_shape(node, 5, {directions, input[1], hidden}));
  node.set_shape(0, {input[0], directions, state[1], hidden});
  node.set_shape(1, state);
  node.set_shape(2, state);
  return {directions, state[1], input[2], hidden};
}

inline void quantized(InferenceContext& node) {
  const Cell cell = lstm(node);
  const Dim gates = 4 * cell.hidden;
  expect_shape(node, 1, {cell.directions, cell.features, gates});
  expect_shape(node, 2, {cell.directions, cell.hidden, gates});
  for (const std::size_t input : {8U, 9U, 10U, 11U}) {
    expect_any_shape(node, input, {{cell.directions}, {cell.directions, gates}});
  }
}

/// What it gathers from its memory joins the next step's input, through the layer at input 13 if there is one.
inline void attending(InferenceContext& node) {
  const Dim any = Dim::unknown();
  const Cell cell = lstm(node);
  const Dim remembered = expect_shape(node, 11, {cell.batch, any, any})[2];
  const Dim depth = expect_shape(node, 9, {cell.directions, remembered, any})[2];
  expect_shape(node, 8, {cell.directions, cell.hidden, depth});
  expect_shape(node, 10, {cell.directions, depth});
  expect_shape(node, 12, {cell.batch});
  const Dim gathered =
      node.has_input(13) ? expect_shape(node, 13, {cell.directions, remembered + cell.hidden, any})[2] : remembered;
  expect_shape(node, 1, {cell.directions, 4 * cell.hidden, cell.features + gathered});
  expect_shape(node, 2, {cell.directions, 4 * cell.hidden, cell.hidden});
}

inline constexpr RuleEntry rules[] = {
    {"AttnLSTM", attending},
    {"DynamicQuantizeLSTM", quantized},
};

}  // namespace contrib_recurrent

ONNXDET_API RuleTable contrib_recurrent_rules() { return contrib_recurrent::rules; }

}  // namespace onnxdet::inline v1::detail
