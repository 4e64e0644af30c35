#pragma once

#include <algorithm>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/builder/graph_builder.hpp"
#include "onnxdet/builder/record/describe.hpp"
#include "onnxdet/builder/record/inside_subgraph.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/builder/record/registration.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1 {
namespace detail::building {

inline void require_ranked(std::string_view name, const Type& type) {
  if (type.has_element() || type.shape().is_ranked()) return;
  fail(ErrorCode::ShapeMismatch, {quote(name), " is ", type,
                                  ", but a model's inputs and outputs need a rank; state it in a type, "
                                  "with Dim::unknown() for the sizes that are not known"});
}

/// Had the input come first, a call would have read the size off it: the order of the calls would reach the bytes.
inline void refuse_late_sizes(const Recorder& recorder, std::string_view name, const Type& type) {
  if (!type.is_tensor()) return;
  for (const Dim& dim : type.shape()) {
    if (!dim.is_symbolic() || !recorder.was_missed(dim.expression())) continue;
    fail(ErrorCode::InvalidArgument,
         {"input ", quote(name), " has the size ", quote(dim.expression()),
          ", which an earlier call took from elsewhere; declare the input before that call"});
  }
}

inline std::vector<ValueId> unproduced_variables(Recorder& recorder, std::span<const Slot> slots) {
  std::vector<ValueId> ids;
  for (const Slot& slot : slots) {
    const ValueId id = ids.emplace_back(slot ? recorder.own(*slot) : ValueId::none);
    if (!slot) continue;
    const ValueData& value = recorder.model.values[id];
    if (value.kind != ValueKind::Unproduced) {
      fail(ErrorCode::InvalidValue,
           {recorder.describe(id),
            " cannot be produced again; an output is a new variable from add_intermediate_variable"});
    }
    if (value.graph != recorder.current_graph) {
      fail(ErrorCode::InvalidValue, {recorder.describe(id), " must be produced in the graph in which it was declared"});
    }
  }
  if (ids.size() > 1) {
    std::vector<ValueId> sorted = ids;
    std::sort(sorted.begin(), sorted.end());
    const auto repeat = std::adjacent_find(sorted.begin(), sorted.end());
    if (repeat != sorted.end() && *repeat != ValueId::none) {
      fail(ErrorCode::InvalidValue, {recorder.describe(*repeat), " is given as two outputs of one node"});
    }
  }
  return ids;
}

}  // namespace detail::building

ONNXDET_API GraphBuilder::GraphBuilder(GraphBuilder&& other) noexcept { *this = std::move(other); }

ONNXDET_API GraphBuilder& GraphBuilder::operator=(GraphBuilder&& other) noexcept {
  if (this == &other) return *this;
  if (recorder_) recorder_->retire();
  recorder_ = std::move(other.recorder_);
  if (recorder_ && recorder_->builder != nullptr) recorder_->builder = this;
  return *this;
}

ONNXDET_API GraphBuilder::~GraphBuilder() {
  if (recorder_) recorder_->retire();
}

ONNXDET_API detail::Recorder& GraphBuilder::recorder() const {
  if (!recorder_ || recorder_->builder == nullptr) {
    detail::fail(ErrorCode::InvalidArgument,
                 {"the builder was moved from, or is that of a function's body that has ended"});
  }
  return *recorder_;
}

ONNXDET_API Value GraphBuilder::add_input(std::string_view name, const Type& type,
                                          const std::optional<Tensor>& default_value, Location location) {
  using namespace detail;
  Recorder& r = recorder();
  return r.attempt(location, [&] {
    if (r.enclosing != nullptr)
      fail(ErrorCode::InvalidFunction, {"a function's body cannot add an input; list it among the parameters"});
    building::require_ranked(name, type);
    building::refuse_late_sizes(r, name, type);
    r.require_element_type(innermost(type).dtype());
    if (default_value && !fits(default_value->type(), type)) {
      throw declaration_error(compare_declared(type, default_value->type()), text({"the default of ", quote(name)}),
                              type, default_value->type());
    }
    r.exact_names.take(name, NameRole::Other);
    const ValueId id = r.add_value(r.model.types.intern(type), ValueKind::Input, name, Naming::Exact);
    r.model.values[id].graph = r.model.main;
    if (default_value) r.model.values[id].tensor = r.model.tensors.add(*default_value);
    r.model.graphs[r.model.main].inputs.push_back(id);
    r.on_failure([&r, id] {
      r.model.graphs[r.model.main].inputs.pop_back();
      r.model.values[id].kind = ValueKind::Unproduced;
    });
    return Handles::value(r, id);
  });
}

ONNXDET_API Value GraphBuilder::add_initializer(std::string_view hint, Tensor tensor, Location location) {
  detail::Recorder& r = recorder();
  return r.attempt(location, [&] {
    detail::require_name(hint, "a hint");
    return detail::Handles::value(r, r.add_initializer(std::move(tensor), hint, detail::Naming::Hinted));
  });
}

