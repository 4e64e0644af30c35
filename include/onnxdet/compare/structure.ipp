#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/compare/encoding.hpp"
#include "onnxdet/compare/structure.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {
namespace structure_reading {

inline std::span<const ValueId> without_trailing_absent(std::span<const ValueId> slots) {
  while (!slots.empty() && slots.back() == ValueId::none) slots = slots.first(slots.size() - 1);
  return slots;
}

inline void sort_distinct(std::vector<std::string>& texts) {
  std::sort(texts.begin(), texts.end());
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
}

class Reader {
 public:
  explicit Reader(Structure& structure)
      : out_(structure),
        model_(structure.model),
        walker_(model_),
        sources_(model_.values.size(), {}),
        starts_(model_.graphs.size(), no_record),
        last_caller_(model_.operators.size(), no_record),
        operators_(model_.operators.size(), {}),
        in_use_(model_.functions.size(), 0) {}

  void read() {
    for (std::uint32_t i = 0; i < model_.functions.size(); ++i) {
      const OperatorData& op = model_.operators[model_.functions[i].op];
      if (!functions_.insert(operator_digest(op), i))
        fail(ErrorCode::InvalidFunction, {"the function ", quote(op.name), " is defined twice"});
    }
    out_.records.reserve(model_.nodes.size() + 2 * model_.graphs.size());
    out_.operands.reserve(model_.slots.size());
    out_.bodies.push_back({});
    for (body_ = 0; body_ < out_.bodies.size(); ++body_) read_body(out_.bodies[body_].function);
  }

 private:
  std::uint32_t next_record() const { return static_cast<std::uint32_t>(out_.records.size()); }

  void read_body(const FunctionData* function) {
    out_.bodies[body_].first = next_record();
    if (function != nullptr) {
      for (const Attribute* attribute : attributes_by_name(function->attribute_defaults)) {
        for (const Subgraph& subgraph : attribute->subgraphs()) read_graph(subgraph.id);
      }
    }
    read_graph(function != nullptr ? function->body : model_.main);
    Body& body = out_.bodies[body_];
    body.end = next_record() - 1;
    sort_distinct(domains_);
    for (const std::string& domain : domains_) {
      std::optional<int> version = function != nullptr ? imported_version(function->imports, domain) : std::nullopt;
      if (!version) version = imported_version(model_.imports, domain);
      body.imports.push_back({domain, version.value_or(0)});
    }
    domains_.clear();
  }

  void read_graph(GraphId root) {
    for (const Step step : walker_.walk(root)) {
      switch (step.kind) {
        case Step::Kind::EnterGraph: start(step.graph()); break;
        case Step::Kind::Leaf: sources_[step.value()] = stored_weight(step.value()); break;
        case Step::Kind::Node: add_node(step.node()); break;
        case Step::Kind::LeaveGraph:
          out_.ends[step.graph()] = next_record();
          out_.records.push_back(
              {Record::Kind::End, step.id, starts_[step.graph()], add_operands(model_.graphs[step.graph()].outputs)});
      }
    }
  }

  void start(GraphId graph) {
    const std::uint32_t record = starts_[graph] = next_record();
    Run defaults{static_cast<std::uint32_t>(out_.operands.size()), 0};
    for (const ValueId input : fed_inputs(model_, graph)) {
      sources_[input] = {record, defaults.size++, input};
      out_.operands.push_back(model_.values[input].tensor == TensorId::none ? Source() : stored_weight(input));
    }
    out_.records.push_back({Record::Kind::Start, index_of(graph), record, defaults});
  }

  Source stored_weight(ValueId id) {
    const ValueData& value = model_.values[id];
    if (value.tensor == TensorId::none) refuse_unproduced(id);
    if (value.kind != ValueKind::SparseInitializer) return dense_weight(id, model_.tensors[value.tensor]);
    const SparseTensor sparse = with_positions(model_.sparse_tensors[value.tensor]);
    return add_weight(id, {sparse.values(), sparse, value_digest(sparse)});
  }

  Source dense_weight(ValueId id, const Tensor& tensor) {
    return add_weight(id, {tensor, std::nullopt, value_digest(tensor)});
  }

  Source add_weight(ValueId id, Weight weight) {
    // A function has no initializers, so its weights are written with an operator of the default domain.
    if (body_ > 0) domains_.emplace_back();
    out_.weights.push_back(std::move(weight));
    return {no_record, static_cast<std::uint32_t>(out_.weights.size() - 1), id};
  }

  [[noreturn]] void refuse_unproduced(ValueId value) const {
    fail(ErrorCode::InvalidModel, {"nothing produces the value ", quote(model_.values[value].name)});
  }

  Run add_operands(std::span<const ValueId> values) {
    const Run run{static_cast<std::uint32_t>(out_.operands.size()), static_cast<std::uint32_t>(values.size())};
    for (const ValueId value : values) {
      if (value != ValueId::none && sources_[value].is_absent()) refuse_unproduced(value);
      out_.operands.push_back(value == ValueId::none ? Source() : sources_[value]);
    }
    return run;
  }

