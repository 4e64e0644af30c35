#pragma once

#include <algorithm>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/base/sort.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/names/name_table.hpp"
#include "onnxdet/transform/name_errors.hpp"

namespace onnxdet::inline v1::detail {
namespace name_errors {

class Checker {
 public:
  Checker(const ModelData& model, SecondDeclarations second) : model_(model), second_(second) {}

  std::vector<Finding> run() && {
    for (const ValueId input : model_.graphs[model_.main].inputs) check_input(model_.values[input]);
    check_graph(model_.main);
    Table<OperatorId, std::uint8_t> defined(model_.operators.size(), 0);
    for (const FunctionData& function : model_.functions) {
      if (std::exchange(defined[function.op], 1) != 0) {
        add(ErrorCode::InvalidFunction, text({"function ", quote(model_.operators[function.op].name)}),
            {"it is defined twice"});
      }
      check_graph(function.body);
    }
    return std::move(findings_);
  }

 private:
  struct NodeNames {
    HashSet<std::string_view> all;
    HashSet<std::string_view> computing;  ///< Of the nodes that are no Constant.
  };

  void add(ErrorCode code, std::string where, Pieces message, Severity severity = Severity::Error) {
    findings_.push_back({severity, code, std::move(where), text(message)});
  }

  void add(ErrorCode code, NodeId node, Pieces message, Severity severity = Severity::Error) {
    findings_.push_back(finding_at(model_, node, severity, {code, text(message)}));
  }

  void add_for_output(std::string_view name, Pieces message) {
    findings_.push_back({Severity::Error,
                         ErrorCode::InvalidModel,
                         text({"output ", quote(name)}),
                         text(message),
                         {},
                         std::string(name)});
  }

  void check_input(const ValueData& input) {
    const std::string where = text({"input ", quote(input.name)});
    if (input.type == TypeId::none)
      return add(ErrorCode::TypeMismatch, where, {"it has no type that this library knows"});
    if (input.kind != ValueKind::Input || input.tensor == TensorId::none) return;
    const Type& actual = model_.tensors[input.tensor].type();
    if (fits(actual, model_.types[input.type])) return;
    const ErrorCode code =
        same_but_for_shape(actual, model_.types[input.type]) ? ErrorCode::ShapeMismatch : ErrorCode::TypeMismatch;
    add(code, where, {"it is declared as ", model_.types[input.type], ", but its default is ", actual});
  }

  bool is_outer(std::string_view name) const {
    for (std::size_t i = 0; i + 1 < scopes_.size(); ++i) {
      if (scopes_[i].contains(name)) return true;
    }
    return false;
  }

  /// `node` is `none` for an input or initializer, which may hide an outer value.
  void define(ValueId value, NodeId node) {
    const std::string_view name = model_.values[value].name;
    const bool repeated = scopes_.back().contains(name);
    scopes_.back().reserve(name);
    if (!repeated && !is_outer(name)) return;
    add(ErrorCode::DuplicateName, node,
        {quote(name), repeated ? " is defined twice" : " hides a value of an outer graph"},
        repeated || node != NodeId::none ? Severity::Error : Severity::Warning);
  }

  bool is_undefined(ValueId value) const {
    return value != ValueId::none && model_.values[value].kind == ValueKind::Unproduced;
  }

  /// onnx's checker allows a repeated node name. onnxruntime does not, but it makes weights of Constant nodes first.
  void check_node_name(NodeId node, NodeNames& names) {
    const Name name = model_.nodes[node].name;
    if (name.empty()) return;
    const bool is_refused =
        !is_operator(model_.operator_of(node), "", "Constant") && !names.computing.insert(name.view());
    if (names.all.insert(name.view())) return;
    add(ErrorCode::DuplicateName, node, {"another node has this name"},
        is_refused ? Severity::Error : Severity::Warning);
  }

