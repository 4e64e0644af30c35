#pragma once

#include "onnxdet/builder/calls/request.hpp"
#include "onnxdet/builder/record/recorder.hpp"

namespace onnxdet::inline v1::detail {
namespace requests {

/// Null if the operand belongs to no builder.
inline const Value* value_in(const Argument& operand) {
  if (operand.value) return &*operand.value;
  if (operand.sized) return &*operand.sized;
  if (operand.kind != Argument::Kind::List) return nullptr;
  for (const Argument& item : operand.held<std::vector<Argument>>()) {
    if (const Value* value = value_in(item)) return value;
  }
  return nullptr;
}

}  // namespace requests

ONNXDET_API Recorder& recorder_for(const Request& request) {
  if (request.recorder != nullptr) return *request.recorder;
  for (std::size_t i = 0; i < request.operand_count(); ++i) {
    if (const Value* value = requests::value_in(request.operand(i))) return Handles::recorder(*value, request.location);
  }
  fail(ErrorCode::InvalidArgument,
       {request.location, ": ", request.op.name,
        " has no Value among its inputs, so it cannot tell its builder; make one with GraphBuilder::value"});
}

ONNXDET_API Value call_for_value(const Request& request) {
  Recorder& recorder = recorder_for(request);
  return Handles::value(recorder, recorder.requests->call(*recorder.requests, request, nullptr));
}

ONNXDET_API Values call_for_values(const Request& request) {
  Values outputs(std::initializer_list<Value>{}, request.location);
  RequestEntry& entry = *recorder_for(request).requests;
  entry.call(entry, request, &outputs);
  return outputs;
}

}  // namespace onnxdet::inline v1::detail
