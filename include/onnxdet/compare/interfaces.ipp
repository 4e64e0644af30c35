#pragma once

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/compare/interfaces.hpp"

namespace onnxdet::inline v1::detail {
namespace interfaces {

/// The inputs or the outputs of one model.
struct Ports {
  Ports(Structure& owner, bool are_inputs)
      : structure(owner),
        inputs(are_inputs),
        values(inputs ? fed_inputs(owner.model, owner.model.main) : owner.model.graphs[owner.model.main].outputs),
        partners(values.size(), no_record) {}

  std::uint32_t size() const { return static_cast<std::uint32_t>(values.size()); }
  std::string_view name(std::uint32_t i) const {
    return values[i] == ValueId::none ? std::string_view() : structure.model.values[values[i]].name.view();
  }

  /// As much of it as counts.
  std::optional<Type> type(std::uint32_t i) const {
    const Type* whole = structure.model.type_of(values[i]);
    return inputs && whole != nullptr ? *whole : shapeless_type(structure.model, values[i]);
  }
  std::string type_text(std::uint32_t i) const { return type(i) ? to_string(*type(i)) : "untyped"; }

  /// Keeps the operands of the Start or End at `positions`, in that order.
  void keep(const std::vector<std::uint32_t>& positions) const {
    const std::uint32_t record = inputs ? 0 : structure.bodies.front().end;
    std::vector<Source> kept;
    for (const std::uint32_t position : positions) kept.push_back(structure.operands_of(record)[position]);
    Run& run = structure.records[record].operands;
    run.size = 0;
    for (const Source& operand : kept) structure.operands[run.start + run.size++] = operand;
  }

  Structure& structure;
  bool inputs;
  std::vector<ValueId> values;
  std::vector<std::uint32_t> partners;
};

inline void pair_ports(Ports& a, Ports& b) {
  const auto pair = [&](std::uint32_t i, std::uint32_t j) { b.partners[a.partners[i] = j] = i; };
  for (std::uint32_t i = 0; i < a.size() && i < b.size(); ++i) {
    if (a.name(i) == b.name(i)) pair(i, i);
  }
  HashMap<std::string_view, std::uint32_t> unpaired;
  for (std::uint32_t j = 0; j < b.size(); ++j) {
    if (b.partners[j] == no_record) unpaired.insert(b.name(j), j);
  }
  for (std::uint32_t i = 0; i < a.size(); ++i) {
    const std::uint32_t* j = a.partners[i] == no_record ? unpaired.find(a.name(i)) : nullptr;
    if (j != nullptr && b.partners[*j] == no_record) pair(i, *j);
  }
  for (std::uint32_t i = 0, j = 0; i < a.size(); ++i) {
    while (j < b.size() && b.partners[j] != no_record) ++j;
    if (a.partners[i] == no_record && j < b.size()) pair(i, j);
  }
}

inline void report(const Ports& a, const Ports& b, InterfaceChanges& changes) {
  const char* noun = a.inputs ? "input " : "output ";
  const auto add = [&](std::string_view name, const char* what, const std::string& before, const std::string& after) {
    const char* arrow = before.empty() || after.empty() ? "" : " -> ";
    changes.differences.push_back({.kind = DifferenceKind::Interface,
                                   .message = text({noun, quote(name), what, before, arrow, after}),
                                   .subject = std::string(name),
                                   .before = before,
                                   .after = after});
  };
  for (std::uint32_t i = 0; i < a.size(); ++i) {
    if (a.partners[i] == no_record) add(a.name(i), " removed: ", a.type_text(i), "");
  }
  std::uint32_t previous = 0;
  bool reordered = false;
  for (std::uint32_t j = 0; j < b.size(); ++j) {
    const std::size_t reported = changes.differences.size();
    const std::uint32_t i = b.partners[j];
    if (i == no_record) {
      add(b.name(j), " added: ", "", b.type_text(j));
    } else {
      if (a.name(i) != b.name(j)) add(b.name(j), " renamed: ", text({quote(a.name(i))}), text({quote(b.name(j))}));
      if (a.type(i) != b.type(j)) add(b.name(j), ": ", a.type_text(i), b.type_text(j));
      reordered = reordered || i < previous;
      previous = i;
    }
    if (changes.differences.size() > reported) changes.changed.push_back(b.values[j]);
  }
  if (!reordered) return;
  const auto order = [](const Ports& ports) {
    std::string names;
    for (std::uint32_t i = 0; i < ports.size(); ++i) names += text({i == 0 ? "" : ", ", quote(ports.name(i))});
    return names;
  };
  changes.differences.push_back({.kind = DifferenceKind::Interface,
                                 .message = text({noun, "order: ", order(a), " -> ", order(b)}),
                                 .before = order(a),
                                 .after = order(b)});
}

inline void line_up(const Ports& a, const Ports& b) {
  std::vector<std::uint32_t> in_first;
  std::vector<std::uint32_t> in_second;
  for (std::uint32_t i = 0; i < a.size(); ++i) {
    if (a.partners[i] == no_record) continue;
    in_first.push_back(i);
    in_second.push_back(a.partners[i]);
  }
  a.keep(in_first);
  b.keep(in_second);
  if (!a.inputs) return;
  for (Source& operand : b.structure.operands) {
    if (operand.record != 0) continue;
    operand.slot = b.partners[operand.slot] != no_record ? b.partners[operand.slot] : a.size() + operand.slot;
  }
}

}  // namespace interfaces

ONNXDET_API InterfaceChanges align_interfaces(Structure& first, Structure& second) {
  InterfaceChanges changes;
  for (const bool inputs : {true, false}) {
    interfaces::Ports a(first, inputs);
    interfaces::Ports b(second, inputs);
    interfaces::pair_ports(a, b);
    interfaces::report(a, b, changes);
    interfaces::line_up(a, b);
  }
  return changes;
}

}  // namespace onnxdet::inline v1::detail
