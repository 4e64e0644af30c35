#pragma once

#include <optional>
#include <string>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/print/view_text.hpp"
#include "onnxdet/run/flat_model.hpp"
#include "onnxdet/run/runner.hpp"
#include "onnxdet/run/trace.hpp"

namespace onnxdet::inline v1 {
namespace detail::traces {

/// What the nodes before `node` hand to it.
inline NonFiniteCounts received_by(const NodeView& node, const HashMap<ValueId, NonFiniteCounts>& counts) {
  NonFiniteCounts received;
  for (const ValueView& read : values_read_by(node)) {
    if (const NonFiniteCounts* more = counts.find(id_of(read))) {
      received.nans += more->nans;
      received.infinities += more->infinities;
    }
  }
  return received;
}

inline std::string counts_text(NonFiniteCounts counts) {
  return text({counts.nans, " NaN and ", counts.infinities, " infinite"});
}

}  // namespace detail::traces

ONNXDET_API RunComparison compare_activations(const Model& model, const NamedData& inputs, const NamedData& recorded,
                                              const CompareOptions& options) {
  if (recorded.empty()) detail::fail(ErrorCode::InvalidArgument, {"there are no recorded values to compare with"});
  RunOptions request{.runtime = options.runtime};
  for (const NamedData::Entry& entry : recorded) {
    if (model.value(entry.name).graph() != model.graph())
      detail::fail(ErrorCode::InvalidValue, {detail::quote(entry.name), " is not a value of the main graph"});
    request.values.emplace_back(entry.name);
  }
  const RunResults results = run(model, inputs, request);

  std::vector<NamedComparison> compared;
  std::vector<Culprit> culprits;
  detail::HashSet<detail::ValueId> spoiled;  // It differs, or is computed from a value that does.
  const auto visit = [&](const ValueView& value, bool follows_spoiled) {
    if (follows_spoiled) spoiled.insert(id_of(value));
    const Datum* expected = recorded.find(value.name());
    if (expected == nullptr) return;
    compared.push_back({value.name(), compare_tensors(results.at(value), *expected, options.tolerances)});
    if (compared.back().comparison || !spoiled.insert(id_of(value))) return;
    Culprit& culprit = culprits.emplace_back(Culprit{.value = value.name()});
    culprit.message =
        detail::text({"first difference at ", detail::quote(value.name()), ": ", compared.back().comparison});
    if (const std::optional<NodeView> node = value.producer()) {
      culprit.node = node->name();
      culprit.message += detail::text({"\n  node: ", *node});
    }
  };
  for (const ValueView& value : model.graph().values()) {
    if (!value.producer()) visit(value, false);
  }
  for (const NodeView& node : model.graph().nodes()) {
    const std::vector<ValueView> reads = detail::values_read_by(node);
    const auto is_spoiled = [&](const ValueView& read) { return spoiled.contains(id_of(read)); };
    const bool follows_spoiled = any_of(reads, is_spoiled);
    for (const ValueView& output : node.outputs()) visit(output, follows_spoiled);
  }
  return detail::report_of("value", std::move(compared), std::move(culprits));
}

ONNXDET_API std::vector<Culprit> find_non_finite(const Model& model, const NamedData& inputs,
                                                 const RuntimeOptions& options) {
  using namespace detail;
  const FlatModel flat(model);
  const std::vector<ValueView> computed = flat.computed_values();
  const RunResults results = run(flat.model(), inputs, {{computed.begin(), computed.end()}, options});

  std::vector<Culprit> culprits;
  HashMap<ValueId, NonFiniteCounts> counts;
  for (const ValueView& value : computed) {
    const NonFiniteCounts given = count_non_finite(results.at(value));
    if (given.nans + given.infinities == 0) continue;
    counts.insert(id_of(value), given);
    const NonFiniteCounts received = traces::received_by(*value.producer(), counts);
    if (received.nans > 0 || (given.nans == 0 && received.infinities > 0)) continue;

    Culprit& culprit = culprits.emplace_back(flat.locate(value, "node"));
    culprit.message = text({given.nans > 0 ? "NaN" : "infinity", " starts at ", quote(culprit.value), ": ",
                            traces::counts_text(given), culprit.message});
    for (const ValueView& read : values_read_by(*value.producer())) {
      const NonFiniteCounts held = count_non_finite(datum_of(read, inputs, results));
      if (held.nans + held.infinities > 0)
        culprit.message += text({"\n  it reads ", quote(read.name()), ": ", traces::counts_text(held)});
    }
  }
  return culprits;
}

}  // namespace onnxdet::inline v1
