#pragma once

#include <vector>

#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API bool TypeSet::contains(const Type& type) const {
  const auto holds = [](std::uint32_t mask, const Type& tensor) {
    return tensor.is_tensor() && !detail::is_newer(tensor.dtype()) &&
           ((mask >> static_cast<unsigned>(tensor.dtype())) & 1U) != 0;
  };
  const auto holds_map = [&](std::uint32_t by_int64, std::uint32_t by_string, const Type& map) {
    return holds(map.key() == DataType::Int64    ? by_int64
                 : map.key() == DataType::String ? by_string
                                                 : 0,
                 map.element());
  };
  if (holds(tensors, type) || *this == TypeSet{}) return true;
  if (!type.has_element()) return false;
  if (type.kind() == TypeKind::Map) return holds_map(int64_maps, string_maps, type);
  const Type& element = type.element();
  if (type.kind() == TypeKind::Optional) {
    return element.kind() == TypeKind::Sequence ? holds(optional_sequences, element.element())
                                                : holds(optional_tensors, element);
  }
  return element.kind() == TypeKind::Map ? holds_map(int64_map_sequences, string_map_sequences, element)
                                         : holds(sequences, element);
}

ONNXDET_API void append_text(std::string& out, const TypeSet& set) {
  const struct {
    std::uint32_t mask;
    const char* before;
    const char* after;
  } forms[] = {{set.tensors, "", ""},
               {set.sequences, "seq(", ")"},
               {set.optional_tensors, "optional(", ")"},
               {set.optional_sequences, "optional(seq(", "))"},
               {set.int64_maps, "map(int64,", ")"},
               {set.string_maps, "map(string,", ")"},
               {set.int64_map_sequences, "seq(map(int64,", "))"},
               {set.string_map_sequences, "seq(map(string,", "))"}};
  const char* between_forms = "";
  for (const auto& form : forms) {
    if (form.mask == 0) continue;
    out += std::exchange(between_forms, " or ");
    const char* before = form.before;
    for (int code = 1; code <= detail::data_type_count; ++code) {
      if (((form.mask >> code) & 1U) != 0)
        out += detail::text({std::exchange(before, "|"), static_cast<DataType>(code)});
    }
    out += form.after;
  }
  if (set == TypeSet{}) out += "any type";
}

ONNXDET_API const detail::AttributeSpecView* detail::Signature::attribute(std::string_view attribute_name) const {
  for (const AttributeSpecView& spec : attributes) {
    if (spec.name == attribute_name) return &spec;
  }
  return nullptr;
}

ONNXDET_API OperatorSignature detail::copy_of(const Signature& signature) {
  OperatorSignature copy{std::string(signature.domain), std::string(signature.name), signature.since};
  const auto owned = [](const ParameterView& view) {
    return Parameter{std::string(view.name), view.types, std::string(view.type_variable), view.arity};
  };
  for (const ParameterView& input : signature.inputs) copy.inputs.push_back(owned(input));
  for (const ParameterView& output : signature.outputs) copy.outputs.push_back(owned(output));
  for (const AttributeSpecView& spec : signature.attributes) {
    copy.attributes.push_back(
        {std::string(spec.name), spec.kind, spec.presence, spec.default_int, std::string(spec.default_string)});
  }
  return copy;
}

}  // namespace onnxdet::inline v1
