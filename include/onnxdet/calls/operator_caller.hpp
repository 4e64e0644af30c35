// Carries out a `Request`: turns operands into values and settings into attributes, and has the node lowered.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "onnxdet/calls/call.hpp"
#include "onnxdet/calls/call_emitter.hpp"
#include "onnxdet/calls/runtime_dims.hpp"

namespace onnxdet::inline v1::detail {

class OperatorCaller final : public Caller {
 public:
  explicit OperatorCaller(Recorder& recorder)
      : Caller{attempt_call, attempt_value}, recorder_(recorder), emitter_(recorder), dims_(recorder, emitter_) {}

 private:
  static ValueId attempt_call(Caller& caller, const Request& request, Values* outputs) {
    auto& self = static_cast<OperatorCaller&>(caller);
    return self.recorder_.attempt(request.location, [&] { return self.carry_out(request, outputs); });
  }
  static ValueId attempt_value(Caller& caller, const Operand& operand, std::optional<DataType> dtype,
                               SourceLocation location) {
    auto& self = static_cast<OperatorCaller&>(caller);
    return self.recorder_.attempt(location, [&] { return self.lone_value(operand, dtype, location); });
  }

  ONNXDET_API ValueId carry_out(const Request& request, Values* outputs);
  ONNXDET_API ValueId lone_value(const Operand& operand, std::optional<DataType> dtype, SourceLocation location);

  /// The first output, or none if the call needs more than a node of its values as they are.
  ONNXDET_API ValueId try_direct(const Request& request, const CallPlan& plan);
  ONNXDET_API Call prepare(const Request& request, const CallPlan& plan);
  ONNXDET_API void check_readable(const Argument& operand) const;
  ONNXDET_API ValueId input_of(const Argument& operand, const Request& request, DataType dtype, bool wants_list);
  /// Outputs past the `implied` ones that the node cannot have become values that cannot be used.
  ONNXDET_API std::vector<ValueId> lower(const CallPlan& plan, Call call, std::size_t implied);

  Recorder& recorder_;
  CallEmitter emitter_;
  RuntimeDims dims_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/calls/operator_caller.ipp"
#endif
