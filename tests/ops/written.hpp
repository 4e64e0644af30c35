// What the tests of op:: ask of a finished model and of a refusal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/ops/operators.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

namespace written {

using namespace onnxdet;
using testing::refusal;

/// The constant at one input of the node that produced `value`.
inline Tensor literal_at(Value value, std::size_t input) {
  const detail::Recorder& recorder = value.builder().recorder();
  const detail::NodeId node = recorder.model.values[detail::Handles::id(value)].producer;
  const Tensor* constant = recorder.facts_of(recorder.model.inputs_of(node)[input]).constant;
  REQUIRE(constant != nullptr);
  return *constant;
}

/// The operators of the main graph, in order and apart by spaces.
inline std::string operators_of(const Model& model) {
  const detail::ModelData& data = model.data();
  std::string names;
  for (const detail::NodeId node : data.graphs[data.main].nodes) {
    names += (names.empty() ? "" : " ") + std::string(data.operator_of(node).name.view());
  }
  return names;
}

}  // namespace written
