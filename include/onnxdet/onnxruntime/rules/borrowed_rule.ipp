#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/onnxruntime/rules/borrowed_rule.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API BorrowedRule::BorrowedRule(const InferenceContext& node, std::string_view name, int opset,
                                       std::size_t input_count)
    : original_(node.facts()),
      signature_(*find_standard(name)->signature_at(opset)),
      inputs_(original_.inputs.begin(), original_.inputs.end()),
      attributes_(original_.attributes.begin(), original_.attributes.end()) {
  inputs_.resize(std::min(input_count, inputs_.size()));
}

ONNXDET_API void BorrowedRule::reshape_input(std::size_t input, const Shape& shape) {
  inputs_[input].type = &new_types_.emplace_back(inputs_[input].type->dtype(), shape);
}

ONNXDET_API void BorrowedRule::append_input(const Tensor& constant) {
  inputs_.push_back({&constant.type(), &constant});
}

ONNXDET_API void BorrowedRule::add_attribute(Attribute attribute) { attributes_.push_back(std::move(attribute)); }

ONNXDET_API Shape BorrowedRule::output_shape(std::size_t output) const {
  std::vector<OutputFacts> outputs(output + 1);
  NodeFacts facts{signature_, inputs_, attributes_, outputs, original_.host, signature_.since};
  InferenceContext borrowed(facts);
  const OperatorDefinition& standard = *find_standard(signature_.name);
  standard.rule(borrowed);
  original_.borrows_assumption |= standard.traits.assumes != Assumption::Nothing;
  original_.read_data |= facts.read_data;
  return outputs[output].type->shape();
}

}  // namespace onnxdet::inline v1::detail
