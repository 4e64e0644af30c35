#pragma once

#include <algorithm>

#include "onnxdet/inspect/literals.hpp"
#include "onnxdet/inspect/respelling.hpp"
#include "onnxdet/ir/functions.hpp"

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

ONNXDET_API void respell_functions(ModelData& model) {
  using respelling::respelled;
  const FunctionIndex index(model);
  for (Attribute& attribute : model.attributes) {
    if (attribute.is_reference())
      attribute = {attribute.name(), AttributeReference{respelled(attribute.reference()), attribute.kind()}};
  }
  std::vector<std::string> domains;
  for (FunctionData& function : model.functions) {
    for (std::string& name : function.attributes) name = respelled(name);
    for (Attribute& attribute : function.attribute_defaults) attribute = attribute.renamed(respelled(attribute.name()));
    OperatorData& op = model.operators[function.op];
    op.name = model.text.store(respelled(op.name));
    op.overload = model.text.store(respelled(op.overload));
    domains.emplace_back(op.domain);
  }
  for (std::uint32_t i = 0; i < model.nodes.size(); ++i) {
    if (!index.called_by(NodeId{i})) continue;
    const Run run = model.nodes[NodeId{i}].attributes;
    for (Attribute& attribute : std::span(model.attributes).subspan(run.start, run.size))
      attribute = attribute.renamed(respelled(attribute.name()));
  }

  std::sort(domains.begin(), domains.end());
  const auto domain_for = [&](std::string_view domain) {
    return std::binary_search(domains.begin(), domains.end(), domain) ? respelled(domain, true) : std::string(domain);
  };
  for (OperatorData& op : model.operators) op.domain = model.text.store(domain_for(op.domain));
  for (OpsetImport& import : model.imports) import.domain = domain_for(import.domain);
  for (FunctionData& function : model.functions) {
    for (OpsetImport& import : function.imports) import.domain = domain_for(import.domain);
  }
}

}  // namespace onnxdet::inline v1::detail
