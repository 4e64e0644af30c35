// If, Loop, Scan and SequenceMap, with their bodies written as lambdas.
//
// A lambda runs once, during the call, and may use any outer value. What it makes cannot be used outside it but through
// the results. If it throws, the builder is as it was.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "onnxdet/base/list_view.hpp"
#include "onnxdet/builder/calls/operand.hpp"
#include "onnxdet/builder/calls/setting.hpp"

namespace onnxdet::inline v1::op {

/// The results of one branch or the other. A branch returns a value or a range of them.
ONNXDET_API Values If(Value cond, const std::function<Values()>& then_branch,
                      const std::function<Values()>& else_branch, SourceLocation location = SourceLocation::current());

/// A value that one step of a Loop hands to the next: `initial`, or `{initial, type}`.
struct Carried {
  /// It has the initial value's type at every step.
  template <class T>
    requires std::is_convertible_v<const T&, Operand>
  Carried(const T& initial_value) : initial(initial_value) {}
  /// `type_in_body` must cover every step, so a size that grows is `Dim::unknown()` or a symbol of its own.
  Carried(Operand initial_value, Type type_in_body)
      : initial(std::move(initial_value)), type(std::move(type_in_body)) {}

  Operand initial;
  std::optional<Type> type;
};

/// What a Loop's body returns.
struct LoopStep {
  detail::DesignatorsOnly _ = detail::DesignatorsOnly();
  Values carried{};             ///< One for each carried value, in their order.
  std::optional<Value> cond{};  ///< Whether another step follows. By default, one does.
  Values scanned{};             ///< Each is stacked over the steps.
};

struct LoopOptions {
  detail::DesignatorsOnly _ = detail::DesignatorsOnly();
  Operand cond = absent;  ///< Whether the first step runs. By default, it does.
  Operand m = absent;     ///< The most steps to run.
};

struct LoopResult {
  Values carried;  ///< As the last step left them.
  Values scanned;  ///< Each with a new first axis, of one entry a step.
};

/// Runs `body` until `options.m` steps are done or its `cond` is false. It gets the step's number, from 0, and the
/// carried values.
ONNXDET_API LoopResult Loop(GraphBuilder& g, const ListView<Carried>& carried,
                            const std::function<LoopStep(Value, const Values&)>& body, const LoopOptions& options = {},
                            SourceLocation location = SourceLocation::current());

/// What a Scan's body returns.
struct ScanStep {
  detail::DesignatorsOnly _ = detail::DesignatorsOnly();
  Values carried{};  ///< One for each carried value, of its type.
  Values scanned{};  ///< Each is stacked over the steps.
};

/// Each list has an entry for every scanned input or output. Axes are 0 and directions forward (0) by default.
struct ScanOptions {
  detail::DesignatorsOnly _ = detail::DesignatorsOnly();
  ListSetting<std::int64_t> scan_input_axes = absent;
  ListSetting<std::int64_t> scan_input_directions = absent;
  ListSetting<std::int64_t> scan_output_axes = absent;
  ListSetting<std::int64_t> scan_output_directions = absent;
};

struct ScanResult {
  Values carried;
  Values scanned;
};

/// Runs `body` along an axis of the `inputs`. It gets the carried values, and one slice of each input.
ONNXDET_API ScanResult Scan(const ListView<Operand>& carried, const ListView<Value>& inputs,
                            const std::function<ScanStep(const Values&, const Values&)>& body,
                            const ScanOptions& options = {}, SourceLocation location = SourceLocation::current());

/// A sequence for each value that `body` returns, given each element of `sequence`.
ONNXDET_API Values SequenceMap(Value sequence, const std::function<Values(Value)>& body,
                               SourceLocation location = SourceLocation::current());
/// `body` also gets the matching element of each further sequence, and each further tensor whole.
ONNXDET_API Values SequenceMap(Value sequence, const ListView<Value>& additional_inputs,
                               const std::function<Values(Value, const Values&)>& body,
                               SourceLocation location = SourceLocation::current());

}  // namespace onnxdet::inline v1::op

#if ONNXDET_WITH_BODIES
#include "onnxdet/ops/control_flow.ipp"
#endif
