// Indexing with numpy's meaning: `x(0, slice(1, -1), ellipsis, newaxis)`, and `x.at(0).set(v)` for assignment.
//
// It uses parentheses because `x[1, 2]` would compile in C++20, and mean `x[2]`.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "onnxdet/ops/index.hpp"

namespace onnxdet::inline v1 {

/// The elements that `Value::at` selects.
class Selection {
 public:
  /// A copy of the value in which they are `update`, broadcast to their shape. Where an array names a position twice,
  /// the runtime chooses which update counts.
  [[nodiscard]] ONNXDET_API Value set(const Operand& update, SourceLocation location = SourceLocation::current()) const;

 private:
  friend class Value;
  Selection(Value value, std::vector<Index> indices) : value_(value), indices_(std::move(indices)) {}

  Value value_;
  std::vector<Index> indices_;
};

template <class... Rest>
Value Value::operator()(const Index& first, const Rest&... rest) const {
  const Index indices[] = {first, rest...};
  return (*this)(std::span<const Index>(indices), first.location);
}

template <class... Rest>
auto Value::at(const Index& first, const Rest&... rest) const {
  return Selection(*this, {first, rest...});
}

inline Selection Value::at(std::span<const Index> indices) const { return {*this, {indices.begin(), indices.end()}}; }

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/ops/indexing.ipp"
#endif
