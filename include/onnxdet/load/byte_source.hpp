// Bytes that are in memory, or in a file of which only a small window is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "onnxdet/base/file.hpp"

namespace onnxdet::inline v1::detail::reading {

inline constexpr std::size_t longest_varint = 10;

/// The caller keeps every position within `size()`, and the bytes or the file alive.
class ByteSource {
 public:
  explicit ByteSource(std::string_view bytes) : size_(bytes.size()), window_(bytes) {}
  ByteSource(const File& file, std::size_t size) : file_(&file), size_(size) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;

  std::size_t size() const { return size_; }

  /// Returns the next `count` bytes, or the first few thousand of them. They are valid until the next call.
  std::string_view peek(std::size_t position, std::size_t count) {
    count = std::min(count, window_bytes);
    if (position < start_ || position + count > start_ + window_.size()) move_window(position);
    return {window_.data() + (position - start_), count};
  }

  /// Reads a varint and moves `position` past it. Returns false if it does not end before `end`.
  bool take_varint(std::size_t& position, std::size_t end, std::uint64_t& value) {
    if (position < end && position - start_ < window_.size()) {
      value = static_cast<unsigned char>(window_[position - start_]);
      if (value < 0x80) {
        ++position;
        return true;
      }
    }
    return take_any_varint(position, end, value);
  }

  void copy(std::size_t position, std::size_t count, char* out) const {
    if (file_ != nullptr) return file_->read(position, out, count);
    window_.copy(out, count, position);
  }

 private:
  static constexpr std::size_t window_bytes = 16384;

  bool take_any_varint(std::size_t& position, std::size_t end, std::uint64_t& value) {
    value = 0;
    unsigned shift = 0;
    for (const char next : peek(position, std::min(end - position, longest_varint))) {
      const auto byte = static_cast<unsigned char>(next);
      ++position;
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return true;
      shift += 7;
    }
    return false;
  }

  void move_window(std::size_t position) {
    buffer_.resize(std::min(window_bytes, size_ - position));
    file_->read(position, buffer_.data(), buffer_.size());
    start_ = position;
    window_ = buffer_;
  }

  const File* file_ = nullptr;
  std::size_t size_;
  std::size_t start_ = 0;
  std::string_view window_;
  std::string buffer_;
};

}  // namespace onnxdet::inline v1::detail::reading
