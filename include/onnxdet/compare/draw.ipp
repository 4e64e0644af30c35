#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/compare/comparison.hpp"
#include "onnxdet/compare/draw.hpp"
#include "onnxdet/print/known_types.hpp"
#include "onnxdet/print/literals.hpp"

namespace onnxdet::inline v1 {
namespace detail::drawing {

inline constexpr std::size_t label_width = 60;
inline constexpr std::size_t legend_width = 160;
inline constexpr std::size_t listed_lines = 12;
inline constexpr int scope_depth = 16;

inline constexpr const char* added_style = R"(, fillcolor="#c9f0d2", color="#1a7f37", penwidth=2)";
inline constexpr const char* changed_style = R"(, fillcolor="#ffe9a8", color="#b97a00", penwidth=2)";
inline constexpr const char* removed_style = R"(, fillcolor="#ffd7d5", color="#cf222e", style="rounded,filled,dashed")";
inline constexpr const char* port_style = R"(, shape=ellipse, fillcolor="#dbeafe")";

/// Printable text as part of a DOT string, in which a backslash and an ampersand would have meanings.
inline std::string dot_text(std::string_view line, std::size_t width = label_width) {
  std::size_t end = std::min(line.size(), width);
  while (end < line.size() && (static_cast<unsigned char>(line[end]) & 0xC0U) == 0x80) ++end;
  std::string out;
  for (const char c : line.substr(0, end)) {
    if (c == '"' || c == '\\') out += '\\';
    out += c == '&' ? "&amp;" : std::string_view(&c, 1);
  }
  return end < line.size() ? out + "..." : out;
}

inline std::string printable(std::string_view name) {
  std::string out;
  append_escaped(out, name, '\\');
  return out;
}

inline std::string operator_text(const OperatorData& op) {
  return printable(op.name) + (op.overload.empty() ? "" : ":" + printable(op.overload));
}

inline std::string_view scope_of(const ModelData& model, NodeId node) {
  std::string_view name = model.nodes[node].name;
  for (const ValueId output : model.outputs_of(node)) {
    if (name.empty() && output != ValueId::none) name = model.values[output].name;
  }
  return name.substr(0, name.rfind('/') + 1);
}

/// The operator, its attributes and its weights. Weights as nodes of their own would crowd out the graph.
inline std::string label_of(const ModelData& model, NodeId node) {
  std::string label = dot_text(operator_text(model.operator_of(node)));
  std::size_t lines = 0;
  const auto add = [&](const std::string& line) {
    if (++lines <= listed_lines + 1) label += "\\n" + (lines <= listed_lines ? dot_text(line) : "...");
  };
  for (const ValueId input : model.inputs_of(node)) {
    if (input == ValueId::none) continue;
    const ValueData& value = model.values[input];
    if (value.kind != ValueKind::Initializer) continue;
    const Tensor& tensor = model.tensors[value.tensor];
    std::string line;
    if (tensor.element_count() <= 4 && (!is_floating(tensor.dtype()) || bit_width(tensor.dtype()) >= 32)) {
      append_data(line, tensor, brief_literals);
    } else {
      const std::string_view scope = scope_of(model, node);
      const std::string_view name = value.name;
      line = text({printable(name.substr(name.starts_with(scope) ? scope.size() : 0)), ": ", tensor.type()});
    }
    add(line);
  }
  for (const Attribute& attribute : model.attributes_of(node)) {
    if (!attribute.subgraphs().empty()) continue;
    std::string line = printable(attribute.name()) + " = ";
    append_value(line, attribute, brief_literals);
    add(line);
  }
  return label;
}

class Drawing {
 public:
  Drawing(const Model& model, const OperatorLibrary& operators)
      : model_(model.data()),
        types_(model, operators),
        clusters_(1),
        node_numbers_(model_.nodes.size(), 0),
        port_numbers_(model_.values.size(), 0),
        node_styles_(model_.nodes.size(), ""),
        value_styles_(model_.values.size(), "") {}

  void highlight(const Comparison& comparison) {
    for (const ValueId value : comparison.changed_values) {
      if (value != ValueId::none) value_styles_[value] = changed_style;
    }
    for (const NodeId node : comparison.changed_nodes) node_styles_[node] = changed_style;
    for (const NodeId node : comparison.added) node_styles_[node] = added_style;
    const std::size_t count = comparison.differences.size();
    for (std::size_t i = 0; i < std::min(count, listed_lines); ++i)
      legend_ += dot_text(comparison.differences[i].message, legend_width) + "\\l";
    if (count > listed_lines) legend_ += text({"and ", count - listed_lines, " more\\l"});
    if (count == 0) legend_ = "no differences\\l";
  }

