// `onnxdet info`: one screen about a model. It reads no large weight.
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <onnxdet/core/tensor_data.hpp>
#include <onnxdet/edit.hpp>

#include "files.hpp"
#include "json.hpp"

namespace onnxdet::cli {
namespace {

constexpr std::size_t label_width = 11;
constexpr std::size_t screen_width = 100;
constexpr std::size_t most_lines = 8;  ///< Of one section.

/// Without quotes where it needs none.
std::string plain(const std::string& name) {
  const std::string quoted = in_quotes(name);
  return !name.empty() && quoted.size() == name.size() + 2 && name.find(' ') == std::string::npos ? name : quoted;
}

std::string count_of(std::uint64_t count, const char* noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return count_of(bytes, "byte");
  const char* unit = "KMGTPE";
  for (; bytes >= 1024 * 1024; ++unit) bytes /= 1024;
  const std::uint64_t tenths = (10 * bytes + 512) / 1024;
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " " + *unit + "iB";
}

/// The items as lines of their own, or with `joined` as many to a line as fit. A long section is cut short.
void section(std::string label, const std::vector<std::string>& items, bool joined = false) {
  std::size_t next = 0;
  for (std::size_t lines = 0; next < items.size(); ++lines) {
    std::string line = items[next++];
    while (joined && next < items.size() && label_width + line.size() + items[next].size() + 2 <= screen_width)
      line += ", " + items[next++];
    label.resize(label_width, ' ');
    std::cout << std::exchange(label, "") << line << '\n';
    if (lines + 1 < most_lines || items.size() - next < 2) continue;
    std::cout << std::string(label_width, ' ') << "and " << items.size() - next << " more\n";
    return;
  }
}

std::vector<std::string> interface_of(const std::vector<ValueView>& values) {
  std::vector<std::string> lines;
  for (const ValueView& value : values) {
    lines.push_back(plain(value.name()) + ": " + (value.type() ? to_string(*value.type()) : "no type") +
                    (value.default_value() ? ", with a default" : ""));
  }
  return lines;
}

std::vector<std::string> versions_of(const Model& model) {
  std::vector<std::string> items;
  for (const OpsetImport& import : model.imports())
    items.push_back((import.domain.empty() ? "ai.onnx" : plain(import.domain)) + " " + std::to_string(import.version));
  items.push_back("IR version " + std::to_string(model.ir_version()));
  return items;
}

std::map<std::string, std::int64_t> count_operators(const std::vector<NodeView>& nodes) {
  std::map<std::string, std::int64_t> counts;
  for (const NodeView& node : nodes) ++counts[node.domain().empty() ? node.op() : node.domain() + "." + node.op()];
  return counts;
}

/// The most frequent first.
std::vector<std::string> operator_counts(const std::vector<NodeView>& nodes) {
  std::vector<std::pair<std::int64_t, std::string>> sorted;
  for (const auto& [op, count] : count_operators(nodes)) sorted.emplace_back(-count, plain(op));
  std::sort(sorted.begin(), sorted.end());
  std::vector<std::string> items;
  for (const auto& [negated, op] : sorted) items.push_back(op + " " + std::to_string(-negated));
  return items;
}

struct Total {
  std::uint64_t tensors = 0;
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;
};

struct WeightTotals {
  std::map<DataType, Total> by_type;
  bool lacks_data = false;
};

/// Of initializers and the values of Constant nodes.
WeightTotals weigh(const Model& model, const std::vector<NodeView>& nodes) {
  std::vector<ValueView> values = model.graph().initializers();
  for (const NodeView& node : nodes) {
    if (node.is("Constant") && node.has_output(0)) values.push_back(node.output(0));
    for (const GraphView& subgraph : node.subgraphs()) {
      for (const ValueView& weight : subgraph.initializers()) values.push_back(weight);
    }
  }
  WeightTotals totals;
  for (const ValueView& value : values) {
    const std::optional<Tensor> tensor = value.is_input() ? value.default_value() : value.constant();
    if (!tensor) continue;
    totals.lacks_data = totals.lacks_data || detail::is_absent(*tensor);
    Total& total = totals.by_type[tensor->dtype()];
    total = {total.tensors + 1, total.elements + tensor->element_count(), total.bytes + tensor->byte_count()};
  }
  return totals;
}

std::vector<std::string> weight_sizes(const WeightTotals& totals) {
  std::vector<std::string> lines;
  for (const auto& [dtype, total] : totals.by_type) {
    lines.push_back(to_string(dtype) + ": " + count_of(total.elements, "element") + " in " +
                    count_of(total.tensors, "tensor") + ", " + size_text(total.bytes));
  }
  if (totals.lacks_data) lines.emplace_back("their external data is absent");
  return lines.empty() ? std::vector<std::string>{"none"} : lines;
}

/// A later release may lose a kernel, so this says nothing of those.
std::optional<std::string> oldest_runtime(const Model& model) {
  const auto is_error = [](const Finding& finding) { return finding.severity == Severity::Error; };
  const std::vector<Target> releases = onnxruntime_cpu_releases();
  for (const Target& release : releases) {
    // Spares a large model the inference.
    if (model.ir_version() > release.ir_version() || model.opset() > release.opset()) continue;
    if (std::ranges::none_of(check(model, release), is_error)) return release.name();
  }
  return std::nullopt;
}

Json size_as_json(const Dim& size) {
  return size.is_static() ? Json(size.size()) : size.is_unknown() ? Json() : Json(size.expression());
}

Json interface_as_json(const std::vector<ValueView>& values) {
  Json list = Json::array();
  for (const ValueView& value : values) {
    const std::optional<Type> type = value.type();
    Json entry{{"name", value.name()},
               {"type", type ? Json(to_string(*type)) : Json()},
               {"dtype", nullptr},
               {"shape", nullptr}};
    if (type && type->is_tensor()) entry["dtype"] = to_string(type->dtype());
    if (type && type->is_tensor() && type->shape().is_ranked()) {
      entry["shape"] = Json::array();
      for (const Dim& size : type->shape()) entry["shape"].push_back(size_as_json(size));
    }
    entry["has_default"] = value.default_value().has_value();
    list.push_back(std::move(entry));
  }
  return list;
}

Json summary_as_json(const Model& model) {
  const std::vector<NodeView> nodes = model.nodes();
  const WeightTotals totals = weigh(model, nodes);
  const std::optional<std::string> runtime = totals.lacks_data ? std::nullopt : oldest_runtime(model);
  Json opsets = Json::object();
  for (const OpsetImport& import : model.imports())
    opsets[import.domain.empty() ? "ai.onnx" : import.domain] = import.version;
  Json weights = Json::object();
  for (const auto& [dtype, total] : totals.by_type)
    weights[to_string(dtype)] = {{"tensors", total.tensors}, {"elements", total.elements}, {"bytes", total.bytes}};
  return {{"graph", model.name()},
          {"producer", model.producer_name()},
          {"producer_version", model.producer_version()},
          {"opsets", std::move(opsets)},
          {"ir_version", model.ir_version()},
          {"inputs", interface_as_json(model.graph().inputs())},
          {"outputs", interface_as_json(model.graph().outputs())},
          {"nodes", nodes.size()},
          {"functions", model.functions().size()},
          {"operators", count_operators(nodes)},
          {"weights", std::move(weights)},
          {"lacks_external_data", totals.lacks_data},
          {"strippable_bytes", strippable_bytes(model)},
          {"oldest_runtime", runtime ? Json(*runtime) : Json()}};
}

Json layers_as_json(const Model& model) {
  Json list = Json::array();
  for (const LayerCost& layer : layer_costs(model, {onnxruntime_operators()}))
    list.push_back({{"name", layer.name},
                    {"op", layer.op},
                    {"parameters", layer.parameters},
                    {"multiply_adds", size_as_json(layer.multiply_adds)}});
  return {{"layers", std::move(list)}};
}

void print_layers(const Model& model) {
  std::vector<LayerCost> layers = layer_costs(model, {onnxruntime_operators()});
  LayerCost total{"all layers", ""};
  std::size_t width = total.name.size();
  for (LayerCost& layer : layers) {
    total.parameters += layer.parameters;
    total.multiply_adds = total.multiply_adds + layer.multiply_adds;
    layer.name = plain(layer.name);
    width = std::max(width, layer.name.size());
  }
  layers.push_back(total);
  const auto print_row = [&](const std::string& name, const std::string& op, const auto& parameters,
                             const std::string& work) {
    std::cout << std::left << std::setw(static_cast<int>(width + 2)) << name << std::setw(22) << op << std::right
              << std::setw(12) << parameters << "  " << work << '\n';
  };
  print_row("layer", "operator", "parameters", "multiply-adds");
  for (const LayerCost& layer : layers)
    print_row(layer.name, escape_text(layer.op), layer.parameters, escape_text(to_string(layer.multiply_adds)));
}

class InfoVerb final : public Verb {
 public:
  Arguments arguments() override {
    return {
        {.name = "FILE", .target = &file_, .help = "The model; - is standard input", .required = true},
        {.name = "--layers", .target = &lists_layers_, .help = "List parameters and multiply-adds by layer instead"},
        json_argument(json_)};
  }

