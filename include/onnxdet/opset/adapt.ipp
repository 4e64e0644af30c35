#pragma once

#include "onnxdet/opset/adapt.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API bool is_unchanged(std::string_view name, int from, int to) {
  return find_signature(name, from) == find_signature(name, to);
}

ONNXDET_API std::vector<ValueId> adapt(Emitter& emitter, Call call, int from) {
  const int to = emitter.opset(require_signature(call.name, from).domain);
  if (!is_unchanged(call.name, from, to)) fail(ErrorCode::UnsupportedOpset, {"no adapter leads to opset ", to});
  return emitter.emit(call.name, call.inputs, call.attributes, call.output_count);
}

ONNXDET_API Lowering find_lowering(std::string_view /*name*/, int /*opset*/) { return nullptr; }

}  // namespace onnxdet::inline v1::detail
