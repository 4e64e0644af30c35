// Replaces the nodes of a model that a runtime would get wrong by their workarounds.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/lower/target.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

struct Mending {
  const Judge& judge;
  OperatorLibrary operators;
  /// Chooses among the nodes that the judge finds a bug in, by the name of their first output. Without it, all are
  /// mended.
  std::function<bool(std::string_view output, const Obstacle&)> is_wanted{};
  /// The version of the default domain, for a model that does not import it yet.
  int added_opset = oldest_opset;
};

/// Returns nothing if no node is replaced. A node without a workaround stays. It adds a note for each kind of bug.
ONNXDET_API std::optional<Model> mend(const Model& model, const Mending& mending, std::vector<std::string>& notes);

/// The same for just the patterns that the optimizer of the target's runtime, or by default of onnxruntime, gets wrong.
/// Any transform can bring such a pattern about, by removing a node or by making a value constant. Those
/// that `source` has too are left.
ONNXDET_API std::optional<Model> mend_for_optimizer(const Model& model, const Target& target,
                                                    const OperatorLibrary& operators, std::vector<std::string>& notes,
                                                    const Model* source = nullptr);

/// A bug, as the name of its node's first output and the words that describe it.
using BugSet = HashSet<CompoundKey<std::string, std::string>>;
ONNXDET_API BugSet bugs_in(const Model& model, const Judge& judge, const OperatorLibrary& operators);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/mend.ipp"
#endif
