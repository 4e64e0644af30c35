// If and Scan.
#pragma once

#include <algorithm>

#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace control_flow_adapters {

inline void require_equal_branches(Rewrite& node) {
  const auto results = [&](std::string_view branch) {
    return node.emitter.outputs_of(node.value_of(branch).subgraphs()[0]);
  };
  const std::vector<ValueId> then_results = results("then_branch");
  const std::vector<ValueId> else_results = results("else_branch");
  for (std::size_t i = 0; i < std::min(then_results.size(), else_results.size()); ++i) {
    const Shape* a = node.known_shape(then_results[i]);
    const Shape* b = node.known_shape(else_results[i]);
    if (a == nullptr || b == nullptr) continue;
    // A runtime takes a fixed size of either branch for that of both.
    const auto may_agree = [](const Dim& x, const Dim& y) { return x == y || (!x.is_static() && !y.is_static()); };
    if (!std::equal(a->begin(), a->end(), b->begin(), b->end(), may_agree)) {
      node.refuse({"whose branches give ", *a, " and ", *b});
    }
  }
}

inline void scan_axes_from_front(Rewrite& node) {
  if (node.attribute("scan_input_axes") != nullptr) {
    const Attribute given = node.value_of("scan_input_axes");
    Integers axes(given.as_ints().begin(), given.as_ints().end());
    if (axes.size() > node.call.inputs.size()) fail(ErrorCode::InvalidAttribute, {"'scan_input_axes' is too long"});
    const std::size_t first = node.call.inputs.size() - axes.size();
    for (std::size_t i = 0; i < axes.size(); ++i) axes[i] = from_front(node, {axes[i]}, node.input(first + i))[0];
    node.set({"scan_input_axes", axes});
  }
  if (node.attribute("scan_output_axes") != nullptr) {
    const Attribute given = node.value_of("scan_output_axes");
    Integers axes(given.as_ints().begin(), given.as_ints().end());
    const std::vector<ValueId> results = node.emitter.outputs_of(node.value_of("body").subgraphs()[0]);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (axes[i] >= 0) continue;
      if (results.size() < axes.size()) node.refuse({"with a negative output axis"});
      axes[i] = from_front(node, {axes[i]}, results[results.size() - axes.size() + i], 1)[0];
    }
    node.set({"scan_output_axes", axes});
  }
}

inline void rename(Rewrite& node, std::string_view from, std::string_view to) {
  if (const Attribute* given = node.attribute(from)) node.set(given->renamed(to));
  node.drop(from);
}

/// At opset 8 every input and output has a leading batch axis.
inline void add_batch(Rewrite& node) {
  for (const std::string_view name : {"scan_input_axes", "scan_output_axes", "scan_output_directions"}) {
    if (node.attribute(name) == nullptr) continue;
    const Attribute list = node.value_of(name);
    if (std::count(list.as_ints().begin(), list.as_ints().end(), 0) == std::ssize(list.as_ints())) node.drop(name);
  }
  rename(node, "scan_input_directions", "directions");
  for (ValueId& input : node.call.inputs) input = node.op("Unsqueeze", {input, node.integers({0})});
  node.call.inputs.insert(node.call.inputs.begin(), ValueId::none);
  std::vector<ValueId> outputs = node.resume();
  for (ValueId& output : outputs) output = node.op("Squeeze", {output, node.integers({0})});
  node.replace(std::move(outputs));
}

/// An outer Scan without state goes over the batch.
inline void scan_each_batch(Rewrite& node) {
  if (node.has_input(0)) node.refuse({"with input 'sequence_lens'"});
  rename(node, "directions", "scan_input_directions");
  const std::vector<ValueId> batched(node.call.inputs.begin() + 1, node.call.inputs.end());
  const std::vector<const Type*> untyped(batched.size(), nullptr);
  const Subgraph body = node.emitter.subgraph(untyped, [&](std::span<const ValueId> slices) {
    node.call.inputs.assign(slices.begin(), slices.end());
    return node.resume();
  });
  const Attribute attributes[] = {{"body", body}, {"num_scan_inputs", batched.size()}};
  node.replace(node.emitter.emit("Scan", batched, attributes, node.call.output_count));
}

inline constexpr Change changes[] = {
    {9, "Scan", add_batch, scan_each_batch},
    {11, "If", require_equal_branches},
    {11, "Scan", scan_axes_from_front},
};

}  // namespace control_flow_adapters

ONNXDET_API ChangeTable control_flow_changes() { return control_flow_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
