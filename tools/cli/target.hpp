// The argument `--target`.
#pragma once

#include <onnxdet/onnxruntime.hpp>
#include <string>
#include <string_view>

#include "files.hpp"

namespace onnxdet::cli {

inline Argument target_argument(std::string& name, const char* help) {
  return {.name = "--target", .target = &name, .help = help};
}

/// No target for an empty name.
inline Target target_named(std::string_view name) {
  constexpr std::string_view prefix = "onnxruntime-";
  if (name.empty()) return {};
  if (name == "onnx") return plain_onnx();
  if (!name.starts_with(prefix))
    throw Unusable("--target must be onnx or a release of onnxruntime, such as onnxruntime-1.26");
  try {
    return onnxruntime_cpu(name.substr(prefix.size()));
  } catch (const Error& unmeasured) {
    throw Unusable(unmeasured.what());
  }
}

}  // namespace onnxdet::cli
