// Whether the runs on which two models agreed can have shown the difference between them.
//
// A node was tested if it leads to an output that held a number, through subgraphs that ran. A node that the other
// model has too need not be tested, and neither need a branch that a constant condition rules out.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/compare/matching.hpp"
#include "onnxdet/run/probe.hpp"

namespace onnxdet::inline v1::detail {

/// Of one of the two models, whose functions are inlined.
class Coverage {
 public:
  ONNXDET_API Coverage(const Model& model, RuntimeOptions runtime);

  /// Notes which outputs held a number, and which subgraphs ran.
  ONNXDET_API void add_run(const NamedData& inputs, const NamedData& results);

  bool has_numbers() const { return !outputs_with_numbers_.empty(); }
  /// Names what differs from the other model and was never tested. Nothing if there is no such thing.
  ONNXDET_API std::optional<std::string> untested_difference(const Model& other) const;

 private:
  ONNXDET_API std::vector<bool> reached_records(const Structure& structure, bool only_tested) const;

  Model model_;
  RuntimeOptions runtime_;
  HashSet<ValueId> outputs_with_numbers_;
  /// Each subgraph that has yet to run, and a weight that is put into it so that a probe can ask for it.
  std::vector<std::pair<GraphId, std::string>> markers_;
  std::optional<Model> marked_;
  std::optional<Probe> probe_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/coverage.ipp"
#endif
