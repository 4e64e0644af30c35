// A value whose elements inference knows, as a tensor.
#pragma once

#include <optional>

#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1::detail {

/// The value's constant, or else a tensor of its followed elements if each is known exactly. A zero has no sign.
ONNXDET_API std::optional<Tensor> known_tensor(const InputFacts& value);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/known_tensor.ipp"
#endif
