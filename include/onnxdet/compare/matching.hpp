// Pairs the records of two structures, so that what is left over or unequal is the edit between them.
//
// The smallest edit between two graphs is NP-hard to find. So a few linear strategies each propose a pairing, and the
// one with the fewest differences wins. Any pairing is sound: one that shows no difference is an isomorphism.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxdet/compare/structure.hpp"

namespace onnxdet::inline v1::detail {

class Matching {
 public:
  /// Pairs the main graphs and the functions of one name, and no node yet.
  ONNXDET_API Matching(const Structure& first, const Structure& second);

  std::uint32_t in_second(std::uint32_t record) const { return in_second_[record]; }
  std::uint32_t in_first(std::uint32_t record) const { return in_first_[record]; }
  /// The index of the second structure's body for one of the first's, or `no_record`.
  std::uint32_t body_in_second(std::size_t body) const { return bodies_[body]; }

  /// Pairs two unpaired nodes, and their subgraphs by attribute name.
  ONNXDET_API void pair(std::uint32_t a, std::uint32_t b);
  /// Whether two operands are both absent, both weights, or one result of paired records.
  ONNXDET_API bool corresponds(const Source& a, const Source& b) const;

  /// Ends the pairing, and gives about the number of differences that it shows.
  ONNXDET_API std::size_t settle();
  /// Whether operands differ other than by nodes that were added or removed between them. Only after `settle`.
  ONNXDET_API bool is_rewired(const Source& a, const Source& b) const;

 private:
  ONNXDET_API void pair_graphs(std::uint32_t end_a, std::uint32_t end_b);
  ONNXDET_API void pair_subgraphs(std::span<const Attribute> a, std::span<const Attribute> b);

  const Structure* first_;
  const Structure* second_;
  std::vector<std::uint32_t> in_second_;
  std::vector<std::uint32_t> in_first_;
  std::vector<std::uint32_t> bodies_;
  std::vector<std::uint64_t> read_by_removed_;  ///< Sorted keys of operands, in the second structure's numbers.
  std::vector<std::uint64_t> read_by_added_;
};

/// An absent operand past the end.
inline Source operand_at(std::span<const Source> operands, std::size_t slot) {
  return slot < operands.size() ? operands[slot] : Source();
}

/// Pairs nodes by their place in the walk, which is right whenever the wiring is equal. Settled.
ONNXDET_API Matching match_in_order(const Structure& first, const Structure& second);

/// The best pairing that any strategy finds. Settled.
ONNXDET_API Matching match(const Structure& first, const Structure& second);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/matching.ipp"
#endif
