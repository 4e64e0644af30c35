#pragma once

#include <utility>

#include "onnxdet/builder/calls/literals.hpp"
#include "onnxdet/builder/calls/runtime_dims.hpp"

namespace onnxdet::inline v1::detail {
namespace runtime_dims {

inline std::span<const Dim> axes_of(const Type& type) {
  if (!type.is_tensor() || !type.shape().is_ranked()) return {};
  return type.shape().dims();
}

/// -1 if there is none.
inline std::int64_t axis_with(const Dim& dim, const Type& type) {
  const std::span<const Dim> axes = axes_of(type);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i] == dim) return static_cast<std::int64_t>(i);
  }
  return -1;
}

/// Moves the builder's insertion point to another graph and out of all scopes.
class Detour {
 public:
  Detour(Recorder& recorder, GraphId graph)
      : recorder_(recorder),
        home_(std::exchange(recorder.current_graph, graph)),
        scope_(recorder.scopes, ScopeId::root) {}
  Detour(const Detour&) = delete;
  Detour& operator=(const Detour&) = delete;
  ~Detour() { recorder_.current_graph = home_; }

 private:
  Recorder& recorder_;
  GraphId home_;
  ScopeGuard scope_;
};

}  // namespace runtime_dims

ONNXDET_API ValueId RuntimeDims::size(const Argument& operand, const Use& use) {
  const Dim dim = operand.kind == Argument::Kind::Dim ? operand.held<Dim>() : Dim(operand.held<std::string>());
  if (dim.is_unknown() && !operand.sized)
    fail(ErrorCode::InvalidArgument, {"an unknown size has no value; use size(axis) of the value that has it"});
  const bool is_own = operand.sized && (!dim.is_symbol() || outermost_input_with(dim.expression()) == ValueId::none);
  const ValueId value =
      is_own ? read_axis(Handles::id(*operand.sized), static_cast<std::int64_t>(operand.bits), use) : compute(dim, use);
  // Inference need not see through the arithmetic: this is what it computes.
  if (recorder_.values[value].elements == ValueRecord::no_elements) {
    recorder_.values[value].elements = static_cast<std::uint32_t>(recorder_.elements.size());
    recorder_.elements.emplace_back(1, dim);
  } else {
    recorder_.elements[recorder_.values[value].elements].front() = dim;
  }
  return use.dtype == DataType::Int64 ? value : shared("Cast", {value}, {{"to", use.dtype}});
}

ONNXDET_API ValueId RuntimeDims::list(std::span<const Argument> items, const Request& request, DataType dtype) {
  const auto is_constant = [&](const Argument& item) {
    return item.kind == Argument::Kind::Number || (item.kind == Argument::Kind::Text && dtype == DataType::String);
  };
  std::vector<ValueId> parts;
  bool has_value = false;
  for (std::size_t i = 0; i < items.size();) {
    const std::size_t start = i++;
    const Argument& item = items[start];
    if (is_constant(item)) {
      while (i < items.size() && is_constant(items[i])) ++i;
      parts.push_back(emitter_.literal(literal_vector(items.subspan(start, i - start), dtype, start)));
    } else if (item.kind == Argument::Kind::Value) {
      parts.push_back(listed_value(*item.value));
      has_value = true;
    } else {
      parts.push_back(size(item, {request, dtype, true}));
    }
  }
  if (parts.size() == 1) return parts.front();
  if (!has_value) return shared("Concat", std::move(parts), {{"axis", 0}});
  return emitter_.lower(emitter_.plan("Concat"), {"Concat", std::move(parts), {{"axis", 0}}}).front();
}

ONNXDET_API ValueId RuntimeDims::listed_value(const Value& item) {
  const ValueId value = Handles::id(item);
  const Type& type = item.type();
  if (!type.is_tensor() || !type.shape().is_ranked() || type.shape().rank() > 1) {
    fail(ErrorCode::ShapeMismatch,
         {"a value in a list must be a scalar or a vector, but ", recorder_.describe(value), " is ", type});
  }
  if (type.shape().rank() == 1) return value;
  return emitter_.lower(emitter_.plan("Unsqueeze"), {"Unsqueeze", {value, number(0, true)}}).front();
}

ONNXDET_API ValueId RuntimeDims::compute(const Dim& dim, const Use& use) {
  if (dim.is_static()) return number(dim.size(), use.as_vector);
  if (const ValueId source = source_of(dim, use.request); source != ValueId::none)
    return read_axis(source, runtime_dims::axis_with(dim, *emitter_.type(source)), use);
  const Expression& expression = *Expression::of(dim);
  if (expression.kind == Expression::Kind::Symbol) {
    fail(ErrorCode::InvalidArgument,
         {"the size ", quote(dim.expression()),
          " is not an axis of any input of the graph or of this call; use size(axis) of a value that has it"});
  }
  return expression.kind == Expression::Kind::Sum ? compute_sum(expression.terms, use) : compute_atom(expression, use);
}

ONNXDET_API ValueId RuntimeDims::compute_sum(const Polynomial& terms, const Use& use) {
  const auto join = [&](std::string_view name, ValueId so_far, ValueId next) {
    return so_far == ValueId::none ? next : shared(name, {so_far, next});
  };
  ValueId sum = ValueId::none;
  for (const Term& term : terms) {
    ValueId product = ValueId::none;
    for (const Dim& factor : term.factors) product = join("Mul", product, compute(factor, use));
    if (term.coefficient != 1 || term.factors.empty()) {
      product = join("Mul", product, number(term.coefficient, use.as_vector));
    }
    sum = join("Add", sum, product);
  }
  return sum;
}

