// Protobuf's wire format, for writing.
//
// A nested message is preceded by its length, so a model is described twice through one interface: to a `Sizer`, which
// notes each length, and then to an `Emitter`, which writes every byte once and in order.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/core/number.hpp"
#include "onnxdet/core/tensor.hpp"

namespace onnxdet::inline v1::detail::wire {

enum Encoding : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, GroupStart = 3, GroupEnd = 4, Fixed32 = 5 };

constexpr std::uint64_t tag(int field, Encoding encoding) { return static_cast<std::uint64_t>(field) << 3U | encoding; }

constexpr std::size_t varint_size(std::uint64_t value) {
  return value < 0x80 ? 1 : static_cast<std::size_t>(70 - std::countl_zero(value)) / 7;
}

constexpr std::size_t tag_size(int field) { return varint_size(tag(field, Varint)); }

class Sizer {
 public:
  std::uint64_t size() const { return size_; }
  /// Of the nested messages, in the order in which they open.
  const std::vector<std::uint64_t>& lengths() const { return lengths_; }
  void expect_messages(std::size_t count) { lengths_.reserve(count); }

  template <class Content>
  void message(int field, const Content& content) {
    const std::size_t index = lengths_.size();
    const std::uint64_t start = size_;
    lengths_.push_back(0);
    content();
    lengths_[index] = size_ - start;
    header(field, size_ - start);
  }

  /// Starts a string or a message whose length is known already.
  void header(int field, std::uint64_t length) { size_ += tag_size(field) + varint_size(length); }
  void raw(std::string_view bytes) { size_ += bytes.size(); }
  void text(int field, std::string_view bytes) {
    header(field, bytes.size());
    raw(bytes);
  }
  void integer(int field, std::int64_t value) { header(field, static_cast<std::uint64_t>(value)); }
  void float_bits(int field, std::uint32_t /*bits*/) { size_ += tag_size(field) + 4; }
  void integers(int field, std::span<const std::int64_t> values) {
    std::uint64_t size = std::uint64_t{values.size()} * tag_size(field);
    for (const std::int64_t value : values) size += varint_size(static_cast<std::uint64_t>(value));
    size_ += size;
  }
  void floats(int field, std::span<const float> values) {
    size_ += std::uint64_t{values.size()} * (tag_size(field) + 4);
  }

  void raw_data(const Tensor& tensor) {
    // Lazy tensors take no memory, so nothing else keeps their sum from wrapping.
    constexpr std::uint64_t most = std::uint64_t{1} << 62U;
    if (size_ > most || tensor.byte_count() > most) {
      fail(ErrorCode::LimitExceeded, {"the model's tensors hold more than ", most, " bytes"});
    }
    size_ += tensor.byte_count();
  }

 private:
  std::uint64_t size_ = 0;
  std::vector<std::uint64_t> lengths_;
};

class Emitter {
 public:
  /// Numbers are written only where the longest tag and value would fit, so a buffer needs this much to spare.
  static constexpr std::size_t slack = 16;

  /// `buffer` goes to `sink` whenever it is full. One that holds `sizer.size() + slack` bytes never is.
  Emitter(const Sizer& sizer, std::span<char> buffer, const ByteSink& sink)
      : next_length_(sizer.lengths().data()),
        buffer_(buffer),
        cursor_(buffer.data()),
        limit_(buffer.data() + buffer.size() - slack),
        sink_(sink) {}

  template <class Content>
  void message(int field, const Content& content) {
    header(field, *next_length_++);
    content();
  }

  void header(int field, std::uint64_t length) { cursor_ = put_varint(put_tag(cursor_, field, Delimited), length); }
  void raw(std::string_view bytes) {
    if (bytes.size() > static_cast<std::size_t>(limit_ + slack - cursor_)) {
      overflow(bytes);
    } else if (!bytes.empty()) {
      std::memcpy(cursor_, bytes.data(), bytes.size());
      cursor_ += bytes.size();
    }
  }
  void text(int field, std::string_view bytes) {
    header(field, bytes.size());
    raw(bytes);
  }
  void integer(int field, std::int64_t value) { integers(field, {&value, 1}); }
  void float_bits(int field, std::uint32_t bits) { cursor_ = put_fixed(put_tag(cursor_, field, Fixed32), bits); }

