// Generating text: the searches that run a whole decoder, and the steps around them.
//
// A search's outputs get element types alone. Its subgraphs are inferred from the inputs that they declare.
#pragma once

#include <cstddef>

#include "onnxdet/onnxruntime/rules/checks.hpp"
#include "onnxdet/onnxruntime/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace contrib_generation {

/// Tokens first, then scores of the type of the penalties, which are float if there are none.
inline void search(InferenceContext& node) {
  DataType scores = DataType::Float;
  for (std::size_t input = 1; input < node.input_count(); ++input) {
    if (node.has_input(input) && is_floating(node.dtype(input))) scores = node.dtype(input);
  }
  node.set_type(0, {DataType::Int32, Shape::unranked()});
  for (const std::size_t output : {1U, 2U, 4U}) node.set_type(output, {scores, Shape::unranked()});
  node.set_type(3, {DataType::Float, Shape::unranked()});
}

inline void bifurcation_detector(InferenceContext& node) {
  bounded_attribute(node, "max_ngram_size", bounded_attribute(node, "min_ngram_size", 1));
  node.set_shape(0, node.has_input(3) ? Shape::of_rank(1) : node.shape(1));
  node.set_shape(1, node.shape(2));
}

inline void block_repeats(InferenceContext& node) {
  bounded_attribute(node, "ngram_size", 1);
  node.set_shape(0, expect_shape(node, 1, {require_rank(node, 0, 2)[0], Dim::unknown()}));
}

inline void time_warping(InferenceContext& node) {
  const Dim any = Dim::unknown();
  expect_any_shape(node, 0, {{any, any}, {1, any, any}});
  node.set_shape(0, {2, any});
}

/// It holds a compiled model, which may do anything.
inline constexpr Traits opaque{.random = true, .ignores_other_attributes = true};
/// The limits of a search are vectors of one element.
inline constexpr Traits greedy{.list_inputs = {1, 2, 3}};
inline constexpr Traits beams{.list_inputs = {1, 2, 3, 4, 5, 6}};

inline constexpr RuleEntry rules[] = {
    {"BeamSearch", search, beams},
    {"BifurcationDetector", bifurcation_detector},
    {"DynamicTimeWarping", time_warping},
    {"EPContext", nullptr, opaque},
    {"GreedySearch", search, greedy},
    {"NGramRepeatBlock", block_repeats},
    {"Sampling", search, {.random = true, .list_inputs = greedy.list_inputs}},
    {"Snpe", nullptr, opaque},
    {"WhisperBeamSearch", search, beams},
};

}  // namespace contrib_generation

ONNXDET_API RuleTable contrib_generation_rules() { return contrib_generation::rules; }

}  // namespace onnxdet::inline v1::detail
