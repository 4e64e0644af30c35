#pragma once

#include <algorithm>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/frame.hpp"
#include "onnxdet/transform/inline.hpp"
#include "onnxdet/transform/instantiate.hpp"
#include "onnxdet/transform/node_converter.hpp"

namespace onnxdet::inline v1 {
namespace detail::inlining {

struct Plan {
  enum class Mark : std::uint8_t { Unseen, Open, Done };

  bool selected = false;
  bool stays = false;
  bool reported = false;
  bool processed = false;
  bool doubtful = false;                    ///< Whether the types in its body may be false for some call.
  std::vector<std::string_view> omitted{};  ///< Its attributes that have no default, and that some call leaves out.
  Mark mark = Mark::Unseen;
  std::uint64_t size = 0;  ///< Of its body once the calls in it are inlined.
  int height = 0;          ///< Of the calls below it.
};

class Inliner {
 public:
  Inliner(const ModelData& source, const InlineOptions& options)
      : source_(source),
        editor_(source),
        model_(editor_.model()),
        options_(options),
        index_(model_),
        plans_(source.functions.size()),
        instantiator_(editor_) {}

  InlineResult run() && {
    select();
    measure();
    const std::size_t first_copy = model_.values.size();
    process(model_.main, editor_.header().imports, 0);
    // A function may turn out to stay only when a call of it is met.
    for (bool again = true; std::exchange(again, false);) {
      for (std::size_t i = 0; i < plans_.size(); ++i) {
        if (!plans_[i].stays || std::exchange(plans_[i].processed, true)) continue;
        host_ = &plans_[i];
        process(model_.functions[i].body, editor_.function(i).imports, 0);
        again = true;
      }
    }
    std::vector<FunctionData> staying;
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      if (plans_[i].stays) staying.push_back(model_.functions[i]);
    }
    editor_.set_functions(std::move(staying));
    if (copied_doubtful_types_) correct_types(first_copy);
    if (converted_a_body_) require_no_new_error();
    return {Model(std::move(editor_).commit()), std::move(kept_)};
  }

 private:
  const OperatorData& operator_of(std::size_t function) const {
    return model_.operators[model_.functions[function].op];
  }

  void set_selected(const std::vector<std::string>& names, bool selected) {
    for (const std::string& name : names) {
      bool found = false;
      NearestWord nearest(name);
      for (std::size_t i = 0; i < plans_.size(); ++i) {
        const OperatorData& op = operator_of(i);
        nearest.consider(op.name);
        if (name != op.name.view() && name != text({op.domain.view(), ".", op.name.view()})) continue;
        plans_[i].selected = selected;
        found = true;
      }
      if (!found) fail(ErrorCode::InvalidFunction, {"the model has no function ", quote(name), nearest.suggestion()});
    }
  }

  void select() {
    for (Plan& plan : plans_) plan.selected = !options_.only;
    if (options_.only) set_selected(*options_.only, true);
    set_selected(options_.except, false);
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      if (plans_[i].selected && !suits(i, model_.imports)) plans_[i].selected = false;
      plans_[i].stays = !plans_[i].selected;
      plans_[i].doubtful = has_doubtful_types(model_.functions[i].body);
    }
  }

  /// A body's types are taken to hold if its parameters have types too, and no type has a symbol, which would pass for
  /// the caller's.
  bool has_doubtful_types(GraphId body) const {
    const std::vector<ValueId>& parameters = model_.graphs[body].inputs;
    const bool typed = all_of(parameters, [&](ValueId input) { return model_.type_of(input) != nullptr; });
    for (const ValueId value : defined_under(body)) {
      const Type* type = model_.type_of(value);
      if (type == nullptr) continue;
      const Shape& shape = innermost(*type).shape();
      if (!typed || (shape.is_ranked() && any_of(shape, [](const Dim& dim) { return dim.is_symbolic(); }))) return true;
    }
    return false;
  }

  /// The inputs and node outputs of a graph and its subgraphs.
  std::vector<ValueId> defined_under(GraphId root) const {
    std::vector<ValueId> values;
    for (const GraphId graph : graphs_under(model_, root)) {
      for (const ValueId input : model_.graphs[graph].inputs) values.push_back(input);
      for (const NodeId node : model_.graphs[graph].nodes) {
        for (const ValueId output : model_.outputs_of(node)) values.push_back(output);
      }
    }
    return values;
  }

  /// Where a copied type does not agree with what its call yields, the inferred one takes its place.
  void correct_types(std::size_t first_copy) {
    std::vector<ValueId> copies = defined_under(model_.main);
    erase_where(copies,
                [&](ValueId value) { return model_.type_of(value) == nullptr || index_of(value) < first_copy; });
    const InferredModel inferred = infer_model(model_, {options_.operators});
    if (inferred.failure) return;
    for (const ValueId id : copies) {
      const Type* actual = inferred.facts_of(id).type;
      if (actual != nullptr && compare_declared(*model_.type_of(id), *actual) != Agreement::Agrees)
        editor_.retype(id, actual);
    }
  }

