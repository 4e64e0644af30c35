// Keeps a tree shallow enough for onnxruntime, which loads it by recursion, with one call for each member of a set.
//
// With a stack of 8 MiB, release 1.26 crashes between 12,000 and 14,000 levels. So the large sets of a deeper tree are
// taken out. Other trees test them, part by part, and put the answers into columns in front of the rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "onnxdet/lower/trees/reader.hpp"

namespace onnxdet::inline v1::detail::trees {

inline constexpr std::size_t most_levels = 10'000;
/// A part of a set is small enough for a stack of 1 MiB.
inline constexpr std::uint32_t members_in_a_part = 1024;

class SetColumns {
 public:
  /// Returns a copy of a settled tree that is too deep, in which the largest sets are tests of the columns -1, -2 and
  /// so on. Returns nothing for any other tree. It is an error if the tree is too deep even without its sets.
  ONNXDET_API std::optional<Pool> take_sets_from(const Pool& tree, std::int64_t tree_id);

  std::int64_t count() const { return next_position(sets_.nodes); }
  /// Returns a tree for each part of each set, with `count()` scores. A score is 1 where its set has the row's feature,
  /// and otherwise 0. `dtype` is that of the settled trees.
  ONNXDET_API Ensemble as_trees(DataType dtype) const;

 private:
  Pool sets_;
};

}  // namespace onnxdet::inline v1::detail::trees

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/trees/depth.ipp"
#endif
