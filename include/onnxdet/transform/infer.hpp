// Types for every value of an existing model, and a list of its errors.
#pragma once

#include <concepts>
#include <vector>

#include "onnxdet/infer/finding.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/lower/target.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// How far inference trusts the types that a model declares.
struct InferOptions {
  /// Starts from the inputs alone: a declared type only fills in what cannot be inferred, and a wrong one is replaced.
  bool fresh = false;
};

/// The inferred model, and its errors.
struct AnalyzeResult {
  Model model;  ///< With the same names, its nodes sorted, and every type that could be inferred.
  std::vector<Finding> findings;
};

/// Infers and checks in one go. An error of the model is a finding, not an exception.
ONNXDET_API AnalyzeResult analyze(const Model& model, const OperatorLibrary& operators = {},
                                  const InferOptions& options = {});

/// The model of `analyze`, after the `repair` of imports and names. The first finding that is an error is thrown.
ONNXDET_API Model infer(const Model& model, const OperatorLibrary& operators = {}, const InferOptions& options = {});

/// The findings of `analyze`, what is wrong only with how a loaded file stores its tensors, and a warning for each
/// node that onnxruntime is known to compute wrongly.
ONNXDET_API std::vector<Finding> check(const Model& model, const OperatorLibrary& operators = {});

namespace detail {
ONNXDET_API std::vector<Finding> check_plain_onnx(const Model& model, const OperatorLibrary& operators);
}  // namespace detail

/// The same for one runtime: a finding is an error if that would not load the model, would fail on it or is known to
/// compute it wrongly. The runtime is taken to have kernels for `operators`.
template <std::same_as<Target> T>  // A template, so that `check(model, {})` has one meaning.
std::vector<Finding> check(const Model& model, const T& target, const OperatorLibrary& operators = {}) {
  if (target) return target.rules().check(model, operators);
  return target.is_default() ? check(model, operators) : detail::check_plain_onnx(model, operators);
}

namespace detail {

class ModelEditor;
struct InferenceSettings;
struct InferredModel;

ONNXDET_API std::vector<Finding> analyze_in_place(ModelEditor& editor, const InferenceSettings& settings);
ONNXDET_API void throw_first_error(std::span<const Finding> findings);

/// Sorts the main graph and its subgraphs, and declares every type that was inferred in them.
ONNXDET_API void declare_inferred(ModelEditor& editor, const InferredModel& inferred);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/infer.ipp"
#endif