  std::optional<Finding> first_error(const ModelData& model) const {
    for (const PlacedFinding& found : infer_model(model, {options_.operators}).findings) {
      if (found.finding.severity == Severity::Error) return found.finding;
    }
    return std::nullopt;
  }

  /// A body is converted without the types of its call, and the caller's opset may lack them.
  void require_no_new_error() const {
    const std::optional<Finding> problem = first_error(model_);
    if (problem && !first_error(ModelEditor(source_).model()))
      fail(problem->code, {"once it is inlined at its caller's opset, ", located_message(*problem)});
  }

  /// Whether the function's imports go with those of the place where it is called. If not, it stays.
  bool suits(std::size_t function, std::span<const OpsetImport> imports) {
    for (const OpsetImport& needed : model_.functions[function].imports) {
      const int version = imported_version(imports, needed.domain).value_or(needed.version);
      const bool convertible = canonical_domain(needed.domain).empty() &&
                               is_convertible(standard_domains[0], version) &&
                               is_convertible(standard_domains[0], needed.version);
      if (version == needed.version || convertible) continue;
      keep(function, ErrorCode::UnsupportedOpset,
           {"it uses ", describe_opset(needed.domain, needed.version), ", but its caller uses ",
            describe_opset(needed.domain, version)});
      return false;
    }
    return true;
  }

  /// In a function that stays, a reference cannot fall back on the callee's default. If it must, the callee stays too.
  bool can_bind(NodeId call, std::size_t function) {
    if (host_ == nullptr) return true;
    for (const Attribute& given : model_.attributes_of(call)) {
      if (!given.is_reference() ||
          find_attribute(model_.functions[function].attribute_defaults, given.name()) == nullptr ||
          !has_item(host_->omitted, given.reference()))
        continue;
      keep(function, ErrorCode::InvalidFunction,
           {"a function that stays needs its default for ", quote(given.name()), " in some calls only"});
      return false;
    }
    return true;
  }

  void note_omissions(NodeId call, std::size_t function) {
    std::vector<std::string_view>& omitted = plans_[function].omitted;
    for (const std::string& name : model_.functions[function].attributes) {
      // What a reference stands for may be left out further up.
      const Attribute* given = find_attribute(model_.attributes_of(call), name);
      if ((given == nullptr || given->is_reference()) && !has_item(omitted, name)) omitted.emplace_back(name);
    }
  }

  void keep(std::size_t function, ErrorCode code, Pieces reason) {
    const OperatorData& op = operator_of(function);
    if (options_.only) fail(code, {"function ", quote(op.name), " cannot be inlined: ", text(reason)});
    plans_[function].stays = true;
    if (!std::exchange(plans_[function].reported, true))
      kept_.push_back({std::string(op.domain), std::string(op.name), text(reason)});
  }

