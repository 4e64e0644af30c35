// The array under every table and map, and for lists that stay inside the library: as much of a vector as they need.
//
// `std::vector` copies to new memory each time it grows, and touching new pages is half of what a large graph costs.
// Here plain items grow by `realloc`, which can remap a large block instead. A `std::vector` also brings a hundred
// functions to compile for each type of item, and the library has some hundred such types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1::detail {

template <class Item>
class FlatArray {
 public:
  FlatArray() = default;
  // They delegate, so that the destructor runs if an item throws.
  explicit FlatArray(std::size_t size) : FlatArray() {
    reserve(size);
    while (size_ < size) push_back(Item());
  }
  FlatArray(const FlatArray& other) : FlatArray() {
    reserve(other.size_);
    for (const Item& item : other) append(item);
  }
  FlatArray(FlatArray&& other) noexcept { swap(other); }
  FlatArray& operator=(FlatArray other) noexcept {
    swap(other);
    return *this;
  }
  ~FlatArray() {
    clear();
    std::free(address(0));
  }

  void push_back(Item item) {
    if (size_ == capacity_) reallocate(2 * capacity_ + 4);
    new (address(size_++)) Item(std::move(item));
  }
  void pop_back() { items_[--size_].~Item(); }
  void clear() {
    while (size_ > 0) pop_back();
  }
  void reserve(std::size_t capacity) {
    if (capacity > capacity_) reallocate(capacity);
  }
  void resize(std::size_t size, Item fill) {  // NOLINT(performance-unnecessary-value-param): it may be one of ours.
    if (size > capacity_) reallocate(size > 2 * capacity_ ? size : 2 * capacity_);
    while (size_ > size) pop_back();
    while (size_ < size) append(fill);
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item& operator[](std::size_t index) { return items_[index]; }
  const Item& operator[](std::size_t index) const { return items_[index]; }
  const Item& front() const { return items_[0]; }
  Item& back() { return items_[size_ - 1]; }
  const Item& back() const { return items_[size_ - 1]; }
  Item* begin() { return items_; }
  Item* end() { return items_ + size_; }
  const Item* begin() const { return items_; }
  const Item* end() const { return items_ + size_; }

 private:
  void* address(std::size_t index) const { return static_cast<void*>(items_ + index); }

  void append(const Item& item) {
    new (address(size_)) Item(item);
    ++size_;
  }

  void swap(FlatArray& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  ONNXDET_NOINLINE void reallocate(std::size_t capacity) {
    constexpr std::size_t each = sizeof(Item);  // NOLINT(bugprone-sizeof-expression): an item may be a pointer.
    constexpr bool is_plain = std::is_trivially_copyable_v<Item>;
    void* block =
        capacity <= PTRDIFF_MAX / each ? std::realloc(is_plain ? address(0) : nullptr, capacity * each) : nullptr;
    if (block == nullptr) throw std::bad_alloc();
    if constexpr (!is_plain) {
      static_assert(std::is_nothrow_move_constructible_v<Item>);
      for (std::size_t i = 0; i < size_; ++i) {
        new (static_cast<Item*>(block) + i) Item(std::move(items_[i]));
        items_[i].~Item();
      }
      std::free(address(0));
    }
    items_ = static_cast<Item*>(block);
    capacity_ = capacity;
  }

  Item* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace onnxdet::inline v1::detail
