#pragma once

#include "onnxdet/compare/encoding.hpp"
#include "onnxdet/compare/fingerprint.hpp"
#include "onnxdet/compare/structure.hpp"

namespace onnxdet::inline v1 {
namespace detail::fingerprints {

inline void add_interface(Encoding& out, const ModelData& model) {
  const std::vector<ValueId> inputs = fed_inputs(model, model.main);
  out.count(inputs.size());
  for (const ValueId input : inputs) {
    out.text(model.values[input].name);
    out.type(model.type_of(input));
  }
  out.count(model.graphs[model.main].outputs.size());
  for (const ValueId output : model.graphs[model.main].outputs) {
    const std::optional<Type> type = shapeless_type(model, output);
    out.text(output == ValueId::none ? std::string_view() : model.values[output].name.view());
    out.type(type ? &*type : nullptr);
  }
}

inline void add_signature(Encoding& out, const ModelData& model, const FunctionData& function) {
  out.hash(operator_digest(model.operators[function.op]));
  const std::vector<std::string> required = required_attributes(function);
  out.count(required.size());
  for (const std::string& name : required) out.text(name);
  out.attributes(function.attribute_defaults);
}

inline void add_record(Encoding& out, const Structure& structure, std::uint32_t index) {
  const Record& record = structure.records[index];
  out.number(record.kind == Record::Kind::Start ? 1 : record.is_node() ? 2 : 3);
  out.count(record.start);
  out.count(record.operands.size);
  for (const Source& operand : structure.operands_of(index)) {
    if (operand.is_absent()) {
      out.number(-1);
    } else if (operand.is_weight()) {
      out.number(-2);
      out.hash(structure.weights[operand.slot].digest);
    } else {
      out.count(operand.record);
      out.count(operand.slot);
    }
  }
  if (!record.is_node()) return;
  out.hash(record.operation);
  for (const std::uint32_t end : structure.ends_in(structure.model.attributes_of(record.node()))) out.count(end);
}

}  // namespace detail::fingerprints

ONNXDET_API Digest fingerprint(const Model& model) {
  constexpr std::size_t batch_bytes = 1U << 16U;
  const detail::Structure structure(model.data());
  detail::Hasher hasher;
  detail::Encoding out;
  out.text("onnxdet fingerprint 1");
  for (const detail::Body& body : structure.bodies) {
    if (body.function == nullptr) {
      detail::fingerprints::add_interface(out, model.data());
    } else {
      detail::fingerprints::add_signature(out, model.data(), *body.function);
    }
    out.count(body.imports.size());
    for (const OpsetImport& import : body.imports) {
      out.text(import.domain);
      out.number(import.version);
    }
    out.count(body.end + 1 - body.first);
    for (std::uint32_t record = body.first; record <= body.end; ++record) {
      detail::fingerprints::add_record(out, structure, record);
      if (out.bytes().size() < batch_bytes) continue;
      hasher.update(out.bytes());
      out.clear();
    }
  }
  hasher.update(out.bytes());
  return hasher.digest();
}

}  // namespace onnxdet::inline v1
