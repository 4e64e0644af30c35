// Reads an expression back from the text that a file holds of it.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "onnxdet/core/dim.hpp"

namespace onnxdet::inline v1::detail {

/// The expression whose text is exactly `text`, if there is one over the symbols that `is_symbol` admits.
ONNXDET_API std::optional<Dim> parse_expression(std::string_view text,
                                                const std::function<bool(std::string_view)>& is_symbol);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/parse.ipp"
#endif
