// A node as a rewrite reads it: a `Call`, with its place in the model and what is known of its operator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/lower/call.hpp"

namespace onnxdet::inline v1::detail {

/// The node fits its signature, and no attribute is a reference. Its shapes have been checked as far as they are known.
/// Its name is empty outside ONNX's default domain.
struct Operation : Call {
  Operation(const ModelData& model, NodeId node, const OperatorDefinition& definition, const Signature& version)
      : Call(call_of(model, node)),
        id(node),
        signature(&version),
        traits(&definition.traits),
        outputs(model.outputs_of(node).begin(), model.outputs_of(node).end()) {
    const bool is_standard = definition.domain.empty() && &definition == find_standard(definition.name);
    name = is_standard ? definition.name : std::string_view();
  }

  NodeId id;
  const Signature* signature;
  const Traits* traits;
  std::vector<ValueId> outputs;

  ValueId output(std::size_t index = 0) const { return index < outputs.size() ? outputs[index] : ValueId::none; }
  /// The node's value, else the signature's default, else 0.
  std::int64_t int_attribute(std::string_view attribute_name) const {
    if (const Attribute* given = attribute(attribute_name)) return given->as_int();
    const AttributeSpecView* spec = signature->attribute(attribute_name);
    return spec != nullptr ? spec->default_int : 0;
  }
};

/// An axis that inference has checked, counted from the front.
inline std::size_t axis_from_front(std::int64_t axis, std::size_t rank) {
  return static_cast<std::size_t>(axis < 0 ? axis + static_cast<std::int64_t>(rank) : axis);
}

/// 0, 1, 2 and so on.
inline Integers first_integers(std::size_t count) {
  Integers numbers;
  for (std::size_t i = 0; i < count; ++i) numbers.push_back(static_cast<std::int64_t>(i));
  return numbers;
}

/// The element types that runtimes move and convert as a matter of course.
constexpr bool is_plain_number(DataType dtype) {
  return dtype == DataType::Bool || (is_integer(dtype) && bit_width(dtype) >= 8) ||
         (is_floating(dtype) && bit_width(dtype) >= 16);
}

}  // namespace onnxdet::inline v1::detail