  void add_model() {
    add_graph(model_.main, 0, "");
    for (const ValueId output : model_.graphs[model_.main].outputs) add_output(output, 0);
    for (const FunctionData& function : model_.functions) {
      const std::uint32_t cluster = add_cluster(0, "function " + operator_text(model_.operators[function.op]), true);
      add_graph(function.body, cluster, "");
      for (const ValueId output : model_.graphs[function.body].outputs) add_output(output, cluster);
    }
  }

  /// The removed nodes, wired to the partners of their neighbours.
  void add_removed(const ModelData& first, const Comparison& comparison) {
    Table<NodeId, std::uint32_t> numbers(first.nodes.size(), 0);
    for (const NodeId node : comparison.removed) {
      const std::uint32_t cluster = first.nodes[node].graph == first.main ? cluster_for(0, scope_of(first, node)) : 0;
      add_box(numbers[node] = ++box_count_, cluster, label_of(first, node), removed_style);
    }
    for (std::uint32_t i = 0; i < first.nodes.size(); ++i) {
      const NodeId node{i};
      const NodeId partner = comparison.node_partners[node];
      if (numbers[node] == 0 && partner == NodeId::none) continue;
      for (const ValueId input : first.inputs_of(node)) {
        if (input == ValueId::none || first.values[input].kind == ValueKind::Initializer) continue;
        const NodeId producer = first.values[input].producer;
        std::uint32_t from = producer != NodeId::none ? numbers[producer] : 0;
        if (from == 0 && numbers[node] != 0 && comparison.value_partners[input] != ValueId::none)
          from = source_of(comparison.value_partners[input], 0);
        if (from != 0)
          add_edge(from, numbers[node] != 0 ? numbers[node] : number_of(partner), nullptr,
                   R"(, color="#cf222e", style=dashed)");
      }
    }
  }

  std::string dot() const {
    std::string out = R"(digraph model {
graph [fontname=Helvetica, fontsize=11, labeljust=l, nodesep=0.35, ranksep=0.3];
node [fontname=Helvetica, fontsize=11, shape=box, style="rounded,filled", fillcolor=white, color="#57606a", height=0.3];
edge [fontname=Helvetica, fontsize=9, fontcolor="#57606a", color="#57606a", arrowsize=0.7];
)";
    append_cluster(out, 0);
    out += edges_;
    // The label comes last, because DOT hands an attribute down to every cluster that follows it.
    if (!legend_.empty()) out += text({"label=\"", legend_, "\";\n"});
    return out + "}\n";
  }

 private:
  struct Cluster {
    std::uint32_t parent = 0;
    std::string label{};
    bool is_graph = false;
    std::string boxes{};
    std::vector<std::uint32_t> children{};
  };

  std::uint32_t add_cluster(std::uint32_t parent, std::string label, bool is_graph) {
    const auto id = static_cast<std::uint32_t>(clusters_.size());
    clusters_.push_back({parent, std::move(label), is_graph});
    clusters_[parent].children.push_back(id);
    return id;
  }

  std::uint32_t cluster_for(std::uint32_t parent, std::string_view scope) {
    for (int depth = 0; !scope.empty() && depth < scope_depth; ++depth) {
      const std::size_t length = scope.find('/');
      const std::string label = printable(scope.substr(0, length));
      scope.remove_prefix(length + 1);
      if (label.empty()) continue;
      parent = scopes_.find_or_add(CompoundKey(parent, label), [&] { return add_cluster(parent, label, false); });
    }
    return parent;
  }

  void append_cluster(std::string& out, std::uint32_t id) const {
    out += clusters_[id].boxes;
    for (const std::uint32_t child : clusters_[id].children) {
      const Cluster& cluster = clusters_[child];
      out += text({"subgraph cluster_", child, " {\nlabel=\"", dot_text(cluster.label), R"("; color="#afb8c1"; )",
                   cluster.is_graph ? R"(style="rounded,dashed";)" : R"(style="rounded,filled"; fillcolor="#f6f8fa";)",
                   "\n"});
      append_cluster(out, child);
      out += "}\n";
    }
  }

  void add_box(std::uint32_t number, std::uint32_t cluster, const std::string& label, std::string_view style) {
    clusters_[cluster].boxes += text({"n", number, " [label=\"", label, "\"", style, "];\n"});
  }

