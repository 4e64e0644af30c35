// What inference knows of a model, for code that reads it through views.
#pragma once

#include <optional>
#include <string_view>

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/lower/target.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// What an `Inference` knows beside ONNX's own operators.
struct InferenceOptions {
  OperatorLibrary operators{};
  Target target{};  ///< Its own operators are known too.
};

/// Answers questions about the values and nodes of one model. It infers the model when it is first asked, so it is for
/// one thread at a time. A model that is past a limit of inference is an error then.
class Inference {
 public:
  ONNXDET_API explicit Inference(const Model& model, const InferenceOptions& options = {});

  /// The inferred type, or else the declared one. In a function it is what all the calls agree on, without their
  /// symbols.
  ONNXDET_API std::optional<Type> type(const ValueView& value);
  /// The data of a constant, or of a small tensor that shape code computes from fixed sizes.
  ONNXDET_API std::optional<Tensor> constant(const ValueView& value);
  /// The attribute as the node states it, or else the number or string that its operator has as a default.
  ONNXDET_API std::optional<Attribute> attribute(const NodeView& node, std::string_view name) const;

  // The rest is not part of the stable interface.

  /// Past a limit, it gives what the model declares.
  ONNXDET_API detail::InputFacts facts_of(detail::ValueId value);
  /// Null if its operator is not known.
  ONNXDET_API const detail::Signature* signature_of(const NodeView& node) const;
  ONNXDET_API bool is_faulty(detail::NodeId node);

 private:
  ONNXDET_API const detail::InferredModel& inferred();
  ONNXDET_API detail::InputFacts checked_facts_of(const ValueView& value);
  ONNXDET_API void require_own(const detail::ModelState& model) const;
  ONNXDET_API void note_call(detail::ValueId value, const Type& type);

  Model model_;
  OperatorLibrary operators_;
  std::optional<detail::InferredModel> inferred_;
  detail::HashSet<detail::NodeId> faulty_;
  /// Nothing where two calls differ in more than the shape.
  detail::HashMap<detail::ValueId, std::optional<Type>> in_calls_;
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/inference.ipp"
#endif
