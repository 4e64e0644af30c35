// Compares the inputs and outputs of two models, and lines them up for the comparison of their nodes.
#pragma once

#include <vector>

#include "onnxdet/compare/difference.hpp"
#include "onnxdet/compare/structure.hpp"

namespace onnxdet::inline v1::detail {

struct InterfaceChanges {
  std::vector<Difference> differences;
  std::vector<ValueId> changed;  ///< In the second model.
};

/// Pairs inputs and outputs by name, and what is left by position. Both structures then have a pair in one slot, and
/// leave out the outputs and defaults that have no partner, so that a change of the interface is reported only once.
ONNXDET_API InterfaceChanges align_interfaces(Structure& first, Structure& second);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/interfaces.ipp"
#endif
