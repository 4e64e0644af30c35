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

/// No target if none was given.
inline Target chosen_target(std::string_view name) {
  try {
    return name.empty() ? Target() : target_named(name);
  } catch (const Error& unknown) {
    throw Unusable(std::string("--target: ") + unknown.what());
  }
}

}  // namespace onnxdet::cli
