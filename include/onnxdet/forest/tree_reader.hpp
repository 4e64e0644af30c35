// Checks one described tree, and reads it as the plain nodes that the writer takes.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/shape.hpp"
#include "onnxdet/forest/description.hpp"
#include "onnxdet/lower/trees/nodes.hpp"

namespace onnxdet::inline v1::detail::trees {

/// It keeps its memory from one tree to the next.
class TreeReader {
 public:
  TreeReader(const Dim& features, std::int64_t outputs) : features_(features), outputs_(outputs) {}

  /// Fills `pool()`. `number` is what errors call the tree.
  ONNXDET_API Root read(const Forest::Tree& tree, std::int64_t number);
  const Pool& pool() const { return pool_; }

 private:
  ONNXDET_API void add_split(const Forest::Split& split);
  ONNXDET_API void add_leaf(const Forest::Leaf& leaf, const Forest::Tree& tree);
  ONNXDET_API void index_ids();
  /// The entry for an id: its node's position, or `nowhere`.
  ONNXDET_API std::uint32_t& position_of(std::int64_t id);
  ONNXDET_API std::uint32_t link(std::int64_t parent, std::int64_t child);
  ONNXDET_API std::uint32_t find_root();
  [[noreturn]] ONNXDET_API void refuse(std::int64_t node, Pieces cause) const;

  static constexpr std::uint32_t nowhere = UINT32_MAX;

  Dim features_;
  std::int64_t outputs_;
  std::int64_t number_ = 0;
  Pool pool_;
  /// Ids usually lie close to 0, and are then looked up without hashing. The table's middle is id 0.
  std::vector<std::uint32_t> near_ids_;
  HashMap<std::int64_t, std::uint32_t> far_ids_;
  std::vector<std::uint32_t> parents_;
};

}  // namespace onnxdet::inline v1::detail::trees

#if ONNXDET_WITH_BODIES
#include "onnxdet/forest/tree_reader.ipp"
#endif