  void check_attribute_names(NodeId node) {
    if (const auto problem = repetition_among(model_.attributes_of(node))) {
      add(ErrorCode::InvalidAttribute, node, {*problem});
    }
  }

  void check_graph(GraphId id) {
    const GraphData& graph = model_.graphs[id];
    scopes_.push_back({});
    for (const ValueId input : graph.inputs) define(input, NodeId::none);
    std::vector<ValueId> inputs = graph.inputs;
    std::sort(inputs.begin(), inputs.end());
    for (const ValueId initializer : graph.initializers) {
      if (!std::binary_search(inputs.begin(), inputs.end(), initializer)) define(initializer, NodeId::none);
    }
    NodeNames node_names;
    for (const NodeId node : graph.nodes) {
      check_node_name(node, node_names);
      check_attribute_names(node);
      for (const ValueId input : model_.inputs_of(node)) {
        if (is_undefined(input))
          add(ErrorCode::InvalidModel, node, {"nothing produces its input ", quote(model_.values[input].name)});
      }
      for (const GraphId subgraph : subgraphs_of(model_, node)) check_graph(subgraph);
      for (const ValueId output : model_.outputs_of(node)) {
        if (output != ValueId::none) define(output, node);
      }
    }
    for (const ValueId output : graph.outputs) {
      const Name name = model_.values[output].name;
      if (is_undefined(output)) {
        add_for_output(name, {"nothing produces it"});
      } else if (!scopes_.back().contains(name)) {
        add_for_output(name, {"a subgraph can return a value of an outer graph only through an Identity node"});
      }
    }
    if (second_ == SecondDeclarations::Compare) check_second_declarations(graph);
    scopes_.pop_back();
  }

  /// A value holds its first declaration. Loading keeps one that differs on a second value of that name, which nothing
  /// produces.
  void check_second_declarations(const GraphData& graph) {
    const auto by_name = [&](ValueId a, ValueId b) {
      return model_.values[a].name.view() < model_.values[b].name.view();
    };
    const auto is_second = [&](ValueId value) { return is_undefined(value) && model_.type_of(value) != nullptr; };
    if (!any_of(graph.described, is_second)) return;
    std::vector<ValueId> values = graph.inputs;
    values.insert(values.end(), graph.initializers.begin(), graph.initializers.end());
    for (const NodeId node : graph.nodes) {
      for (const ValueId output : model_.outputs_of(node)) values.push_back(output);
    }
    std::erase(values, ValueId::none);
    sort_stably(values, [&](ValueId a, ValueId b) { return by_name(a, b) || (!by_name(b, a) && a < b); });
    for (const ValueId second : graph.described) {
      if (!is_second(second)) continue;
      const auto first = std::lower_bound(values.begin(), values.end(), second, by_name);
      if (first == values.end() || by_name(second, *first) || model_.type_of(*first) == nullptr) continue;
      compare_declarations(model_.values[*first], *model_.type_of(second));
    }
  }

  void compare_declarations(const ValueData& value, const Type& second) {
    const Agreement agreement = compare_declared(second, model_.types[value.type]);
    if (value.kind == ValueKind::SparseInitializer || agreement == Agreement::Agrees ||
        agreement == Agreement::Unproven)
      return;
    const Error error = declaration_error(agreement, text({quote(value.name)}), second, model_.types[value.type]);
    // For an input or output, onnx's checker and onnxruntime both pass over the value_info.
    add(error.code(), NodeId::none, {error.what()},
        value.kind == ValueKind::Initializer ? Severity::Error : Severity::Warning);
  }

  const ModelData& model_;
  SecondDeclarations second_;
  FlatArray<NameTable> scopes_;  ///< The names defined so far in each graph, from the outermost in.
  std::vector<Finding> findings_;
};

}  // namespace name_errors

ONNXDET_API std::vector<Finding> find_name_errors(const ModelData& model, SecondDeclarations second) {
  return name_errors::Checker(model, second).run();
}

}  // namespace onnxdet::inline v1::detail
