// A node as a rewrite reads it. It is a copy, so it stays valid while the model is edited.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "onnxdet/infer/definition.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

using Integers = std::vector<std::int64_t>;

/// The node fits its signature. Its shapes have been checked as far as they are known.
struct Operation {
  NodeId id;
  std::string_view name;  ///< Empty outside ONNX's default domain.
  const Signature* signature;
  const Traits* traits;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Attribute> attributes;  ///< None is a reference.

  /// `none` if it is absent.
  ValueId input(std::size_t index = 0) const { return index < inputs.size() ? inputs[index] : ValueId::none; }
  ValueId output(std::size_t index = 0) const { return index < outputs.size() ? outputs[index] : ValueId::none; }
  bool has_input(std::size_t index) const { return input(index) != ValueId::none; }

  const Attribute* attribute(std::string_view attribute_name) const {
    return find_attribute(attributes, attribute_name);
  }
  /// The node's value, else the signature's default, else 0.
  std::int64_t integer(std::string_view attribute_name) const {
    if (const Attribute* given = attribute(attribute_name)) return given->as_int();
    const AttributeSpec* spec = signature->attribute(attribute_name);
    return spec != nullptr ? spec->default_int : 0;
  }
  /// Changes only this copy.
  void set(const Attribute& changed) {
    const auto has_name = [&](const Attribute& given) { return given.name() == changed.name(); };
    const auto found = std::find_if(attributes.begin(), attributes.end(), has_name);
    if (found != attributes.end()) {
      *found = changed;
    } else {
      attributes.push_back(changed);
    }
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
