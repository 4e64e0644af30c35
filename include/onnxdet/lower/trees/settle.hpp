// Brings one tree into the form that onnxruntime and the specification read alike, in the type of the rows.
//
// A settled tree has its root first and each true branch before the false one, whatever the order of its source, and
// no two branches meet. Its tests are the four of order and `Member`; each of its leaves has at least one vote.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/lower/trees/nodes.hpp"

namespace onnxdet::inline v1::detail::trees {

/// Whether onnxruntime compares a feature with each of these members, which are of `dtype`. For any other set of
/// TreeEnsemble, it drops the feature's fraction and looks that up.
ONNXDET_API bool is_small_set(std::span<const Bits> members, DataType dtype);

struct SettleOptions {
  DataType dtype = DataType::Float;  ///< Float or double.
  DataType weight_type = DataType::Float;
  /// The rows are doubles all the same, so that a threshold must be exact in `dtype`.
  bool exact = false;
  /// Whether votes are summed, so that one of 0 means nothing.
  bool sums = true;
  bool needs_split = false;
  /// How many nodes, votes and members all trees may have together, once shared branches are written out.
  std::size_t budget = SIZE_MAX;
};

class Settler {
 public:
  explicit Settler(const SettleOptions& options) : options_(options) {}

  /// The result lasts until the next call. An error names the tree and the node.
  ONNXDET_API const Pool& settle(const Pool& source, Root root);

 private:
  /// A node of the source that is yet to be copied, and the copy whose branch leads to it.
  struct Branch {
    std::uint32_t node;
    std::uint32_t parent;
    bool is_true;
  };

  ONNXDET_API void add_leaf(const Pool& source, const Node& leaf);
  ONNXDET_API void add_comparison(const Node& split);
  ONNXDET_API void add_set(const Pool& source, const Node& split);
  ONNXDET_API void add_spacer(std::int64_t feature);
  /// Appends a split, whose branches lead to these nodes of the source.
  ONNXDET_API void add_split(const Node& split, std::uint32_t if_true, std::uint32_t if_false);
  [[noreturn]] ONNXDET_API void refuse(const Node& node, ErrorCode code, Pieces cause) const;

  SettleOptions options_;
  std::int64_t tree_id_ = 0;
  std::size_t spent_ = 0;
  Pool tree_;
  FlatArray<Branch> pending_;
};

}  // namespace onnxdet::inline v1::detail::trees

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/trees/settle.ipp"
#endif
