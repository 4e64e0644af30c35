#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/calls/call_outputs.hpp"

namespace onnxdet::inline v1::detail {
namespace call_outputs {

inline std::int64_t split_count(const ModelData& model, const Call& call) {
  if (const Attribute* count = find_attribute(call.attributes, "num_outputs")) return count->as_int();
  const Type* sizes = call.inputs.size() > 1 ? model.type_of(call.inputs[1]) : nullptr;
  if (sizes == nullptr) fail(ErrorCode::InvalidAttribute, {"expected either split or num_outputs"});
  const Shape& shape = sizes->shape();
  if (!shape.is_static() || shape.rank() != 1) {
    fail(ErrorCode::ShapeMismatch, {"split must be a list whose length is known, but it is ", *sizes});
  }
  return shape[0].size();
}

inline std::int64_t count(const ModelData& model, const Signature& signature, const Call& call) {
  const auto length = [](const auto& list) { return static_cast<std::int64_t>(list.size()); };
  const std::string_view name =
      signature.domain.starts_with("ai.onnx") || signature.domain.empty() ? signature.name : "";
  if (name == "Split") return split_count(model, call);
  if (name == "BatchNormalization") {
    const Attribute* training = find_attribute(call.attributes, "training_mode");
    return training != nullptr && training->as_int() != 0 ? 3 : 1;
  }
  // After the rate and the step, each weight comes with its gradient and its state, and all but the gradient go out.
  if (name == "Adagrad" || name == "Momentum") return std::max<std::int64_t>((length(call.inputs) - 2) / 3, 1) * 2;
  if (name == "Adam") return std::max<std::int64_t>((length(call.inputs) - 2) / 4, 1) * 3;
  if (const Attribute* xs = find_attribute(call.attributes, "xs"); xs != nullptr && name == "Gradient") {
    return length(xs->as_strings());
  }
  if (name == "If" || name == "Loop" || name == "Scan" || name == "SequenceMap") {
    const Attribute* body = find_attribute(call.attributes, name == "If" ? "then_branch" : "body");
    // A subgraph of another builder is refused later, and is no index here.
    if (body != nullptr && !body->subgraphs().empty() && index_of(body->subgraphs()[0].id) < model.graphs.size()) {
      return length(model.graphs[body->subgraphs()[0].id].outputs) - (name == "Loop" ? 1 : 0);
    }
  }
  std::int64_t required = 0;
  for (const Parameter& output : signature.outputs) required += output.arity != Arity::Optional ? 1 : 0;
  return std::max<std::int64_t>(required, 1);
}

}  // namespace call_outputs

ONNXDET_API std::size_t implied_output_count(const ModelData& model, const Signature& signature, const Call& call) {
  const std::int64_t count = call_outputs::count(model, signature, call);
  if (count < 1) fail(ErrorCode::WrongArity, {"expected at least one output, but there would be ", count});
  return static_cast<std::size_t>(std::min<std::int64_t>(count, limits::call_outputs + 1));
}

ONNXDET_API bool is_droppable(const Signature& signature, std::span<const ValueId> inputs, std::size_t output) {
  if (parameter_at(signature.outputs, output).arity != Arity::Optional) return false;
  if (!signature.domain.empty()) return true;
  // Its statistics are there exactly when it trains.
  if (signature.name == "BatchNormalization") return false;
  // A cache that goes in must come out.
  const bool has_cache = signature.name == "Attention" && inputs.size() > 4 && inputs[4] != ValueId::none;
  return !has_cache || output > 2;
}

}  // namespace onnxdet::inline v1::detail