ONNXDET_API ValueId RuntimeDims::compute_atom(const Expression& atom, const Use& use) {
  ValueId result = compute(atom.operands.front(), use);
  for (const Dim& operand : std::span(atom.operands).subspan(1)) {
    const ValueId left = result;
    const ValueId right = compute(operand, use);
    const bool is_minimum = atom.kind == Expression::Kind::Minimum;
    if (atom.kind == Expression::Kind::Quotient) {
      result = shared("Div", {left, right});
      if (bounds_of(atom.operands.front()).low >= 0 && bounds_of(operand).low >= 0) continue;
      // Div rounds toward zero, which is one too high if the remainder and the divisor differ in sign.
      const ValueId remainder = shared("Sub", {left, shared("Mul", {result, right})});
      const ValueId product = shared("Mul", {remainder, right});
      const ValueId too_high = shared("Less", {product, number(0, use.as_vector)});
      result = shared("Sub", {result, shared("Cast", {too_high}, {{"to", DataType::Int64}})});
    } else if (emitter_.opset("") >= 12) {  // Before, Min and Max take no integers.
      result = shared(is_minimum ? "Min" : "Max", {left, right});
    } else {
      result = shared("Where", {shared(is_minimum ? "Less" : "Greater", {left, right}), left, right});
    }
  }
  return result;
}

ONNXDET_API ValueId RuntimeDims::read_axis(ValueId source, std::int64_t axis, const Use& use) {
  const ValueId shape = shared("Shape", {source});
  return shared("Gather", {shape, number(axis, use.as_vector)});
}

ONNXDET_API ValueId RuntimeDims::number(std::int64_t value, bool as_vector) {
  return numbers_.find_or_add(CompoundKey(value, as_vector), [&] {
    return emitter_.literal(as_vector ? Tensor::of({value}) : Tensor::scalar(value));
  });
}

ONNXDET_API ValueId RuntimeDims::outermost_input_with(std::string_view expression) {
  ValueId outermost = ValueId::none;
  for (GraphId graph = recorder_.current_graph; graph != GraphId::none; graph = recorder_.graphs[graph].parent) {
    const ValueId input = input_with(expression, graph);
    if (input != ValueId::none) outermost = input;
    if (input == ValueId::none && graph == recorder_.model.main) recorder_.note_missed_size(expression);
  }
  return outermost;
}

ONNXDET_API ValueId RuntimeDims::source_of(const Dim& dim, const Request& request) {
  // Computing is preferred, since it gives the same nodes whatever inputs are declared later.
  bool computable = !dim.is_symbol();
  if (computable) {
    for (const std::string& symbol : dim.symbols()) computable &= outermost_input_with(symbol) != ValueId::none;
  }
  if (computable) return ValueId::none;
  if (const ValueId input = outermost_input_with(dim.expression()); input != ValueId::none) return input;
  for (std::size_t i = 0; i < request.operand_count(); ++i) {
    const std::optional<Value>& value = request.operand(i).value;
    if (!value || recorder_.values[Handles::id(*value)].may_be_absent) continue;
    if (runtime_dims::axis_with(dim, value->type()) >= 0) return Handles::id(*value);
  }
  return ValueId::none;
}

ONNXDET_API ValueId RuntimeDims::input_with(std::string_view expression, GraphId graph) {
  InputSizes& sizes = input_sizes_[graph];
  const std::vector<ValueId>& inputs = recorder_.model.graphs[graph].inputs;
  // A call that failed may have taken inputs back.
  if (sizes.count > inputs.size() || (sizes.count > 0 && inputs[sizes.count - 1] != sizes.last)) sizes = {};
  for (; sizes.count < inputs.size(); ++sizes.count) {
    sizes.last = inputs[sizes.count];
    if (recorder_.values[sizes.last].may_be_absent) continue;
    for (const Dim& axis : runtime_dims::axes_of(*emitter_.type(sizes.last))) {
      if (axis.is_symbolic()) sizes.inputs.insert(axis.expression(), sizes.last);
    }
  }
  const ValueId* input = sizes.inputs.find(expression);
  return input != nullptr ? *input : ValueId::none;
}

ONNXDET_API ValueId RuntimeDims::shared(std::string_view name, std::vector<ValueId> inputs,
                                        std::vector<Attribute> attributes) {
  std::string key(name);
  GraphId graph = GraphId::none;
  for (const ValueId input : inputs) {
    key += text({' ', index_of(input)});
    if (recorder_.values[input].naming == Naming::Literal) continue;
    const GraphId owner = recorder_.model.values[input].graph;
    if (graph == GraphId::none || recorder_.graphs[owner].depth > recorder_.graphs[graph].depth) graph = owner;
  }
  for (const Attribute& attribute : attributes) key += text({'=', attribute.as_int()});
  return nodes_.find_or_add(key, [&] {
    const runtime_dims::Detour detour(recorder_, graph);
    auto next_node = static_cast<std::uint32_t>(recorder_.nodes.size());
    const ValueId value = emitter_.lower(emitter_.plan(name), {name, std::move(inputs), std::move(attributes)}).front();
    for (; next_node < recorder_.nodes.size(); ++next_node) recorder_.nodes[NodeId{next_node}].is_shared = true;
    recorder_.values[value].is_shared = true;
    return value;
  });
}

}  // namespace onnxdet::inline v1::detail
