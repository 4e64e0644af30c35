// Carries out a `Request`: turns operands into values and settings into attributes, and has the node lowered.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "onnxdet/builder/calls/builder_emitter.hpp"
#include "onnxdet/builder/calls/request.hpp"
#include "onnxdet/builder/calls/runtime_dims.hpp"

namespace onnxdet::inline v1::detail {

class RequestHandler final : public RequestEntry {
 public:
  explicit RequestHandler(Recorder& recorder)
      : RequestEntry{attempt_call, attempt_value}, recorder_(recorder), emitter_(recorder), dims_(recorder, emitter_) {}

 private:
  static ValueId attempt_call(RequestEntry& entry, const Request& request, Values* outputs) {
    auto& self = static_cast<RequestHandler&>(entry);
    return self.recorder_.attempt(request.location, [&] { return self.carry_out(request, outputs); });
  }
  static ValueId attempt_value(RequestEntry& entry, const Operand& operand, std::optional<DataType> dtype,
                               SourceLocation location) {
    auto& self = static_cast<RequestHandler&>(entry);
    return self.recorder_.attempt(location, [&] { return self.lone_value(operand, dtype, location); });
  }

  ONNXDET_API ValueId carry_out(const Request& request, Values* outputs);
  ONNXDET_API ValueId lone_value(const Operand& operand, std::optional<DataType> dtype, SourceLocation location);

  /// The quick way, for a call of plain values with no settings. Returns the first output, or `none` for other calls.
  ONNXDET_API ValueId try_direct(const Request& request, const OperatorPlan& plan);
  ONNXDET_API Call prepare(const Request& request, const OperatorPlan& plan);
  ONNXDET_API void check_readable(const Argument& operand) const;
  ONNXDET_API ValueId input_of(const Argument& operand, const Request& request, DataType dtype, bool wants_list);
  /// For an optional output that the node cannot have, it returns a placeholder whose use is an error that says why.
  ONNXDET_API std::vector<ValueId> lower(const OperatorPlan& plan, Call call, std::size_t implied);

  Recorder& recorder_;
  BuilderEmitter emitter_;
  RuntimeDims dims_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/calls/request_handler.ipp"
#endif