  Status run() override {
    const Model model = read_structure(file_);
    if (json_) {
      print(lists_layers_ ? layers_as_json(model) : summary_as_json(model));
      return Status::Fine;
    }
    if (lists_layers_) {
      print_layers(model);
      return Status::Fine;
    }
    const std::vector<NodeView> nodes = model.nodes();
    section("graph", {plain(model.name())});
    if (!model.producer_name().empty()) {
      const std::string version = model.producer_version();
      section("producer", {plain(model.producer_name()) + (version.empty() ? "" : " " + plain(version))});
    }
    section("opsets", versions_of(model), true);
    section("inputs", interface_of(model.graph().inputs()));
    section("outputs", interface_of(model.graph().outputs()));
    const std::size_t functions = model.functions().size();
    section("nodes", {std::to_string(nodes.size()) +
                      (functions == 0 ? ""
                                      : ", of which " + std::to_string(nodes.size() - model.node_count()) + " in " +
                                            count_of(functions, "function"))});
    section("operators", operator_counts(nodes), true);
    const WeightTotals totals = weigh(model, nodes);
    section("weights", weight_sizes(totals));
    if (const std::size_t bytes = strippable_bytes(model); bytes > 0)
      section("notes",
              {size_text(bytes) + " of doc strings and metadata, which may hold local paths; edit --strip drops them"});
    if (totals.lacks_data) return Status::Fine;
    const std::optional<std::string> runtime = oldest_runtime(model);
    section("runtime", {runtime ? *runtime + " is the oldest known release that takes it"
                                : "no known release of onnxruntime takes it; check --target says why"});
    return Status::Fine;
  }

 private:
  std::string file_;
  bool lists_layers_ = false;
  bool json_ = false;
};

const Listed<InfoVerb> info_listing("info", "Summarize a model: interface, opsets, operators and weights");

}  // namespace
}  // namespace onnxdet::cli
