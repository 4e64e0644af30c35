// A stable sort that is compiled once.
//
// `std::sort` leaves equal items in an order that differs between standard libraries, and each use with another type or
// comparison compiles a few kilobytes anew. It is still the one to use for plain numbers.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1::detail {

using PositionOrder = bool (*)(const void* context, std::size_t a, std::size_t b);

/// The positions below `count` as `less` orders them, or nothing if they are in that order already.
ONNXDET_API std::vector<std::size_t> sorted_positions(std::size_t count, PositionOrder less, const void* context);

/// Equal items keep their order.
template <class Item, class Less>
void sort_stably(std::vector<Item>& items, const Less& less) {
  if (items.size() < 2) return;
  const auto by_position = [&](std::size_t a, std::size_t b) { return less(items[a], items[b]); };
  const PositionOrder erased = [](const void* context, std::size_t a, std::size_t b) -> bool {
    return (*static_cast<decltype(by_position)*>(context))(a, b);
  };
  const std::vector<std::size_t> positions = sorted_positions(items.size(), erased, &by_position);
  if (positions.empty()) return;
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const std::size_t position : positions) sorted.push_back(std::move(items[position]));
  items.swap(sorted);
}

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/base/sort.ipp"
#endif
