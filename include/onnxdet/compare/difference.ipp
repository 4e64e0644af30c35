#pragma once

#include <cstddef>

#include "onnxdet/compare/difference.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API void append_text(std::string& out, DifferenceKind kind) {
  constexpr const char* names[] = {"node_added",     "node_removed",     "rewired",   "operator",
                                   "attribute",      "weight",           "interface", "opset",
                                   "function_added", "function_removed", "name",      "metadata"};
  out += names[static_cast<std::size_t>(kind)];
}

}  // namespace onnxdet::inline v1
