// A vector of trivially copyable items that grows by `realloc`.
//
// `std::vector` copies to new memory each time it grows, and touching new pages is half of what a large graph costs.
// An allocator can grow a large block by remapping it instead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

namespace onnxdet::inline v1::detail {

template <class Item>
class FlatArray {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  FlatArray() = default;
  FlatArray(const FlatArray& other) {
    if (other.empty()) return;
    reallocate(other.size_);
    std::memcpy(address(0), other.address(0), other.size_ * sizeof(Item));
    size_ = other.size_;
  }
  FlatArray(FlatArray&& other) noexcept { swap(other); }
  FlatArray& operator=(FlatArray other) noexcept {
    swap(other);
    return *this;
  }
  ~FlatArray() { std::free(address(0)); }

  void push_back(Item item) {
    if (size_ == capacity_) reallocate(2 * capacity_ + 4);
    new (address(size_++)) Item(item);
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  void reserve(std::size_t capacity) {
    if (capacity > capacity_) reallocate(capacity);
  }
  void resize(std::size_t size, Item fill) {
    if (size > capacity_) reallocate(size > 2 * capacity_ ? size : 2 * capacity_);
    for (std::size_t i = size_; i < size; ++i) new (address(i)) Item(fill);
    size_ = size;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item& operator[](std::size_t index) { return items_[index]; }
  const Item& operator[](std::size_t index) const { return items_[index]; }
  Item& back() { return items_[size_ - 1]; }
  Item* begin() { return items_; }
  Item* end() { return items_ + size_; }
  const Item* begin() const { return items_; }
  const Item* end() const { return items_ + size_; }

 private:
  void* address(std::size_t index) const { return static_cast<void*>(items_ + index); }

  void swap(FlatArray& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline]] void reallocate(std::size_t capacity) {
    constexpr std::size_t each = sizeof(Item);  // NOLINT(bugprone-sizeof-expression): an item may be a pointer.
    void* moved = capacity <= PTRDIFF_MAX / each ? std::realloc(address(0), capacity * each) : nullptr;
    if (moved == nullptr) throw std::bad_alloc();
    items_ = static_cast<Item*>(moved);
    capacity_ = capacity;
  }

  Item* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace onnxdet::inline v1::detail
