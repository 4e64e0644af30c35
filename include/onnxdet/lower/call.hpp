// A node in the making: what adapters, workarounds and rewrites read, change and hand to an `Emitter`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

using Integers = std::vector<std::int64_t>;

/// The `perm` of the Transpose that undoes one with this.
inline Integers inverse_of(const Integers& permutation) {
  Integers inverse(permutation.size());
  for (std::size_t i = 0; i < permutation.size(); ++i)
    inverse[static_cast<std::size_t>(permutation[i])] = static_cast<std::int64_t>(i);
  return inverse;
}

/// It is a copy, so it stays valid while the model is edited.
struct Call {
  std::string_view name;
  std::vector<ValueId> inputs{};  ///< `ValueId::none` for an absent one.
  std::vector<Attribute> attributes{};
  std::size_t output_count = 1;

  ValueId input(std::size_t index = 0) const { return index < inputs.size() ? inputs[index] : ValueId::none; }
  bool has_input(std::size_t index) const { return input(index) != ValueId::none; }
  /// Absent inputs at the end lose their slots.
  ONNXDET_API void set_input(std::size_t index, ValueId value);

  /// Null if the node does not have it.
  const Attribute* attribute(std::string_view attribute_name) const {
    return find_attribute(attributes, attribute_name);
  }
  /// Replaces the attribute of that name, or else adds it at the end.
  ONNXDET_API void set(Attribute value);
  /// Removes the attribute, and returns it.
  ONNXDET_API std::optional<Attribute> take(std::string_view attribute_name);
};

/// Copies a node of a model, without the attributes that have no value.
ONNXDET_API Call call_of(const ModelData& model, NodeId node);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/call.ipp"
#endif
