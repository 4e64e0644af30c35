#pragma once

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/predict.hpp"
#include "onnxdet/lower/rewrite.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace adapting {

inline const Signature& newest_usable(std::string_view name) {
  const std::span<const Signature> versions = versions_of(name);
  if (versions.empty()) return require_signature(name, newest_opset);
  return versions.back().deprecated && versions.size() > 1 ? versions[versions.size() - 2] : versions.back();
}

/// Whether no adapter lies between two versions of one operator.
inline bool is_mechanical(const Signature& from, const Signature& to) {
  const bool down = to.since < from.since;
  for (const Signature* version = (down ? &to : &from) + 1; version <= (down ? &from : &to); ++version) {
    const Change* change = find_change(from.name, version->since);
    if (change == nullptr || version->deprecated || (down ? change->down : change->up) != nullptr) return false;
  }
  return true;
}

inline bool takes_all(std::span<const ParameterView> from, std::span<const ParameterView> to) {
  if (from.size() > to.size()) return false;
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (to[i].arity != Arity::Optional && (i >= from.size() || from[i].arity != to[i].arity)) return false;
  }
  return true;
}

/// The rule of the version that the caller wrote runs first, so that a mistake reads the same at every opset.
inline std::vector<ValueId> lower(Emitter& emitter, Call call) {
  const Signature& signature = newest_usable(call.name);
  const std::vector<OutputFacts> outputs = predict_outputs(emitter, signature, call, Strictness::BeforeLowering);
  std::vector<const Type*> types;
  for (const OutputFacts& output : outputs) types.push_back(output.type ? &*output.type : nullptr);
  Rewrite node(emitter, std::move(call), signature, types);
  if (const Change* change = find_change(signature.name, every_call)) change->down(node);
  return node.run();
}

/// For versions that differ only in what the newer one added: most calls use none of that.
inline std::vector<ValueId> lower_additions(Emitter& emitter, Call call) {
  const Signature& signature = *find_signature(call.name, emitter.opset(newest_usable(call.name).domain));
  const auto is_known = [&](const Attribute& attribute) { return signature.attribute(attribute.name()) != nullptr; };
  if (call.inputs.size() == signature.inputs.size() && call.output_count <= signature.outputs.size() &&
      all_of(call.attributes, is_known)) {
    return emitter.emit(call.name, call.inputs, call.attributes, call.output_count);
  }
  return lower(emitter, std::move(call));
}

}  // namespace adapting

ONNXDET_API bool is_unchanged(std::string_view name, int from, int to) {
  const Signature* source = find_signature(name, from);
  const Signature* target = find_signature(name, to);
  if (source == target) return true;
  if (source == nullptr || target == nullptr || !adapting::is_mechanical(*source, *target)) return false;
  const auto is_kept = [&](const AttributeSpecView& spec) { return target->attribute(spec.name) != nullptr; };
  return all_of(source->attributes, is_kept) && adapting::takes_all(source->inputs, target->inputs) &&
         adapting::takes_all(source->outputs, target->outputs);
}

ONNXDET_API std::vector<ValueId> adapt(Emitter& emitter, Call call, int from,
                                       std::span<const Type* const> output_types) {
  const Signature* found = find_signature(call.name, from);
  const Signature& signature = found != nullptr ? *found : require_signature(call.name, from);
  return Rewrite(emitter, std::move(call), signature, output_types).run();
}

ONNXDET_API Lowering find_lowering(std::string_view name, int opset) {
  const Signature& newest = adapting::newest_usable(name);
  if (find_change(name, every_call) != nullptr) return adapting::lower;
  if (is_unchanged(name, newest.since, opset)) return nullptr;
  const Signature* target = find_signature(name, opset);
  // Casts are frequent, and their adapters only drop attributes that older versions lack.
  const bool only_additions = target != nullptr && (name == "Cast" || adapting::is_mechanical(newest, *target));
  return only_additions ? adapting::lower_additions : adapting::lower;
}

}  // namespace onnxdet::inline v1::detail
