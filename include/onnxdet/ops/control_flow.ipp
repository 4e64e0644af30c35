#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "onnxdet/builder/calls/literals.hpp"
#include "onnxdet/builder/calls/request.hpp"
#include "onnxdet/builder/graph_builder.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/ops/control_flow.hpp"

namespace onnxdet::inline v1 {
namespace detail::lambdas {

/// The carried values that a body returns, followed by the scanned ones.
inline std::vector<Value> step_outputs(const char* name, const Values& carried, std::size_t expected,
                                       const Values& scanned) {
  if (carried.size() != expected) {
    fail(ErrorCode::WrongArity, {name, " carries ", expected, " values, but its body returns ", carried.size()});
  }
  std::vector<Value> outputs = carried;
  for (const Value& value : scanned) outputs.push_back(value);
  return outputs;
}

template <class Result>
Result split_results(std::span<const Value> results, std::size_t carried, SourceLocation location) {
  return {Values(results.first(carried), location), Values(results.subspan(carried), location)};
}

/// The type of one slice of a scanned input.
inline Type slice_type(const Type& type, std::int64_t axis, std::size_t input) {
  if (!type.is_tensor()) fail(ErrorCode::TypeMismatch, {"Scan: scanned input ", input, " is ", type, ", not a tensor"});
  if (!type.shape().is_ranked()) return type;
  std::vector<Dim> dims = type.shape().dims();
  const std::size_t scanned = resolve_axis(axis, dims.size(), text({"Scan: the axis of scanned input ", input}));
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(scanned));
  return {type.dtype(), std::move(dims)};
}

}  // namespace detail::lambdas

