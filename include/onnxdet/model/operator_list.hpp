// Lists operators and their signatures at run time, for converters that are driven by tables.
#pragma once

#include <string>
#include <vector>

#include "onnxdet/lower/target.hpp"

namespace onnxdet::inline v1 {

/// Which operators `list_operators` gives.
struct OperatorListOptions {
  std::string domain{};
  int opset = 0;                ///< The version of that domain; by default the newest.
  OperatorLibrary operators{};  ///< Others than ONNX's own. They come first, at the versions that they have.
  Target target{};              ///< Its own operators are listed too.
};

/// The operators of one domain, each in the version that is in force, sorted by name.
ONNXDET_API std::vector<OperatorSignature> list_operators(const OperatorListOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/model/operator_list.ipp"
#endif