// A Constant node, because onnx's checker lets no operator read a graph's `sparse_initializer`.
ONNXDET_API Value GraphBuilder::add_initializer(std::string_view hint, const SparseTensor& tensor, Location location) {
  using namespace detail;
  Recorder& r = recorder();
  return r.attempt(location, [&] {
    if (r.resolve("Constant").signature->attribute("sparse_value") == nullptr)
      return add_initializer(hint, tensor.to_dense(), location);
    const Attribute value("sparse_value", tensor);
    const NodeId node = r.emit("Constant", {}, {&value, 1});
    const ValueId id = r.model.outputs_of(node)[0];
    r.model.nodes[node].graph = r.model.values[id].graph = r.model.main;
    return Handles::value(r, id).hint(hint, location);
  });
}

ONNXDET_API Value GraphBuilder::constant(const Tensor& tensor, Location location) {
  detail::Recorder& r = recorder();
  return r.attempt(location, [&] { return r.handle(r.add_literal(tensor)); });
}

ONNXDET_API Value GraphBuilder::add_intermediate_variable(std::string_view hint, const Type& type, Location location) {
  using namespace detail;
  Recorder& r = recorder();
  return r.attempt(location, [&] {
    require_name(hint, "a hint");
    return Handles::value(r, r.add_value(r.model.types.intern(type), ValueKind::Unproduced, hint, Naming::Hinted));
  });
}

ONNXDET_API Value GraphBuilder::refine(Value value, const Type& type, Location location) {
  using namespace detail;
  Recorder& r = recorder();
  return r.attempt(location, [&] {
    const ValueId input = r.readable(value);
    const Agreement agreement = compare_declared(type, value.type());
    if (agreement != Agreement::Agrees) throw declaration_error(agreement, r.describe(input), type, value.type());
    const ValueId copy = r.copy_of(input);
    r.model.values[copy].type = r.model.types.intern(sharpen(value.type(), type));
    return Handles::value(r, copy);
  });
}

ONNXDET_API void GraphBuilder::add_output(std::string_view name, Value value, const std::optional<Type>& type,
                                          Location location) {
  using namespace detail;
  Recorder& r = recorder();
  r.attempt(location, [&] {
    if (r.enclosing != nullptr) fail(ErrorCode::InvalidFunction, {"a function's body cannot add an output; return it"});
    const ValueId id = r.returnable(value, r.model.main);
    if (r.model.values[id].graph != r.model.main) {
      fail(ErrorCode::InvalidValue, {r.describe(id), " belongs to a subgraph, so it cannot be the model's output"});
    }
    const Agreement agreement = type ? compare_declared(*type, value.type()) : Agreement::Agrees;
    if (agreement != Agreement::Agrees)
      throw declaration_error(agreement, text({"output ", quote(name)}), *type, value.type());
    const Type declared = type ? sharpen(value.type(), *type) : value.type();
    building::require_ranked(name, declared);
    if (r.model.values[id].kind != ValueKind::NodeOutput) r.require_copyable(name, declared);
    r.exact_names.take(name, NameRole::Output, id);
    r.model.graphs[r.model.main].outputs.push_back(id);
    r.outputs.push_back({r.model.text.store(name), r.model.types.intern(declared)});
    r.on_failure([&r] {
      r.model.graphs[r.model.main].outputs.pop_back();
      r.outputs.pop_back();
    });
  });
}

ONNXDET_API Node GraphBuilder::add_node(const OperatorName& op, const ListView<Slot>& inputs,
                                        const ListView<Slot>& outputs, const ListView<Attribute>& attributes,
                                        Location location) {
  using namespace detail;
  Recorder& r = recorder();
  return r.attempt(location, [&] {
    const ResolvedOperator& resolved = r.resolve(op);
    std::vector<ValueId> input_ids;
    input_ids.reserve(inputs.size());
    for (const Slot& input : inputs) input_ids.push_back(input ? r.readable(*input) : ValueId::none);
    return Handles::node(r, r.add_node(resolved, input_ids, building::unproduced_variables(r, outputs), attributes));
  });
}

ONNXDET_API Values GraphBuilder::call(const OperatorName& op, const ListView<Operand>& inputs,
                                      const ListView<Attribute>& attributes, std::optional<std::size_t> output_count,
                                      Location location) {
  return detail::call_for_values({location, op, {}, {}, output_count, inputs, &recorder(), attributes});
}

ONNXDET_API Values GraphBuilder::call_by_name(const OperatorName& op, const ListView<NamedArgument>& arguments,
                                              std::optional<std::size_t> output_count, Location location) {
  detail::Recorder& r = recorder();
  return r.attempt(location, [&] {
    const detail::SortedArguments sorted = detail::sort_arguments(r, op, arguments);
    return call(op, sorted.inputs, sorted.attributes, output_count, location);
  });
}

