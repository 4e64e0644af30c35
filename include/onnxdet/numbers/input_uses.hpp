// What a model does with an integer or string input, and so which values make sense for it.
//
// An input is followed through the nodes that only move it or compute on it element by element. Where it ends as an
// index, the size of the table bounds it. Where it ends in anything that is not understood, 0 and 1 are the best guess:
// they pass as an index, a flag, a length and a token type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/print/known_types.hpp"

namespace onnxdet::inline v1::detail {

struct InputUses {
  std::optional<std::int64_t> bound{};       ///< An integer must be below it.
  std::optional<std::int64_t> table_size{};  ///< The same, without the guesses that are safe to try.
  bool is_divisor = false;
  std::vector<std::string> words{};  ///< The strings that its readers know, such as an encoder's categories.
};

/// Whether the node behaves in one way below a constant operand, and in another above it.
inline bool is_comparison(const NodeView& node) {
  return is_among(node.op(), "Greater GreaterOrEqual Less LessOrEqual Equal Min Max Clip");
}

/// It does not look into functions, so inline them first.
ONNXDET_API InputUses uses_of_input(const ValueView& input, const KnownTypes& types);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/input_uses.ipp"
#endif
