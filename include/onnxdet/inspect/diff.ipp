#pragma once

#include "onnxdet/inspect/comparison.hpp"
#include "onnxdet/inspect/diff.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API void append_text(std::string& out, DifferenceKind kind) {
  constexpr const char* names[] = {"node_added",     "node_removed",     "rewired",   "operator",
                                   "attribute",      "weight",           "interface", "opset",
                                   "function_added", "function_removed", "name",      "metadata"};
  out += names[static_cast<std::size_t>(kind)];
}

ONNXDET_API std::vector<Difference> diff(const Model& first, const Model& second, const DiffOptions& options) {
  return detail::compare(first.data(), second.data(), options).differences;
}

}  // namespace onnxdet::inline v1
