// Which value of one model should equal which of another, found from structure alone.
//
// It starts from pairs of outputs and goes back. Where `diff` pairs the two producers, their operands are the next
// pairs: what one operator reads in one slot must agree, whichever nodes made it. Elsewhere one model says the same in
// other nodes, as after `convert` or `simplify`, and the next pairs are the results of the nearest paired nodes.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/numbers/datum.hpp"

namespace onnxdet::inline v1::detail {

using ViewPair = std::pair<ValueView, ValueView>;

/// The inputs or the outputs of two models.
struct Interface {
  std::vector<ViewPair> pairs;
  std::vector<ValueView> only_first;
  std::vector<ValueView> only_second;
};

/// By name, and the rest in order. An input that has a default is a weight to most users, so it pairs by name alone.
ONNXDET_API Interface pair_interface(std::span<const ValueView> first, std::span<const ValueView> second);

/// The inputs of `first`, under the names and in the floating types of `second`.
ONNXDET_API NamedData inputs_of_second(const Model& first, const Model& second, const NamedData& inputs);

/// `datum`, in the floating type `dtype` if it is a tensor of another one.
inline Datum in_precision(const Datum& datum, DataType dtype) {
  const bool is_cast = datum.is_tensor() && is_floating(datum.tensor().dtype()) && is_floating(dtype);
  return is_cast ? datum.tensor().cast(dtype) : datum;
}

struct ValuePair {
  ValueView first;
  ValueView second;
  std::vector<std::size_t> sources{};  ///< The pairs that it is computed from. They come before it.
  /// Operands of which either is a weight or an input. They count as part of the node that reads them.
  std::vector<ViewPair> leaves{};
  /// In each model one node leads from the sources and leaves to it, and not a stretch of several.
  bool is_one_node = false;
  /// One operator, version, set of attributes and wiring: given equal sources and leaves, it gives equal results.
  bool has_same_nodes = false;
};

/// In the order of the second model. Only the main graphs are looked at.
ONNXDET_API std::vector<ValuePair> pair_values(const Model& first, const Model& second,
                                               std::span<const ViewPair> outputs);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/value_pairs.ipp"
#endif
