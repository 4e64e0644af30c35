// Names, types, tensors and attributes as ONNX's textual syntax spells them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxdet/core/attribute.hpp"

namespace onnxdet::inline v1::detail {

struct LiteralStyle {
  std::uint64_t tensor_elements;  ///< A tensor with more is shown as its hash.
  std::size_t list_items;         ///< A longer list is cut short.
  std::string_view line_break{};  ///< What breaks a long list into lines; empty for one line.
  bool exact_strings = false;     ///< Escapes as little as is safe in string data: onnx's parser has no escapes.
  bool stored_bits = false;       ///< Narrow types as the syntax has them: floats as bits, and 4-bit types as bytes.
};

/// For messages and drawings.
inline constexpr LiteralStyle brief_literals{8, 8};

/// Whether it needs no quotes.
ONNXDET_API bool is_plain_name(std::string_view name);
ONNXDET_API void append_name(std::string& out, std::string_view name);
/// For the places where a keyword needs no quotes.
ONNXDET_API void append_identifier(std::string& out, std::string_view text);
ONNXDET_API void append_string(std::string& out, std::string_view text, bool is_data = false);
/// `domain.Name:overload`
ONNXDET_API void append_operator(std::string& out, std::string_view domain, std::string_view name,
                                 std::string_view overload);
/// Unlike `append_text`, a scalar is `float` and an unknown rank `float[]`.
ONNXDET_API void append_type(std::string& out, const Type& type);
/// The shortest text that reads back as the same double, or for any narrower type as the same float.
ONNXDET_API void append_float(std::string& out, DataType dtype, std::uint64_t bits);

/// What follows a tensor's type and name: `{1, 2}` or `["xxh128": "..."]`.
ONNXDET_API void append_data(std::string& out, const Tensor& tensor, const LiteralStyle& style);
ONNXDET_API void append_data(std::string& out, const SparseTensor& tensor, const LiteralStyle& style);

ONNXDET_API void append_item(std::string& out, const Attribute& attribute, std::size_t index,
                             const LiteralStyle& style);
/// The whole value. A subgraph is only the word `graph`.
ONNXDET_API void append_value(std::string& out, const Attribute& attribute, const LiteralStyle& style);

/// Element `index` of little-endian data whose elements have `width` bits, 64 at most.
ONNXDET_API std::uint64_t packed_bits(std::string_view data, std::uint64_t index, unsigned width);
/// The element type itself, or that of a complex number's two parts.
constexpr DataType part_type(DataType dtype) {
  return dtype == DataType::Complex64 ? DataType::Float : dtype == DataType::Complex128 ? DataType::Double : dtype;
}
/// An integer or bool element.
ONNXDET_API void append_integer(std::string& out, DataType dtype, std::uint64_t bits);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/print/literals.ipp"
#endif
