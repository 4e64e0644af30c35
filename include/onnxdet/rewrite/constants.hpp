// Computes a value from the weights that it comes of, with the exact operators of `simplify`.
#pragma once

#include <cstddef>
#include <optional>

#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1::detail {

/// For the values of one model. It remembers its answers.
class Constants {
 public:
  explicit Constants(Inference& inference) : inference_(inference) {}

  /// Nothing unless the value is known when the model is written.
  ONNXDET_API std::optional<Tensor> of(const ValueView& value);

 private:
  struct Known {
    std::optional<Tensor> tensor{};
    std::size_t lazy_steps = 0;
  };

  /// The node's inputs have their answers.
  ONNXDET_API void evaluate(const NodeView& node);

  Inference& inference_;
  HashMap<ValueId, Known> known_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/rewrite/constants.ipp"
#endif
