#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxdet/ir/functions.hpp"
#include "onnxdet/print/literals.hpp"
#include "onnxdet/print/respelling.hpp"

namespace onnxdet::inline v1::detail {
namespace respelling {

inline std::string respelled(std::string_view name, bool is_domain = false) {
  std::string out;
  bool is_first = true;
  for (const char c : name) {
    const bool separates = is_domain && c == '.' && !is_first;
    const auto byte = static_cast<unsigned char>(c);
    if (separates || fits_identifier(c, is_first)) {
      out += c;
    } else {
      out += {'_', "0123456789abcdef"[byte >> 4U], "0123456789abcdef"[byte & 15U]};
    }
    is_first = separates;
  }
  return out;
}

}  // namespace respelling

ONNXDET_API void respell_functions(ModelEditor& editor) {
  using respelling::respelled;
  const ModelData& model = editor.model();
  const FunctionIndex index(model);
  HashSet<std::string_view> domains;
  for (const FunctionData& function : model.functions) domains.insert(model.operators[function.op].domain.view());
  const auto domain_for = [&](std::string_view domain) {
    return domains.contains(domain) ? respelled(domain, true) : std::string(domain);
  };
  const auto operator_for = [&](OperatorId id, bool is_function) {
    const OperatorData op = model.operators[id];
    return is_function ? editor.intern_operator(domain_for(op.domain), respelled(op.name), respelled(op.overload))
                       : editor.intern_operator(domain_for(op.domain), op.name, op.overload);
  };

  for (std::uint32_t i = 0; i < model.nodes.size() && !model.functions.empty(); ++i) {
    const NodeId node{i};
    const bool is_call = index.called_by(node).has_value();
    std::vector<Attribute> attributes(model.attributes_of(node).begin(), model.attributes_of(node).end());
    for (Attribute& attribute : attributes) {
      if (attribute.is_reference())
        attribute = {attribute.name(), AttributeReference{respelled(attribute.reference()), attribute.kind()}};
      if (is_call) attribute = attribute.renamed(respelled(attribute.name()));
    }
    editor.set_attributes(node, attributes);
    editor.set_operator(node, operator_for(model.nodes[node].op, is_call));
  }
  for (std::size_t i = 0; i < model.functions.size(); ++i) {
    FunctionData& function = editor.function(i);
    function.op = operator_for(function.op, true);
    for (std::string& name : function.attributes) name = respelled(name);
    for (Attribute& attribute : function.attribute_defaults) attribute = attribute.renamed(respelled(attribute.name()));
    for (OpsetImport& import : function.imports) import.domain = domain_for(import.domain);
  }
  for (OpsetImport& import : editor.header().imports) import.domain = domain_for(import.domain);
}

}  // namespace onnxdet::inline v1::detail