  void add_node(NodeId node) {
    std::span<const ValueId> inputs = model_.inputs_of(node);
    std::span<const ValueId> outputs = model_.outputs_of(node);
    if (const std::optional<Tensor> constant = constant_of(model_, node)) {
      sources_[outputs[0]] = dense_weight(outputs[0], *constant);
      return;
    }
    const OperatorData& op = model_.operator_of(node);
    note_use(model_.nodes[node].op);
    if (is_operator(op, "ai.onnx.preview.training", "Gradient")) require_interface_names(node);
    // Split and the control-flow operators give a meaning to the number of their slots.
    if (!is_operator(op, "", "Split") && subgraphs_of(model_, node).empty()) {
      inputs = without_trailing_absent(inputs);
      outputs = without_trailing_absent(outputs);
    }
    const Run operands = add_operands(inputs);
    const std::uint32_t start = starts_[model_.nodes[node].graph];
    if (start == no_record)
      fail(ErrorCode::InvalidModel, {"a result of ", quote(op.name), " is read outside its graph"});

    encoding_.clear();
    encoding_.hash(operators_[model_.nodes[node].op]);
    encoding_.count(outputs.size());
    std::uint32_t slot = 0;
    for (const ValueId output : outputs) {
      encoding_.number(output == ValueId::none ? 0 : 1);
      if (output != ValueId::none) sources_[output] = {next_record(), slot, output};
      ++slot;
    }
    encoding_.attributes(model_.attributes_of(node));
    out_.records.push_back({Record::Kind::Node, index_of(node), start, operands, slot, hash128(encoding_.bytes())});
  }

  void note_use(OperatorId op) {
    if (std::exchange(last_caller_[op], body_) == body_) return;
    operators_[op] = operator_digest(model_.operators[op]);
    domains_.emplace_back(canonical_domain(model_.operators[op].domain));
    const std::uint32_t* function = functions_.find(operators_[op]);
    if (function != nullptr && std::exchange(in_use_[*function], 1) == 0)
      out_.bodies.push_back({&model_.functions[*function]});
  }

  /// Gradient's attributes name values. Such text means the same in two models only if the names are covered too.
  void require_interface_names(NodeId node) {
    if (interface_.empty()) {
      for (const ValueId value : fed_inputs(model_, model_.main)) interface_.emplace_back(model_.values[value].name);
      for (const ValueId value : model_.graphs[model_.main].outputs) {
        if (value != ValueId::none) interface_.emplace_back(model_.values[value].name);
      }
      sort_distinct(interface_);
    }
    for (const Attribute& attribute : model_.attributes_of(node)) {
      for (const std::string& name : attribute.as_strings()) {
        if (std::binary_search(interface_.begin(), interface_.end(), name)) continue;
        fail(ErrorCode::InvalidArgument, {"Gradient names ", quote(name), ", which is not an input or output of the ",
                                          "model, so the model's meaning depends on its inner names"});
      }
    }
  }

  Structure& out_;
  const ModelData& model_;
  Walker walker_;
  Table<ValueId, Source> sources_;
  Table<GraphId, std::uint32_t> starts_;
  Table<OperatorId, std::uint32_t> last_caller_;
  Table<OperatorId, Digest> operators_;
  HashMap<Digest, std::uint32_t> functions_;
  std::vector<std::uint32_t> in_use_;
  std::vector<std::string> domains_;
  std::vector<std::string> interface_;
  std::uint32_t body_ = 0;
  Encoding encoding_;
};

}  // namespace structure_reading

ONNXDET_API Structure::Structure(const ModelData& source) : model(source), ends(source.graphs.size(), no_record) {
  if (model.main == GraphId::none) fail(ErrorCode::InvalidModel, {"the model has no graph"});
  structure_reading::Reader(*this).read();
}

ONNXDET_API std::vector<std::uint32_t> Structure::ends_in(std::span<const Attribute> attributes) const {
  std::vector<std::uint32_t> found;
  if (all_of(attributes, [](const Attribute& a) { return a.subgraphs().empty(); })) return found;
  for (const Attribute* attribute : attributes_by_name(attributes)) {
    for (const Subgraph& subgraph : attribute->subgraphs()) found.push_back(ends[subgraph.id]);
  }
  return found;
}

ONNXDET_API std::optional<Type> shapeless_type(const ModelData& model, ValueId value) {
  const Type* type = model.type_of(value);
  if (type == nullptr) return std::nullopt;
  return with_innermost_shape(*type, Shape::unranked());
}

ONNXDET_API std::vector<std::string> required_attributes(const FunctionData& function) {
  std::vector<std::string> names = function.attributes;
  structure_reading::sort_distinct(names);
  return names;
}

ONNXDET_API Digest operator_digest(const OperatorData& op) {
  Encoding encoding;
  for (const std::string_view part : {canonical_domain(op.domain), op.name.view(), op.overload.view()})
    encoding.text(part);
  return hash128(encoding.bytes());
}

}  // namespace onnxdet::inline v1::detail
