// Finds which node of one structure is which node of another, in linear time.
//
// An edit changes the ancestors of the nodes after it and the descendants of those before it, and never both. So a hash
// of either identifies every node but the edited one. Between two edits both hashes fail; there the pairing spreads
// from weights that occur once, and along the edges from nodes that are paired already.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxdet/compare/matching.hpp"

namespace onnxdet::inline v1::detail {

/// Hashes of each record, under one notion of equal nodes.
struct Lineage {
  std::vector<std::uint64_t> own;
  std::vector<std::uint64_t> ancestors;
  std::vector<std::uint64_t> descendants;
};

struct Neighbourhoods {
  ONNXDET_API explicit Neighbourhoods(const Structure& source);

  struct Use {
    std::uint32_t reader;
    std::uint32_t slot;
  };

  std::span<const Use> uses_of(std::uint32_t record) const {
    return {uses.data() + first_use[record], first_use[record + 1] - first_use[record]};
  }

  const Structure& structure;
  Lineage exact;    ///< With attributes and weights.
  Lineage outline;  ///< Operators alone, which survive retraining.
  std::vector<Use> uses;
  std::vector<std::uint32_t> first_use;
};

/// Which evidence is trusted first. Each misleads on some repetitive graph.
enum class Lead : std::uint8_t { Names, Ancestors, Descendants };

ONNXDET_API void pair_nodes(Matching& matching, const Neighbourhoods& first, const Neighbourhoods& second, Lead lead);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/match_strategy.ipp"
#endif
