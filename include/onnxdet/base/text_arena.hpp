// Storage for many small strings that never move.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "onnxdet/base/config.hpp"
#include "onnxdet/base/flat_array.hpp"

namespace onnxdet::inline v1::detail {

/// A string in a `TextArena`, valid while that arena or a copy of it lives.
class Name {
 public:
  Name() = default;

  bool empty() const { return sized_text_ == nullptr; }

  std::string_view view() const {
    if (empty()) return {};
    std::uint32_t size = 0;
    std::memcpy(&size, sized_text_, sizeof size);
    return {sized_text_ + sizeof size, size};
  }

  operator std::string_view() const { return view(); }

 private:
  friend class TextArena;
  explicit Name(const char* sized_text) : sized_text_(sized_text) {}

  const char* sized_text_ = nullptr;
};

/// A copy shares what is stored already, and stores new text apart.
class TextArena {
 public:
  TextArena() = default;
  TextArena(const TextArena& other) : blocks_(other.blocks_) {}
  TextArena(TextArena&& other) noexcept { *this = std::move(other); }
  TextArena& operator=(const TextArena& other) { return *this = TextArena(other); }
  TextArena& operator=(TextArena&& other) noexcept {
    std::swap(blocks_, other.blocks_);
    std::swap(free_, other.free_);
    std::swap(free_size_, other.free_size_);
    return *this;
  }

  Name store(std::string_view text) {
    if (text.empty()) return {};
    const auto size = static_cast<std::uint32_t>(text.size());
    const std::size_t needed = sizeof size + text.size();
    if (needed > free_size_) add_block(needed);
    char* start = free_;
    std::memcpy(start, &size, sizeof size);
    std::memcpy(start + sizeof size, text.data(), text.size());
    free_ += needed;
    free_size_ -= needed;
    return Name(start);
  }

 private:
  ONNXDET_NOINLINE void add_block(std::size_t needed) {
    const std::size_t size = needed + (blocks_.size() < 8 ? std::size_t{256} << blocks_.size() : 65536);
    blocks_.push_back(std::shared_ptr<char[]>(new char[size]));
    free_ = blocks_.back().get();
    free_size_ = size;
  }

  FlatArray<std::shared_ptr<char[]>> blocks_;
  char* free_ = nullptr;
  std::size_t free_size_ = 0;
};

}  // namespace onnxdet::inline v1::detail
