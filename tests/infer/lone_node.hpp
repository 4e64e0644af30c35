// Runs the check and the rule of one standard node, with no graph around it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/infer/node.hpp"
#include "onnxdet/schema/check.hpp"
#include "onnxdet/schema/registry.hpp"

namespace lone_node {

using namespace onnxdet;

struct Input {
  Input(std::nullopt_t /*absent*/) {}
  Input(const Type& given) : type(given) {}
  Input(const Tensor& given) : type(given.type()), constant(given) {}
  Input(const Type& given, const std::vector<Dim>& followed) : type(given), elements(followed) {}

  std::optional<Type> type;
  std::optional<Tensor> constant;
  std::optional<std::vector<Dim>> elements;
};

inline Type real(const Shape& shape) { return {DataType::Float, shape}; }
inline Tensor longs(const std::vector<std::int64_t>& values) { return Tensor::of(values); }

/// Notes objections, and takes every subgraph to return its inputs.
struct Host final : detail::InferenceHost {
  std::optional<detail::BodyTypes> infer_body(detail::GraphId /*body*/, std::span<const Type> inputs) override {
    return detail::BodyTypes{{inputs.begin(), inputs.end()}, {inputs.begin(), inputs.end()}};
  }
  void refuse_or_warn(ErrorCode code, const std::string& message) override {
    objections += detail::text({"(", code, ": ", message, ") "});
  }

  std::string objections;
};

/// Any objections in brackets and then the outputs' types; or the code and message of the error.
inline std::string outcome(const detail::Signature& signature, const std::vector<Input>& inputs,
                           std::vector<Attribute> attributes, std::size_t output_count) {
  std::vector<detail::InputFacts> facts;
  for (const Input& input : inputs) {
    facts.push_back({input.type ? &*input.type : nullptr, input.constant ? &*input.constant : nullptr,
                     input.elements ? &*input.elements : nullptr});
  }
  std::vector<detail::OutputFacts> outputs(output_count);
  Host host;
  try {
    detail::normalize_attributes(&signature, attributes);
    detail::NodeFacts node{signature, facts, attributes, outputs, host};
    detail::infer_node(*detail::find_standard(signature.name), node);
  } catch (const Error& error) {
    return detail::text({error.code(), ": ", error.what()});
  }
  std::string types;
  for (const detail::OutputFacts& output : outputs) {
    types += (types.empty() ? "" : " ") + (output.type ? to_string(*output.type) : "untyped");
  }
  return host.objections + types;
}

inline std::string outcome(std::string_view op, int opset, const std::vector<Input>& inputs,
                           const std::vector<Attribute>& attributes = {}, std::size_t output_count = 1) {
  return outcome(*detail::find_signature(op, opset), inputs, attributes, output_count);
}

}  // namespace lone_node
