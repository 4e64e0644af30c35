// Losses, optimizers and Gradient.
/// Scores are `[batch, classes, ...]`, and labels the same without the classes.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace training {

inline void loss(InferenceContext& node) {
  const bool reduced = enum_attribute(node, "reduction", {"none", "sum", "mean"}) != "none";
  Shape labels = Shape::unranked();
  Dim classes = Dim::unknown();
  if (expect_rank_in(node, 0, 2)) {
    std::vector<Dim> dims = node.shape(0).dims();
    classes = dims[1];
    dims.erase(dims.begin() + 1);
    labels = std::move(dims);
  }
  labels = expect_shape(node, 1, labels);
  const Dim weights = require_rank(node, 2, 1)[0];
  if (weights.is_static() && classes.is_static() && weights != classes) {
    // Only a label that has no weight stops onnxruntime.
    node.refuse_or_warn(ErrorCode::ShapeMismatch,
                        {node.input_name(2), " has ", weights, " weights for ", classes, " classes"});
  }
  node.set_shape(0, reduced ? Shape{} : labels);
  node.set_shape(1, node.shape(0));
}

/// After the rate and the step count come all the tensors, all their gradients, and then each kind of state. The
/// outputs are the same without the gradients.
inline void optimize(InferenceContext& node, std::size_t states) {
  require_scalar(node, 0, ScalarForm::AlsoOneElement);
  require_scalar(node, 1, ScalarForm::AlsoOneElement);
  const std::size_t tensors = (node.input_count() - 2) / (2 + states);
  if (node.input_count() != 2 + tensors * (2 + states) || node.output_count() != tensors * (1 + states)) {
    fail(ErrorCode::WrongArity, {"n tensors take 2 + ", 2 + states, "n inputs and ", 1 + states,
                                 "n outputs, but there are ", node.input_count(), " and ", node.output_count()});
  }
  for (std::size_t index = 0; index < tensors; ++index) {
    const Type& tensor = node.type(2 + index);
    if (tensor.shape().is_ranked()) require_broadcast_to(node, 2 + tensors + index, tensor.shape());
    node.set_type(index, tensor);
    for (std::size_t state = 1; state <= states; ++state) {
      const std::size_t input = 2 + (1 + state) * tensors + index;
      node.set_type(state * tensors + index, {node.dtype(input), broadcast(node.shape(input), tensor.shape())});
    }
  }
}

inline void adagrad(InferenceContext& node) { optimize(node, 1); }
inline void adam(InferenceContext& node) { optimize(node, 2); }

inline void momentum(InferenceContext& node) {
  enum_attribute(node, "mode", {"standard", "nesterov"});
  optimize(node, 1);
}

inline void gradient(InferenceContext& node) {
  const std::size_t varied = list_length(node, "xs");
  const std::size_t named = varied + list_length(node, "zs");
  if (node.input_count() != named || node.output_count() > varied) {
    fail(ErrorCode::WrongArity, {"attributes 'xs' and 'zs' call for ", named, " inputs and at most ", varied,
                                 " outputs, but there are ", node.input_count(), " and ", node.output_count()});
  }
  for (std::size_t output = 0; output < node.output_count(); ++output) {
    if (node.has_output(output)) node.set_type(output, node.type(output));
  }
}

/// After the rate and the step, each weight comes with its gradient and its states, and all but the gradient go out.
template <std::int64_t states>
std::int64_t count_updates(const NodeOutline& node) {
  const std::int64_t weights = (static_cast<std::int64_t>(node.inputs.size()) - 2) / (2 + states);
  return (weights > 0 ? weights : 1) * (1 + states);
}

inline std::int64_t count_gradients(const NodeOutline& node) {
  const Attribute* varied = node.attribute("xs");
  return varied != nullptr ? static_cast<std::int64_t>(varied->as_strings().size()) : 1;
}

}  // namespace training

ONNXDET_API RuleTable training_rules() {
  static constexpr RuleEntry rules[] = {
      {"Adagrad", training::adagrad, {.output_count = training::count_updates<1>}},
      {"Adam", training::adam, {.output_count = training::count_updates<2>}},
      {"Gradient", training::gradient, {.output_count = training::count_gradients}},
      {"Momentum", training::momentum, {.output_count = training::count_updates<1>}},
      {"NegativeLogLikelihoodLoss", training::loss},
      {"SoftmaxCrossEntropyLoss", training::loss},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
