// Moves a whole model to another opset, on the adapters that lower the typed operators.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/lower/target.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The opset or the runtime to which `convert` moves a model.
struct ConvertOptions {
  /// With a target it may stay 0, and is then lowered only as far as that needs.
  int opset = 0;
  /// The standard domain whose version `opset` is.
  std::string domain{};
  /// Rules for the types that depend on other operators than ONNX's own.
  OperatorLibrary operators{};
  /// The result passes `check` for this runtime: the nodes that it does not take are replaced, or else refused.
  Target target{};
  /// Your word that no tensor is ever empty. A Reshape can then do without `allowzero`, which needs opset 14.
  bool assume_nonempty = false;
};

/// The converted model, with remarks on it.
struct ConvertResult {
  Model model;
  std::vector<std::string> notes;  ///< What a user of the result should know, a sentence each.
};

/// The same model at another version of a standard domain, up or down, subgraphs and functions included. Values and
/// nodes keep their names. A node that has no equivalent there is an error that names it. The source may be at any
/// opset from 1 on, and gets a `repair` first.
ONNXDET_API ConvertResult convert(const Model& model, const ConvertOptions& options);

/// The model of `convert`.
ONNXDET_API Model convert_opset(const Model& model, int opset, std::string_view domain = "",
                                const OperatorLibrary& operators = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/convert.ipp"
#endif
