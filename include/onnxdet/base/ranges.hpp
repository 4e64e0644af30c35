// Questions about a whole range, as plain loops.
//
// The standard library unrolls its searches and builds each from a dozen templates, and every file that includes this
// library would pay for that at a hundred call sites.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace onnxdet::inline v1::detail {

// NOLINTBEGIN(readability-use-anyofallof)

template <class Items, class Test>
constexpr bool any_of(const Items& items, const Test& test) {
  for (const auto& item : items) {
    if (test(item)) return true;
  }
  return false;
}

template <class Items, class Test>
constexpr bool all_of(const Items& items, const Test& test) {
  for (const auto& item : items) {
    if (!test(item)) return false;
  }
  return true;
}

template <class Items, class Item>
constexpr bool has_item(const Items& items, const Item& wanted) {
  for (const auto& item : items) {
    if (item == wanted) return true;
  }
  return false;
}

// NOLINTEND(readability-use-anyofallof)

/// The others keep their order.
template <class Item, class Test>
void erase_where(std::vector<Item>& items, const Test& test) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (test(std::as_const(items[i]))) continue;
    if (kept != i) items[kept] = std::move(items[i]);
    ++kept;
  }
  while (items.size() > kept) items.pop_back();
}

}  // namespace onnxdet::inline v1::detail
