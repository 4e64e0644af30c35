#pragma once

#include <utility>

#include "onnxdet/model/state.hpp"
#include "onnxdet/print/literals.hpp"
#include "onnxdet/print/view_text.hpp"

namespace onnxdet::inline v1 {
namespace detail::view_text {

inline void append_names(std::string& out, const ModelData& model, std::span<const ValueId> values) {
  const char* separator = "";
  for (const ValueId value : values) {
    out += std::exchange(separator, ", ");
    if (value != ValueId::none) append_name(out, model.values[value].name);
  }
}

inline void append_interface(std::string& out, const GraphView& graph) {
  const ModelData& model = state_of(graph).data;
  out += " (";
  append_names(out, model, fed_inputs(model, id_of(graph)));
  out += ") => (";
  append_names(out, model, model.graphs[id_of(graph)].outputs);
  out += ')';
}

}  // namespace detail::view_text

ONNXDET_API void append_text(std::string& out, const ValueView& value) {
  out += detail::text({detail::quote(value.name())});
  if (const std::optional<Type> type = value.type()) out += detail::text({": ", *type});
}

ONNXDET_API void append_text(std::string& out, const NodeView& node) {
  using namespace detail;
  const ModelData& model = state_of(node).data;
  if (!node.name().empty()) {
    append_name(out += '[', node.name());
    out += "] ";
  }
  view_text::append_names(out, model, model.outputs_of(id_of(node)));
  append_operator(out += " = ", node.domain(), node.op(), model.operator_of(id_of(node)).overload);
  const char* separator = " <";
  for (const Attribute& attribute : node.attributes()) append_text(out += std::exchange(separator, ", "), attribute);
  out += node.attributes().empty() ? " (" : "> (";
  view_text::append_names(out, model, model.inputs_of(id_of(node)));
  out += ')';
}

ONNXDET_API void append_text(std::string& out, const GraphView& graph) {
  detail::view_text::append_interface(out += detail::text({"graph ", detail::quote(graph.name())}), graph);
}

ONNXDET_API void append_text(std::string& out, const FunctionView& function) {
  detail::append_operator(out += "function ", function.domain(), function.name(), function.overload());
  detail::view_text::append_interface(out, function.body());
}

ONNXDET_API void append_text(std::string& out, const Attribute& attribute) {
  detail::append_identifier(out, attribute.name());
  detail::append_value(out += " = ", attribute, detail::brief_literals);
}

ONNXDET_API void append_text(std::string& out, const Tensor& tensor) {
  append_text(out, tensor.type());
  // The hash that stands for a large tensor would read all of it.
  if (tensor.element_count() <= detail::brief_literals.tensor_elements)
    detail::append_data(out += ' ', tensor, detail::brief_literals);
}

}  // namespace onnxdet::inline v1
