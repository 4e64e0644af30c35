// Checks the invariants of `ModelData`, which docs/architecture.md lists.
//
// With ONNXDET_VERIFY every model is checked when it is made, and every table checks its indexes. A broken invariant is
// a bug of the library, whatever the input was, so it ends the program.
#pragma once

#include <optional>
#include <string>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Describes the first invariant that the model breaks, if any.
ONNXDET_API std::optional<std::string> find_broken_invariant(const ModelData& model);

inline void verify([[maybe_unused]] const ModelData& model) {
#ifdef ONNXDET_VERIFY
  if (const std::optional<std::string> broken = find_broken_invariant(model)) abort_for_bug(broken->c_str());
#endif
}

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/verify.ipp"
#endif
