// A target from a list of its operators.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/lower/target.hpp"

namespace onnxdet::inline v1 {

/// Some operators that a runtime has.
struct TargetKernels {
  /// Separated by spaces. One that is not ONNX's has its domain in front: "Conv Relu com.acme.Swirl".
  std::string operators;
  /// Of their data: each input and output that may be a float or something else, or else the first input. Empty for
  /// all.
  std::vector<DataType> types{};
  /// What the runtime cannot do with a node all the same, to follow its name: "has no groups". Empty if nothing.
  std::function<std::string(const InferenceContext& node)> limit{};
};

/// What a runtime has, for `make_target`.
struct TargetDescription {
  std::string name;
  /// The highest of the default domain.
  int opset = 21;
  /// Constant and Identity need not be listed. An operator may be listed several times, and then any entry will do.
  std::vector<TargetKernels> kernels{};
  /// The highest versions of other domains. One that is not here has no limit.
  std::vector<OpsetImport> domains{};
  /// The highest. Without it there is no limit.
  std::optional<std::int64_t> ir_version{};
  /// The definitions of its own operators.
  OperatorLibrary operators{};
};

/// The target of a description. An operator that is neither ONNX's nor among the description's own is an error.
ONNXDET_API Target make_target(const TargetDescription& description);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/targeting/description.ipp"
#endif