  // ONNX does not pack these lists. The cursor is a local, because a store through a `char*` could change a member.
  void integers(int field, std::span<const std::int64_t> values) {
    char* at = cursor_;
    for (const std::int64_t value : values)
      at = put_varint(put_tag(at, field, Varint), static_cast<std::uint64_t>(value));
    cursor_ = at;
  }
  void floats(int field, std::span<const float> values) {
    char* at = cursor_;
    for (const float& value : values)
      at = put_fixed(put_tag(at, field, Fixed32), static_cast<std::uint32_t>(bits_of(value)));
    cursor_ = at;
  }

  void raw_data(const Tensor& tensor) {
    if (const char* bytes = resident_bytes(tensor)) {
      raw({bytes, static_cast<std::size_t>(tensor.byte_count())});
    } else {
      tensor.read([this](std::string_view piece) { raw(piece); });
    }
  }

  void flush() { cursor_ = flush_to(cursor_); }

 private:
  static char* put_varint(char* at, std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) *at++ = static_cast<char>(value | 0x80U);
    *at = static_cast<char>(value);
    return at + 1;
  }

  static char* put_fixed(char* at, std::uint32_t bits) {
    for (unsigned byte = 0; byte < 4; ++byte) at[byte] = static_cast<char>(bits >> (8 * byte));
    return at + 4;
  }

  char* put_tag(char* at, int field, Encoding encoding) {
    return put_varint(at > limit_ ? flush_to(at) : at, tag(field, encoding));
  }

  ONNXDET_NOINLINE char* flush_to(const char* end) {
    if (end != buffer_.data()) sink_({buffer_.data(), static_cast<std::size_t>(end - buffer_.data())});
    return buffer_.data();
  }

  ONNXDET_NOINLINE void overflow(std::string_view bytes) {
    flush();
    bytes.size() < buffer_.size() ? raw(bytes) : sink_(bytes);
  }

  const std::uint64_t* next_length_;
  std::span<char> buffer_;
  char* cursor_;
  const char* limit_;
  const ByteSink& sink_;
};

struct Field {
  std::uint64_t key;
  std::string_view content;  ///< Of a string or a message.
};

/// Cuts the first field, or the whole of a group, off `fields`, which protobuf encoded.
inline Field take_field(std::string_view& fields) {
  const auto take = [&](std::uint64_t size) {
    const std::string_view taken = fields.substr(0, static_cast<std::size_t>(size));
    fields.remove_prefix(taken.size());
    return taken;
  };
  const auto take_varint = [&] {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !fields.empty() && shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1)[0]);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  };
  Field field{take_varint(), {}};
  int open_groups = 0;
  for (std::uint64_t key = field.key;; key = take_varint()) {
    switch (key & 7U) {
      case Varint: take_varint(); break;
      case Fixed64: take(8); break;
      case Fixed32: take(4); break;
      case GroupStart: ++open_groups; break;
      case GroupEnd: --open_groups; break;
      default: field.content = take(take_varint());
    }
    if (open_groups <= 0 || fields.empty()) return field;
  }
}

/// Cuts the leading fields with a number below `field` off `fields`, and returns them. It lets the fields that a loaded
/// entity kept go back in their places.
inline std::string_view take_fields_below(std::string_view& fields, int field) {
  const std::string_view all = fields;
  for (std::string_view rest = fields; !rest.empty() && take_field(rest).key < tag(field, Varint);) fields = rest;
  return all.substr(0, all.size() - fields.size());
}

/// Appends each string or message that `fields` has under the number `field`.
inline void append_contents(std::vector<std::string_view>& contents, std::string_view fields, int field) {
  while (!fields.empty()) {
    const Field next = take_field(fields);
    if (next.key >> 3U == static_cast<std::uint64_t>(field)) contents.push_back(next.content);
  }
}

}  // namespace onnxdet::inline v1::detail::wire