ONNXDET_API Value GraphBuilder::value(const Operand& operand, std::optional<DataType> dtype, Location location) {
  detail::Recorder& r = recorder();
  const detail::ValueId id = r.requests->value_of(*r.requests, operand, dtype, location);
  return operand.value ? *operand.value : r.handle(id);
}

ONNXDET_API AxisSize::operator Value() const { return source_.builder().value(*this); }

ONNXDET_API Subgraph GraphBuilder::subgraph(const ListView<Type>& input_types,
                                            const std::function<std::vector<Value>(std::span<const Value>)>& body,
                                            Location location) {
  using namespace detail;
  Recorder& r = recorder();
  return r.attempt(location, [&] {
    const InsideSubgraph inside(r);
    const GraphId graph = r.current_graph;
    std::vector<Value> inputs;
    for (const Type& type : input_types) {
      const ValueId id = r.add_value(r.model.types.intern(type), ValueKind::Input);
      r.model.graphs[graph].inputs.push_back(id);
      inputs.push_back(Handles::value(r, id));
    }
    HashSet<ValueId> returned;
    for (const Value& result : body(inputs)) {
      ValueId id = r.returnable(result, graph);
      const ValueData& value = r.model.values[id];
      const bool repeated = !returned.insert(id);
      if (repeated || value.kind != ValueKind::NodeOutput || value.graph != graph) id = r.copy_of(id);
      r.model.graphs[graph].outputs.push_back(id);
    }
    return Subgraph{graph, r.id().slot, r.id().generation};
  });
}

ONNXDET_API ScopeGuard GraphBuilder::scope(std::string_view name, Location location) {
  detail::Recorder& r = recorder();
  return r.attempt(location, [&] { return ScopeGuard(r.scopes, r.scopes->add_child(name)); });
}

ONNXDET_API ScopeGuard GraphBuilder::resume_scope(std::string_view path) {
  detail::Recorder& r = recorder();
  return {r.scopes, r.scopes->add_path(path)};
}

ONNXDET_API void GraphBuilder::reserve(const ListView<std::string_view>& names) {
  detail::Recorder& r = recorder();
  r.on_failure([&r, size = r.reserved_names.size()] { r.reserved_names.resize(size); });
  for (const std::string_view name : names) r.reserved_names.push_back(r.model.text.store(name));
}

ONNXDET_API void GraphBuilder::import_domain(std::string_view domain, int version, Location location) {
  recorder().attempt(location, [&] { recorder_->import_domain(domain, version); });
}

ONNXDET_API int GraphBuilder::opset(std::string_view domain) const { return recorder().version_of(domain); }

ONNXDET_API void GraphBuilder::register_operator(CustomOperator op, Location location) {
  detail::Recorder& r = recorder();
  r.attempt(location, [&] { register_definition(r, detail::define_operator(std::move(op))); });
}

ONNXDET_API void GraphBuilder::register_operators(const OperatorLibrary& library, Location location) {
  detail::Recorder& r = recorder();
  r.attempt(location, [&] { register_library(r, library); });
}

ONNXDET_API void GraphBuilder::set_doc(std::string_view doc, Location location) {
  detail::Recorder& r = recorder();
  r.attempt(location, [&] { detail::set_doc(r, r.model.model_notes, doc); });
}

ONNXDET_API void GraphBuilder::set_graph_doc(std::string_view doc, Location location) {
  detail::Recorder& r = recorder();
  r.attempt(location, [&] { detail::set_doc(r, r.model.graphs[r.current_graph].notes, doc); });
}

ONNXDET_API void GraphBuilder::set_metadata(std::string_view key, std::string_view value, Location location) {
  detail::Recorder& r = recorder();
  r.attempt(location, [&] { detail::set_metadata(r, r.model.model_notes, key, value); });
}

ONNXDET_API void GraphBuilder::set_producer(std::string_view name, std::string_view version, Location location) {
  detail::Recorder& r = recorder();
  r.attempt(location, [&] {
    set_once(r, [&r]() -> std::string& { return r.model.producer_name; }, name, "the producer");
    set_once(r, [&r]() -> std::string& { return r.model.producer_version; }, version, "the producer's version");
  });
}

ONNXDET_API void GraphBuilder::set_model_id(std::string_view domain, std::int64_t version, Location location) {
  detail::Recorder& r = recorder();
  r.attempt(location, [&] {
    set_once(r, [&r]() -> std::string& { return r.model.domain; }, domain, "the model's domain");
    const std::int64_t before = r.model.model_version;
    if (before != 0 && before != version)
      detail::fail(ErrorCode::InvalidArgument, {"the model's version is ", before, " already"});
    r.model.model_version = version;
    r.on_failure([&r, before] { r.model.model_version = before; });
  });
}

}  // namespace onnxdet::inline v1
