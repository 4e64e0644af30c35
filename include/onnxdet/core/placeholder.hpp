// The texts that stand for "some size" and are no symbol.
#pragma once

#include <string_view>

namespace onnxdet::inline v1::detail {

/// Tools write these for any size that they do not know, so two of them need not be equal, as two of one symbol are.
constexpr bool is_placeholder(std::string_view text) {
  return text.empty() || text == "?" || text == "*" || text == "-1" || text == "None";
}

}  // namespace onnxdet::inline v1::detail