// A lambda may move the builder, so after one has run the builder is asked for again, through `Recorder::owner`.
namespace op {

ONNXDET_API Values If(Value cond, const std::function<Values()>& then_branch,
                      const std::function<Values()>& else_branch, SourceLocation location) {
  detail::Recorder& r = detail::Handles::recorder(cond, location);
  return r.attempt(location, [&] {
    const Subgraph then_graph = r.owner().subgraph({}, [&](std::span<const Value>) { return then_branch(); }, location);
    const Subgraph else_graph = r.owner().subgraph({}, [&](std::span<const Value>) { return else_branch(); }, location);
    return r.owner().call("If", {cond}, {{"then_branch", then_graph}, {"else_branch", else_graph}}, std::nullopt,
                          location);
  });
}

ONNXDET_API LoopResult Loop(GraphBuilder& g, const ListView<Carried>& carried,
                            const std::function<LoopStep(Value, const Values&)>& body, const LoopOptions& options,
                            SourceLocation location) {
  detail::Recorder& r = g.recorder();
  return r.attempt(location, [&] {
    std::vector<Operand> inputs{options.m, options.cond};
    // onnx's checker wants the body's condition in the shape of the first one, which may be `[1]`.
    std::vector<Type> types{{DataType::Int64, {}},
                            options.cond.value ? options.cond.value->type() : Type(DataType::Bool, {})};
    for (const Carried& item : carried) {
      const bool states_type = item.type && item.type->is_tensor() && !item.initial.value;
      const Value initial =
          g.value(item.initial, states_type ? std::optional(item.type->dtype()) : std::nullopt, location);
      inputs.emplace_back(initial);
      types.push_back(item.type.value_or(initial.type()));
    }
    bool can_stop = false;
    const auto build = [&](std::span<const Value> given) {
      const LoopStep step = body(given[0], Values(given.subspan(2), location));
      can_stop = step.cond.has_value();
      std::vector<Value> outputs = detail::lambdas::step_outputs("Loop", step.carried, carried.size(), step.scanned);
      outputs.insert(outputs.begin(), step.cond.value_or(given[1]));
      return outputs;
    };
    const Subgraph graph = g.subgraph(types, build, location);
    if (!can_stop && options.m.kind == Operand::Kind::Absent) {
      detail::fail(ErrorCode::InvalidArgument,
                   {"this Loop would never end: give it .m, or return .cond from its body"});
    }
    // Without a first condition, ONNX has the body's ignored.
    if (can_stop && options.cond.kind == Operand::Kind::Absent) inputs[1] = true;
    const Values results = r.owner().call("Loop", inputs, {{"body", graph}}, std::nullopt, location);
    return detail::lambdas::split_results<LoopResult>(results, carried.size(), location);
  });
}

ONNXDET_API ScanResult Scan(const ListView<Operand>& carried, const ListView<Value>& inputs,
                            const std::function<ScanStep(const Values&, const Values&)>& body,
                            const ScanOptions& options, SourceLocation location) {
  if (inputs.empty()) detail::fail(ErrorCode::WrongArity, {location, ": Scan needs at least one input to scan"});
  detail::Recorder& r = detail::Handles::recorder(inputs.front(), location);
  GraphBuilder& g = r.owner();
  return r.attempt(location, [&] {
    std::vector<Operand> operands;
    std::vector<Type> types;
    for (const Operand& item : carried) {
      const Value initial = g.value(item, std::nullopt, location);
      operands.emplace_back(initial);
      types.push_back(initial.type());
    }
    std::vector<std::int64_t> axes(inputs.size(), 0);
    if (options.scan_input_axes.kind != Operand::Kind::Absent) {
      const Attribute given = detail::attribute_of(options.scan_input_axes, {"scan_input_axes", AttributeKind::Ints});
      axes.assign(given.as_ints().begin(), given.as_ints().end());
    }
    if (axes.size() != inputs.size()) {
      detail::fail(ErrorCode::InvalidAttribute,
                   {"Scan has ", inputs.size(), " scanned inputs, but ", axes.size(), " scan_input_axes"});
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      operands.emplace_back(g.value(inputs[i], std::nullopt, location));
      types.push_back(detail::lambdas::slice_type(inputs[i].type(), axes[i], i));
    }
    const auto build = [&](std::span<const Value> given) {
      const ScanStep step =
          body(Values(given.first(carried.size()), location), Values(given.subspan(carried.size()), location));
      return detail::lambdas::step_outputs("Scan", step.carried, carried.size(), step.scanned);
    };
    const Attribute attributes[] = {{"body", g.subgraph(types, build, location)}, {"num_scan_inputs", inputs.size()}};
    const Values results =
        detail::call_for_values({.location = location,
                                 .op = "Scan",
                                 .settings = {{"scan_input_axes", options.scan_input_axes},
                                              {"scan_input_directions", options.scan_input_directions},
                                              {"scan_output_axes", options.scan_output_axes},
                                              {"scan_output_directions", options.scan_output_directions}},
                                 .more_operands = operands,
                                 .recorder = &r,
                                 .attributes = attributes});
    return detail::lambdas::split_results<ScanResult>(results, carried.size(), location);
  });
}

ONNXDET_API Values SequenceMap(Value sequence, const std::function<Values(Value)>& body, SourceLocation location) {
  return SequenceMap(sequence, {}, [&](Value element, const Values&) { return body(element); }, location);
}

ONNXDET_API Values SequenceMap(Value sequence, const ListView<Value>& additional_inputs,
                               const std::function<Values(Value, const Values&)>& body, SourceLocation location) {
  detail::Recorder& r = detail::Handles::recorder(sequence, location);
  GraphBuilder& g = r.owner();
  return r.attempt(location, [&] {
    if (sequence.type().kind() != TypeKind::Sequence) {
      detail::fail(ErrorCode::TypeMismatch, {"SequenceMap: expected a sequence, but got ", sequence.type()});
    }
    std::vector<Operand> inputs(1, sequence);
    std::vector<Type> types{sequence.type().element()};
    for (const Value& input : additional_inputs) {
      inputs.emplace_back(g.value(input, std::nullopt, location));
      types.push_back(input.type().kind() == TypeKind::Sequence ? input.type().element() : input.type());
    }
    const auto build = [&](std::span<const Value> given) { return body(given[0], Values(given.subspan(1), location)); };
    const Subgraph graph = g.subgraph(types, build, location);
    return r.owner().call("SequenceMap", inputs, {{"body", graph}}, std::nullopt, location);
  });
}

}  // namespace op
}  // namespace onnxdet::inline v1
