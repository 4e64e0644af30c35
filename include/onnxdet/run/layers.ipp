#pragma once

#include <optional>

#include "onnxdet/base/sort.hpp"
#include "onnxdet/run/culprits.hpp"
#include "onnxdet/run/layers.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API std::vector<LayerError> compare_layers(const Model& first, const Model& second, const NamedData& inputs,
                                                   const RuntimeOptions& options) {
  using namespace detail;
  const ComparedModel a{"the first model", FlatModel(first), inputs};
  const ComparedModel b{"the second model", FlatModel(second), inputs_of_second(first, second, inputs)};
  const RunResults expected = a.run_for_all_values(options);
  const RunResults actual = b.run_for_all_values(options);

  // Quantizing replaces operators and mostly keeps names, and converting does the opposite. The nearer one is meant.
  HashMap<ValueId, LayerError> nearest;
  const auto consider = [&](const ValueView& x, const ValueView& y) {
    if (!is_computed(x) || !is_computed(y) || y.graph() != b.flat.model().graph()) return;
    const std::optional<VectorError> error = vector_error(actual.at(y), expected.at(x));
    if (!error) return;
    const LayerError row{y.name(), x.name(), x.producer()->op(), error->relative, error->cosine};
    if (!nearest.insert(id_of(x), row) && row.relative_error < nearest[id_of(x)].relative_error)
      nearest[id_of(x)] = row;
  };
  const Interface outputs = pair_interface(a.flat.model().graph().outputs(), b.flat.model().graph().outputs());
  for (const ValuePair& pair : pair_values(a.flat.model(), b.flat.model(), outputs.pairs))
    consider(pair.first, pair.second);
  std::vector<LayerError> rows;
  for (const ValueView& x : a.flat.computed_values()) {
    if (const std::optional<ValueView> namesake = b.flat.model().find_value(x.name())) consider(x, *namesake);
    if (const LayerError* row = nearest.find(id_of(x))) rows.push_back(*row);
  }
  sort_stably(rows, [](const LayerError& x, const LayerError& y) { return x.relative_error > y.relative_error; });
  return rows;
}

}  // namespace onnxdet::inline v1