  /// Refuses cycles, and counts the result, before any node is copied.
  void measure() {
    int height = 0;
    std::uint64_t total = size_of(model_.main, height);
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      measure_function(i);
      if (plans_[i].stays) total = capped_sum(total, plans_[i].size);
    }
    if (total > options_.node_limit) refuse_size();
    editor_.reserve(static_cast<std::size_t>(std::min(total, limits::inlined_nodes / 10)));
  }

  [[noreturn]] void refuse_size() const {
    fail(ErrorCode::LimitExceeded,
         {"inlining would give more than ", options_.node_limit, " nodes; raise the node limit to allow that"});
  }

  static std::uint64_t capped_sum(std::uint64_t a, std::uint64_t b) { return std::min(a + b, std::uint64_t{1} << 62U); }

  std::uint64_t size_of(GraphId root, int& height) {
    std::uint64_t size = 0;
    for (const GraphId graph : graphs_under(model_, root)) {
      for (const NodeId node : model_.graphs[graph].nodes) {
        const std::optional<std::size_t> callee = index_.called_by(node);
        if (callee) {
          measure_function(*callee);
          if (plans_[*callee].stays) note_omissions(node, *callee);
          height = std::max(height, plans_[*callee].height + 1);
        }
        size =
            capped_sum(size, callee && plans_[*callee].selected ? std::max<std::uint64_t>(plans_[*callee].size, 1) : 1);
      }
    }
    return size;
  }

  void measure_function(std::size_t function) {
    Plan& plan = plans_[function];
    if (plan.mark == Plan::Mark::Done) return;
    if (plan.mark == Plan::Mark::Open) {
      std::string cycle;
      for (auto i = std::find(path_.begin(), path_.end(), function); i != path_.end(); ++i)
        cycle += text({quote(operator_of(*i).name), " calls "});
      fail(ErrorCode::InvalidFunction, {"functions are recursive: ", cycle, quote(operator_of(function).name)});
    }
    plan.mark = Plan::Mark::Open;
    path_.push_back(function);
    if (path_.size() > limits::call_depth) refuse_depth();
    plan.size = size_of(model_.functions[function].body, plan.height);
    if (plan.height >= limits::call_depth) refuse_depth();
    path_.pop_back();
    plan.mark = Plan::Mark::Done;
  }

  [[noreturn]] static void refuse_depth() {
    fail(ErrorCode::LimitExceeded, {"function calls nest past ", limits::call_depth, " levels"});
  }

  void process(GraphId graph, std::vector<OpsetImport>& imports, int depth) {
    if (depth > limits::subgraph_depth) {
      fail(ErrorCode::LimitExceeded, {"inlining would nest subgraphs past ", limits::subgraph_depth,
                                      " levels, and protobuf could not parse such a model"});
    }
    // A stack, so that the calls in a body come before the nodes that follow its own call.
    std::vector<NodeId> pending(model_.graphs[graph].nodes.rbegin(), model_.graphs[graph].nodes.rend());
    std::vector<NodeId> done;
    while (!pending.empty()) {
      const NodeId node = pending.back();
      pending.pop_back();
      const std::optional<std::size_t> callee = index_.called_by(node);
      if (callee && plans_[*callee].selected && suits(*callee, imports) && suits(*callee, model_.imports) &&
          can_bind(node, *callee)) {
        copied_doubtful_types_ |= plans_[*callee].doubtful;
        const std::vector<NodeId> body = expand(node, model_.functions[*callee], imports);
        pending.insert(pending.end(), body.rbegin(), body.rend());
        continue;
      }
      // Conversion, and graphs that are passed as attributes, escape the count made beforehand.
      if (++written_ > options_.node_limit) refuse_size();
      done.push_back(node);
      for (std::uint32_t i = 0; i < model_.nodes[node].attributes.size; ++i) {
        if (model_.attributes_of(node)[i].subgraphs().empty()) continue;
        const Attribute holder = model_.attributes_of(node)[i];
        for (const Subgraph& subgraph : holder.subgraphs()) process(subgraph.id, imports, depth + 1);
      }
    }
    editor_.set_nodes(graph, std::move(done));
  }

  std::vector<NodeId> expand(NodeId call, const FunctionData& function, std::vector<OpsetImport>& imports) {
    std::vector<NodeId> nodes = instantiator_.instantiate(call, function);
    for (const OpsetImport& needed : function.imports) {
      if (!imported_version(imports, needed.domain)) add_import(imports, needed);
      if (!imported_version(model_.imports, needed.domain)) add_import(editor_.header().imports, needed);
    }
    if (!imported_version(imports, ""))
      add_import(imports, {"", imported_version(model_.imports, "").value_or(standard_domains[0].default_version)});
    const int to = *imported_version(imports, "");
    const int from = imported_version(function.imports, "").value_or(to);
    if (from == to) return nodes;
    converted_a_body_ = true;
    // Before opset 9 a Constant holds only floats.
    const bool needs_initializers = to < 9 && host_ == nullptr;
    return NodeConverter(editor_, {.from = from,
                                   .to = to,
                                   .operators = options_.operators,
                                   .name_suffix = instantiator_.suffix(),
                                   .has_initializers = needs_initializers})
        .convert(model_.nodes[call].graph, std::move(nodes));
  }

  const ModelData& source_;
  ModelEditor editor_;
  const ModelData& model_;
  const InlineOptions& options_;
  FunctionIndex index_;
  FlatArray<Plan> plans_;
  Instantiator instantiator_;
  std::vector<std::size_t> path_;
  std::vector<KeptFunction> kept_;
  std::uint64_t written_ = 0;
  const Plan* host_ = nullptr;  ///< Of the function that stays, while the calls in it are inlined.
  bool copied_doubtful_types_ = false;
  bool converted_a_body_ = false;
};

}  // namespace detail::inlining

ONNXDET_API InlineResult inline_functions(const Model& model, const InlineOptions& options) {
  using namespace detail;
  std::vector<KeptFunction> kept;
  // A runtime inlines functions itself before it optimizes, so it sees no new pattern.
  const TransformSettings settings{
      .operators = options.operators, .repair = TransformSettings::Repair::Nothing, .leaves_no_bugs = true};
  const Transformed result = run_transform(model, settings, [&](const TransformStep& step) {
    InlineResult inlined = inlining::Inliner(step.source.data(), options).run();
    kept = std::move(inlined.kept);
    return inlined.model;
  });
  return {result.model, std::move(kept)};
}

}  // namespace onnxdet::inline v1