  void add_edge(std::uint32_t from, std::uint32_t to, const Type* type, const char* style = "") {
    edges_ += text({"n", from, " -> n", to, " [label=\"", type != nullptr ? " " + dot_text(to_string(*type)) : "", "\"",
                    style, "];\n"});
  }

  /// Numbered as they are met, so that the drawing does not depend on the order in which the model was built.
  std::uint32_t number_of(NodeId node) {
    if (node_numbers_[node] == 0) node_numbers_[node] = ++box_count_;
    return node_numbers_[node];
  }

  std::uint32_t add_port(ValueId value, std::uint32_t cluster) {
    add_box(++box_count_, cluster, dot_text(printable(model_.values[value].name)),
            text({port_style, value_styles_[value]}));
    return box_count_;
  }

  std::uint32_t source_of(ValueId value, std::uint32_t cluster) {
    if (model_.values[value].kind == ValueKind::NodeOutput) return number_of(model_.values[value].producer);
    if (port_numbers_[value] == 0) port_numbers_[value] = add_port(value, cluster);
    return port_numbers_[value];
  }

  void add_output(ValueId value, std::uint32_t cluster) {
    const std::uint32_t source = source_of(value, cluster);
    add_edge(source, add_port(value, cluster), types_[value]);
  }

  /// `outer_scope` is drawn already, around `cluster`.
  void add_graph(GraphId graph, std::uint32_t cluster, std::string_view outer_scope) {
    for (const ValueId input : model_.graphs[graph].inputs) {
      if (model_.values[input].kind == ValueKind::Input) source_of(input, cluster);
    }
    for (const NodeId node : model_.graphs[graph].nodes) {
      const std::string_view scope = scope_of(model_, node);
      add_node(node, cluster_for(cluster, scope.substr(scope.starts_with(outer_scope) ? outer_scope.size() : 0)),
               scope);
    }
  }

  void add_node(NodeId node, std::uint32_t cluster, std::string_view scope) {
    const std::uint32_t number = number_of(node);
    std::string_view style = node_styles_[node];
    for (const ValueId input : model_.inputs_of(node)) {
      if (input == ValueId::none) continue;
      if (model_.values[input].kind != ValueKind::Initializer) {
        add_edge(source_of(input, cluster), number, types_[input]);
      } else if (style.empty()) {
        style = value_styles_[input];
      }
    }
    // A Constant node stands for its weight.
    for (const ValueId output : model_.outputs_of(node)) {
      if (style.empty() && output != ValueId::none && model_.inputs_of(node).empty()) style = value_styles_[output];
    }
    add_box(number, cluster, label_of(model_, node), style);
    for (const Attribute& attribute : model_.attributes_of(node)) {
      for (const Subgraph& subgraph : attribute.subgraphs()) {
        const std::uint32_t inner = add_cluster(cluster, printable(attribute.name()), true);
        add_graph(subgraph.id, inner, scope);
        for (const ValueId output : model_.graphs[subgraph.id].outputs)
          add_edge(source_of(output, inner), number, types_[output], ", style=dashed");
      }
    }
  }

  const ModelData& model_;
  const KnownTypes types_;
  FlatArray<Cluster> clusters_;
  HashMap<CompoundKey<std::uint32_t, std::string>, std::uint32_t> scopes_;  ///< Clusters, by parent and label.
  Table<NodeId, std::uint32_t> node_numbers_;
  Table<ValueId, std::uint32_t> port_numbers_;
  Table<NodeId, const char*> node_styles_;
  Table<ValueId, const char*> value_styles_;
  std::uint32_t box_count_ = 0;
  std::string edges_;
  std::string legend_;
};

}  // namespace detail::drawing

ONNXDET_API std::string to_dot(const Model& model, const OperatorLibrary& operators) {
  detail::drawing::Drawing drawing(model, operators);
  drawing.add_model();
  return drawing.dot();
}

ONNXDET_API std::string to_dot(const Model& first, const Model& second, const DiffOptions& options,
                               const OperatorLibrary& operators) {
  const detail::Comparison comparison = detail::compare(first.data(), second.data(), options);
  detail::drawing::Drawing drawing(second, operators);
  drawing.highlight(comparison);
  drawing.add_model();
  drawing.add_removed(first.data(), comparison);
  return drawing.dot();
}

}  // namespace onnxdet::inline v1
