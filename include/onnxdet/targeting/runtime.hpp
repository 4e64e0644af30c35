// What all targets have in common.
//
// A runtime says which kernels it has, and which nodes it gets wrong in spite of a kernel. From those two answers this
// folder does the rest: runtime.ipp judges a node and words the refusal, draft.hpp searches for other nodes that mean
// the same, and check.ipp and convert.ipp apply both to a whole model.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/target.hpp"
#include "onnxdet/transform/survey.hpp"

namespace onnxdet::inline v1::detail {

/// What decides whether there is a kernel. A type that is not known rules nothing out.
struct KernelQuery {
  std::string_view domain;
  std::string_view name;
  int opset;
  const Signature* signature = nullptr;
  std::span<const InputFacts> inputs{};
  std::span<const OutputFacts> outputs{};
};

class Runtime : public TargetRules {
 public:
  ONNXDET_API std::optional<Obstacle> find_obstacle(const Candidate& node, const ReaderTest& readers) const override;
  ONNXDET_API Error explain(const Candidate& node, const Obstacle& obstacle) const override;
  /// Those at which the operator has a kernel for the node's types, ascending.
  ONNXDET_API std::vector<int> opsets_with_kernel(const Candidate& node) const;

  bool takes(const Candidate& node) const override { return !find_obstacle(node, {}); }
  ONNXDET_API std::optional<Error> refusal(const Candidate& node) const override;
  ONNXDET_API std::optional<std::vector<ValueId>> work_around(Emitter& emitter, const Call& call,
                                                              bool is_unfit) const override;
  ONNXDET_API std::vector<Finding> check(const Model& model, const OperatorLibrary& more) const override;
  ONNXDET_API ConvertResult convert(const Model& model, const ConvertOptions& options) const override;

  /// It imports its own domains for a model that forgets to.
  bool adds_imports = false;
  /// It passes over a declared shape that contradicts the inferred one.
  bool passes_false_shapes = false;

  /// Under these settings a node of the editor's model that the runtime does not take is an error.
  ONNXDET_API InferenceSettings judging(ModelEditor& editor, const OperatorLibrary& more,
                                        ObstacleListener listener = {}) const;

  virtual bool has_kernel(const KernelQuery& query) const = 0;
  /// The operators of a domain that have any kernel.
  virtual std::vector<std::string_view> operators_of(std::string_view domain) const = 0;
  virtual bool has_operator(std::string_view domain, std::string_view operator_name) const = 0;
  virtual std::optional<Obstacle> find_bug(const JudgedNode& node) const = 0;
  /// The other releases that have the kernel, as a phrase. Empty if there are none.
  virtual std::string releases_with_kernel(const KernelQuery& /*query*/) const { return {}; }
};

/// "a, b and c"
ONNXDET_API std::string listed(std::span<const std::string> items);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/targeting/check.ipp"
#include "onnxdet/targeting/convert.ipp"
#include "onnxdet/targeting/runtime.ipp"
#endif
