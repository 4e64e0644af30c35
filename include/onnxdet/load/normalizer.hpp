// The first of the two steps of loading, and the only one that sees untrusted bytes.
//
// The wire format can say one message in many ways: fields in any order, repeated or split, lists packed or not, and
// numbers padded. This step accepts what protobuf's parser accepts, and writes it in normal form, which is what
// protobuf would write back: known fields in order and merged, and then the unknown ones. Long tensor data is the
// exception. It is not read, and the normal form only says where it is.
#pragma once

#include <cstddef>
#include <string>

#include "onnxdet/load/byte_source.hpp"
#include "onnxdet/load/message.hpp"

namespace onnxdet::inline v1::detail::reading {

/// Data up to this size is copied into the normal form. Inference reads no longer list of sizes.
inline constexpr std::size_t longest_copied_data = 1024;

struct Normalized {
  bool is_sound;
  int subgraph_depth;  ///< Where the bytes turned out not to be sound.
};

/// Appends the normal form of all of `source` to `out`. With `leave_data`, long data is left at its position there.
ONNXDET_API Normalized normalize(MessageKind message, ByteSource& source, bool leave_data, std::string& out);

/// Those of a normal form that was made from `source`, which must outlive them.
inline Payloads payloads_in(const ByteSource& source) {
  return {.copy = [&source](std::size_t position, std::size_t size, char* out) { source.copy(position, size, out); }};
}

inline void append_left_in_place(std::string& out, int number, std::size_t size, std::size_t position) {
  append_varint(out, wire::tag(number, left_in_place));
  append_varint(out, size);
  append_varint(out, position);
}

/// Puts the fields from `start` on in order and merges them, also within those that are single messages.
inline void merge_fields(std::string& out, std::size_t start, MessageKind message, const Payloads& payloads) {
  const std::string fields = out.substr(start);
  const std::string_view parts[] = {fields};
  out.resize(start);
  append_merged(out, message, parts, payloads);
}

}  // namespace onnxdet::inline v1::detail::reading

#if ONNXDET_WITH_BODIES
#include "onnxdet/load/normalizer.ipp"
#endif
