#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "onnxdet/run/compare_runs.hpp"
#include "onnxdet/run/culprits.hpp"

namespace onnxdet::inline v1 {
namespace detail::run_comparison {

/// The inputs or the outputs of two models.
struct Interface {
  std::vector<ViewPair> pairs;
  std::vector<ValueView> only_first;
  std::vector<ValueView> only_second;
};

/// An input that has a default is a weight to most users, so it pairs by name alone.
inline Interface pair_interface(std::span<const ValueView> first, std::span<const ValueView> second) {
  HashMap<std::string, ValueView> by_name;
  HashSet<std::string> first_names;
  for (const ValueView& value : second) by_name.insert(value.name(), value);
  for (const ValueView& value : first) first_names.insert(value.name());
  std::vector<ValueView> rest;
  for (const ValueView& value : second) {
    if (!first_names.contains(value.name()) && !value.default_value()) rest.push_back(value);
  }
  Interface paired;
  auto next = rest.begin();
  for (const ValueView& value : first) {
    if (const ValueView* namesake = by_name.find(value.name())) {
      paired.pairs.emplace_back(value, *namesake);
    } else if (next != rest.end() && !value.default_value()) {
      paired.pairs.emplace_back(value, *next++);
    } else {
      paired.only_first.push_back(value);
    }
  }
  paired.only_second.assign(next, rest.end());
  return paired;
}

inline NamedData inputs_of_second(const Model& first, const Model& second, const NamedData& inputs) {
  NamedData renamed;
  for (const auto& [a, b] : pair_interface(first.graph().inputs(), second.graph().inputs()).pairs) {
    const std::optional<Type> type = b.type();
    if (const Datum* datum = inputs.find(a.name()))
      renamed.set(b.name(), type && type->is_tensor() ? in_precision(*datum, type->dtype()) : *datum);
  }
  return renamed;
}

}  // namespace detail::run_comparison

ONNXDET_API RunComparison compare_runs(const Model& first, const Model& second, const NamedData& inputs,
                                       const CompareOptions& options) {
  using namespace detail::run_comparison;
  const detail::ComparedModel a{"the first model", detail::FlatModel(first), inputs};
  const detail::ComparedModel b{"the second model", detail::FlatModel(second), inputs_of_second(first, second, inputs)};
  // The models are compared as they are. Only the search needs them inlined.
  const RunResults expected = a.run(first, {.runtime = options.runtime});
  const RunResults actual = b.run(second, {.runtime = options.runtime});

  const Interface outputs = pair_interface(a.flat.model().graph().outputs(), b.flat.model().graph().outputs());
  std::vector<NamedComparison> compared;
  std::vector<detail::ViewPair> differing;
  for (const auto& [x, y] : outputs.pairs) {
    compared.push_back({y.name(), compare_tensors(actual.at(y), expected.at(x), options.tolerances)});
    if (!compared.back().comparison) differing.emplace_back(x, y);
  }
  for (const ValueView& x : outputs.only_first) compared.push_back({x.name(), {false, "only the first model has it"}});
  for (const ValueView& y : outputs.only_second)
    compared.push_back({y.name(), {false, "only the second model has it"}});
  return detail::report_of(
      "output", std::move(compared),
      differing.empty() ? std::vector<Culprit>() : detail::find_culprits(a, b, differing, options));
}

}  // namespace onnxdet::inline v1
