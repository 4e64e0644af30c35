#pragma once

#include <algorithm>

#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/print/literals.hpp"

namespace onnxdet::inline v1::detail {
namespace literals {

/// Short lines keep a change to one item a small change to the text.
inline void separate(std::string& out, std::uint64_t index, const LiteralStyle& style) {
  constexpr std::uint64_t items_per_line = 16;
  if (index == 0) return;
  out += ',';
  out += index % items_per_line == 0 && !style.line_break.empty() ? style.line_break : " ";
}

inline bool is_shown_as_hash(const Tensor& tensor, const LiteralStyle& style) {
  return tensor.element_count() > style.tensor_elements || is_newer(tensor.dtype());
}

inline bool is_list(AttributeKind kind) {
  return (kind >= AttributeKind::Floats && kind <= AttributeKind::Graphs) || kind == AttributeKind::SparseTensors ||
         kind == AttributeKind::Types;
}

/// onnx's parser would read `\x0d` as three letters, and the model would compute something else. So string data that
/// needs such an escape is written as `b"..."`, which that parser refuses.
inline void append_string_data(std::string& out, std::string_view text, const LiteralStyle& style) {
  const std::size_t start = out.size();
  append_string(out, text, style.exact_strings);
  if (!style.exact_strings) return;
  std::size_t escape = out.find('\\', start);
  while (escape != std::string::npos && out[escape + 1] != 'x') escape = out.find('\\', escape + 2);
  if (escape != std::string::npos) out.insert(start, 1, 'b');
}

}  // namespace literals

ONNXDET_API bool is_plain_name(std::string_view name) {
  for (const DataTypeFacts& facts : data_type_facts) {
    if (name == facts.name) return false;
  }
  for (const std::string_view keyword :
       {"seq", "map", "optional", "sparse_tensor", "opaque", "inf", "infinity", "nan"}) {
    if (name == keyword) return false;
  }
  return is_identifier(name);
}

ONNXDET_API void append_name(std::string& out, std::string_view name) {
  is_plain_name(name) ? append_text(out, name) : append_string(out, name);
}

ONNXDET_API void append_identifier(std::string& out, std::string_view text) {
  is_identifier(text) ? append_text(out, text) : append_string(out, text);
}

ONNXDET_API void append_string(std::string& out, std::string_view text, bool is_data) {
  out += '"';
  append_escaped(out, text, '"', is_data);
  out += '"';
}

ONNXDET_API void append_operator(std::string& out, std::string_view domain, std::string_view name,
                                 std::string_view overload) {
  while (!domain.empty()) {
    const std::string_view part = domain.substr(0, domain.find('.'));
    append_identifier(out, part);
    out += '.';
    domain.remove_prefix(std::min(part.size() + 1, domain.size()));
  }
  append_identifier(out, name);
  if (overload.empty()) return;
  out += ':';
  append_identifier(out, overload);
}

ONNXDET_API void append_type(std::string& out, const Type& type) {
  switch (type.kind()) {
    case TypeKind::Tensor: break;
    case TypeKind::SparseTensor: out += "sparse_tensor("; break;
    case TypeKind::Sequence: out += "seq("; break;
    case TypeKind::Optional: out += "optional("; break;
    case TypeKind::Map: out += text({"map(", type.key(), ", "}); break;
  }
  type.has_element() ? append_type(out, type.element()) : append_text(out, type.dtype());
  if (!type.has_element() && !type.shape().is_ranked()) {
    out += "[]";
  } else if (!type.has_element() && type.shape().rank() > 0) {
    char separator = '[';
    for (const Dim& dim : type.shape()) {
      out += separator;
      dim.is_symbolic() ? append_name(out, dim.expression()) : append_text(out, dim);
      separator = ',';
    }
    out += ']';
  }
  if (!type.is_tensor()) out += ')';
}

ONNXDET_API void append_float(std::string& out, DataType dtype, std::uint64_t bits) {
  const Number number = decode(dtype, bits);
  if (number.kind != Number::Kind::Finite) {
    out += text({number.negative ? "-" : "", number.kind == Number::Kind::NaN ? "nan" : "inf"});
    return;
  }
  const std::size_t start = out.size();
  const DataType written_as = dtype == DataType::Double ? dtype : DataType::Float;
  append_shortest(out, written_as, encode(number, written_as).bits);
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

ONNXDET_API std::uint64_t packed_bits(std::string_view data, std::uint64_t index, unsigned width) {
  const auto first = static_cast<std::size_t>(index * width / 8);
  std::uint64_t bits = 0;
  for (std::size_t i = (width + 7) / 8; i-- > 0;) bits = bits << 8U | static_cast<unsigned char>(data[first + i]);
  return width < 8 ? (bits >> (index * width % 8)) & ((1U << width) - 1) : bits;
}

ONNXDET_API void append_integer(std::string& out, DataType dtype, std::uint64_t bits) {
  if (facts_of(dtype).family != Family::Signed) return append_text(out, bits);
  const std::uint64_t sign = std::uint64_t{1} << static_cast<unsigned>(bit_width(dtype) - 1);
  append_text(out, static_cast<std::int64_t>((bits ^ sign) - sign));
}

ONNXDET_API void append_data(std::string& out, const Tensor& tensor, const LiteralStyle& style) {
  if (is_absent(tensor)) {
    out += R"(["data": "absent"])";
    return;
  }
  if (literals::is_shown_as_hash(tensor, style)) {
    out += text({R"(["xxh128": ")", data_digest(tensor), R"("])"});
    return;
  }
  out += '{';
  std::uint64_t written = 0;
  if (tensor.dtype() == DataType::String) {
    for (const std::string& element : tensor.strings()) {
      literals::separate(out, written++, style);
      literals::append_string_data(out, element, style);
    }
  } else {
    const bool is_packed = bit_width(tensor.dtype()) < 8;
    const DataType dtype = is_packed && style.stored_bits ? DataType::UInt8 : part_type(tensor.dtype());
    const auto width = static_cast<unsigned>(bit_width(dtype));
    const bool as_floats = is_floating(dtype) && (width >= 32 || !style.stored_bits);
    // The last byte of a packed tensor may end in padding.
    const std::uint64_t most = width < 8 ? tensor.element_count() : UINT64_MAX;
    tensor.read([&](std::string_view piece) {
      for (std::uint64_t i = 0; i < std::uint64_t{piece.size()} * 8 / width && written < most; ++i) {
        literals::separate(out, written++, style);
        const std::uint64_t bits = packed_bits(piece, i, width);
        as_floats ? append_float(out, dtype, bits) : append_integer(out, dtype, bits);
      }
    });
  }
  out += '}';
}

ONNXDET_API void append_data(std::string& out, const SparseTensor& tensor, const LiteralStyle& style) {
  out += "{values: ";
  append_data(out, tensor.values(), style);
  out += ", indices: ";
  append_data(out, tensor.indices(), style);
  out += '}';
}

ONNXDET_API void append_item(std::string& out, const Attribute& attribute, std::size_t index,
                             const LiteralStyle& style) {
  if (attribute.is_reference()) {
    out += '@';
    return append_name(out, attribute.reference());
  }
  switch (attribute.kind()) {
    case AttributeKind::Absent: return append_text(out, "nothing");
    case AttributeKind::Int: return append_text(out, attribute.as_int());
    case AttributeKind::Ints: return append_text(out, attribute.as_ints()[index]);
    case AttributeKind::Float: return append_float(out, DataType::Float, AttributeAccess::float_bits(attribute));
    case AttributeKind::Floats: return append_float(out, DataType::Float, bits_of(attribute.as_floats()[index]));
    case AttributeKind::String:
    case AttributeKind::Strings: return literals::append_string_data(out, attribute.as_strings()[index], style);
    case AttributeKind::Type:
    case AttributeKind::Types: return append_type(out, attribute.as_types()[index]);
    case AttributeKind::Graph:
    case AttributeKind::Graphs: return append_text(out, "graph");
    case AttributeKind::Tensor:
    case AttributeKind::Tensors: {
      const Tensor& tensor = attribute.as_tensors()[index];
      append_type(out, tensor.type());
      // Without the sign, a hash in brackets would not parse.
      out += literals::is_shown_as_hash(tensor, style) ? " = " : " ";
      return append_data(out, tensor, style);
    }
    case AttributeKind::SparseTensor:
    case AttributeKind::SparseTensors: {
      const SparseTensor& tensor = attribute.as_sparse_tensors()[index];
      append_type(out, Type::sparse(tensor.values().dtype(), tensor.shape()));
      out += ' ';
      return append_data(out, tensor, style);
    }
  }
}

ONNXDET_API void append_value(std::string& out, const Attribute& attribute, const LiteralStyle& style) {
  if (attribute.is_reference() || !literals::is_list(attribute.kind())) return append_item(out, attribute, 0, style);
  const std::size_t count = item_count(attribute);
  out += '[';
  for (std::size_t i = 0; i < std::min(count, style.list_items); ++i) {
    literals::separate(out, i, style);
    append_item(out, attribute, i, style);
  }
  if (count > style.list_items) out += text({", ... ", count, " in all"});
  out += ']';
}

}  // namespace onnxdet::inline v1::detail
