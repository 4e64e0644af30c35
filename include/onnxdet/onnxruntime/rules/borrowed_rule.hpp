// Lends a rule of ONNX's to an operator that is a standard one in disguise: fused, quantized, or in another layout.
#pragma once

#include <cstddef>
#include <list>
#include <string_view>
#include <vector>

#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1::detail {

/// A node of a standard operator that has the first `input_count` inputs of `node`, and its attributes. No type is
/// checked, and the standard rule passes over the attributes that it does not know.
class BorrowedRule {
 public:
  ONNXDET_API BorrowedRule(const InferenceContext& node, std::string_view name, int opset, std::size_t input_count);

  ONNXDET_API void reshape_input(std::size_t input, const Shape& shape);
  /// `constant` must outlive this object.
  ONNXDET_API void append_input(const Tensor& constant);
  ONNXDET_API void add_attribute(Attribute attribute);

  /// Runs the standard rule, and returns the shape of one of its outputs.
  ONNXDET_API Shape output_shape(std::size_t output = 0) const;

 private:
  NodeFacts& original_;
  const Signature& signature_;
  std::vector<InputFacts> inputs_;
  std::vector<Attribute> attributes_;
  std::list<Type> new_types_;  ///< A list, because `inputs_` points into it.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/onnxruntime/rules/borrowed_rule.ipp"
#endif
