// Scores in double from TreeEnsembleRegressor, whose results are floats.
//
// A float holds a small integer exactly. So the node gives the positions of the reached weights in a table of doubles,
// and ordinary nodes look them up and add them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/lower/trees/nodes.hpp"

namespace onnxdet::inline v1::detail::trees {

/// TreeEnsembleRegressor's lists of votes. The votes of a tree are adjacent, and so are those of a leaf.
struct VoteLists {
  std::span<const std::int64_t> trees;
  std::span<const std::int64_t> leaves;
  std::span<std::int64_t> targets;
  std::span<Bits> weights;  ///< Doubles.
};

class LeafTable {
 public:
  /// Rewrites the targets and weights of `votes`, unless `is_needed()` is false. `divisor` is that of the node's own
  /// mean, or 1.
  ONNXDET_API LeafTable(const VoteLists& votes, std::int64_t targets, bool sums, std::int64_t divisor);

  /// Returns false if every result of the node is exact as a float.
  bool is_needed() const { return !numbers_.empty(); }
  /// Returns the node's `n_targets`.
  std::int64_t columns() const { return targets_ * terms_; }
  /// Returns the sums, minima or maxima as doubles, given the node's result.
  ONNXDET_API ValueId look_up(Emitter& emitter, ValueId positions) const;

 private:
  std::int64_t targets_;
  std::int64_t terms_ = 1;  ///< The columns of each score: one for each term of a sum.
  /// A 0, for a column that no leaf votes for, and then the weights in ascending order. So the node can take a minimum
  /// or maximum of the positions.
  std::vector<Bits> numbers_;
};

}  // namespace onnxdet::inline v1::detail::trees

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/trees/leaf_table.ipp"
#endif
