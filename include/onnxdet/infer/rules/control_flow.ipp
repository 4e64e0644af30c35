// If, Loop, Scan and SequenceMap: the operators that take their types from a body.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace control_flow {

inline std::optional<BodyTypes> infer_body(const InferenceContext& node, std::string_view name,
                                           std::span<const Type> inputs) {
  return node.facts().host.infer_body(node.attribute(name)->subgraphs().front().id, inputs);
}

inline void require_output_count(const BodyTypes& body, std::string_view name, std::size_t count) {
  if (body.outputs.size() == count) return;
  fail(ErrorCode::WrongArity, {quote(name), " must return ", count, " values, but returns ", body.outputs.size()});
}

/// What holds of a value that has one of two types, which differ at most in shape.
inline Type either(const Type& a, const Type& b) {
  return with_innermost_shape(a, either_shape(innermost(a).shape(), innermost(b).shape()));
}

/// A size that a body names itself, because it changes from one step to the next.
inline bool is_own_symbol(const Dim& declared, const Dim& given) { return declared.is_symbol() && declared != given; }

/// Whether a body input `declared`, which first gets `given`, can take `actual` with no false claim.
inline bool covers(const Type& declared, const Type& given, const Type& actual) {
  const Shape& shape = innermost(declared).shape();
  const Shape& first = innermost(given).shape();
  const Shape& next = innermost(actual).shape();
  if (!shape.is_ranked()) return true;
  if (!next.is_ranked() || next.rank() != shape.rank()) return false;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis].is_unknown() || shape[axis] == next[axis]) continue;
    if (!first.is_ranked() || first.rank() != shape.rank() || !is_own_symbol(shape[axis], first[axis])) return false;
  }
  return true;
}

/// A declaration may sharpen what is unknown of the given type.
inline void check_body_input(std::size_t position, const Type& declared, const Type& given) {
  const bool same_kind = same_but_for_shape(declared, given);
  const Shape& shape = innermost(declared).shape();
  const Shape& actual = innermost(given).shape();
  bool agrees = same_kind;
  if (same_kind && shape.is_ranked() && actual.is_ranked()) {
    agrees = shape.rank() == actual.rank();
    for (std::size_t axis = 0; agrees && axis < shape.rank(); ++axis) {
      agrees = shape[axis] == actual[axis] || shape[axis].is_unknown() || actual[axis].is_unknown() ||
               shape[axis].is_symbol();
    }
  }
  if (agrees) return;
  fail(same_kind ? ErrorCode::ShapeMismatch : ErrorCode::TypeMismatch,
       {"input ", position, " of the body is declared as ", declared, ", but is given ", given});
}

inline void require_single(const Type& type, DataType dtype, const char* what) {
  const bool right_type = type.is_tensor() && type.dtype() == dtype;
  if (right_type && (!type.shape().is_ranked() || !type.shape().is_static() || type.shape().element_count() == 1))
    return;
  fail(right_type ? ErrorCode::ShapeMismatch : ErrorCode::TypeMismatch,
       {what, " must be the scalar ", Type(dtype, {}), ", but is ", type});
}

/// A body that runs many times, and hands some of its outputs to its next run.
class Repetition {
 public:
  struct Layout {
    std::size_t first_input;   ///< Of the body's inputs, the first that is carried.
    std::size_t first_output;  ///< Likewise.
    std::size_t carried;
    std::size_t output_count;
  };

  /// Widens the carried types until they hold for every step. A built body does not widen, so it must hold as it is.
  Repetition(const InferenceContext& node, std::vector<Type> given, Layout layout)
      : given_(std::move(given)), layout_(layout) {
    std::vector<Type> inputs = given_;
    for (;;) {
      const std::vector<Type> before = std::move(body_.inputs);
      std::optional<BodyTypes> step = infer_body(node, "body", inputs);
      is_inferred_ = step.has_value();
      if (!is_inferred_) return;
      body_ = std::move(*step);
      require_output_count(body_, "body", layout.output_count);
      for (std::size_t i = layout.first_input; i < given_.size(); ++i) check_body_input(i, body_.inputs[i], given_[i]);
      const bool is_stuck = before == body_.inputs;
      bool stable = true;
      for (std::size_t k = 0; k < layout.carried; ++k) {
        const Type& declared = body_.inputs[layout.first_input + k];
        const Type& returned = carried_output(k);
        if (covers(declared, given_[layout.first_input + k], returned)) continue;
        if (is_stuck) {
          fail(ErrorCode::ShapeMismatch,
               {"carried value ", k, " enters the body as ", declared, " but leaves it as ", returned,
                "; state its type in the body, with Dim::unknown() for a size that changes"});
        }
        inputs[layout.first_input + k] = either(declared, returned);
        stable = false;
      }
      if (stable) break;
    }
    find_own_symbols();
    require_one_size_for_each_symbol();
  }

  /// If not, the body returns a value of unknown type, and nothing below may be asked.
  bool is_inferred() const { return is_inferred_; }
  const BodyTypes& body() const { return body_; }

  /// After any number of steps, none included.
  Type final_value(std::size_t k) const {
    return either(without_own_symbols(carried_output(k)), given_[layout_.first_input + k]);
  }

  /// The results of all steps, stacked along `axis`.
  Type stacked(std::size_t k, const Dim& steps, std::int64_t axis) const {
    const std::size_t position = layout_.first_output + layout_.carried + k;
    if (!body_.outputs[position].is_tensor()) {
      fail(ErrorCode::TypeMismatch,
           {"output ", position, " of the body is scanned, so it must be a tensor, but is ", body_.outputs[position]});
    }
    Type step = without_own_symbols(body_.outputs[position]);
    if (!step.shape().is_ranked()) return step;
    std::vector<Dim> dims = step.shape().dims();
    dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(resolve_axis(axis, dims.size() + 1, "scan_output_axes")),
                steps);
    return {step.dtype(), std::move(dims)};
  }

 private:
  const Type& carried_output(std::size_t k) const {
    const Type& input = body_.inputs[layout_.first_input + k];
    const Type& output = body_.outputs[layout_.first_output + k];
    // An optional that starts empty may come back as what it holds.
    if (same_but_for_shape(input, output) ||
        (input.kind() == TypeKind::Optional && same_but_for_shape(input.element(), output)))
      return output;
    fail(ErrorCode::TypeMismatch, {"carried value ", k, " enters the body as ", input, " but leaves it as ", output});
  }

  /// The body's own symbols mean nothing outside it.
  Type without_own_symbols(const Type& type) const {
    const Shape& shape = innermost(type).shape();
    if (!shape.is_ranked()) return type;
    std::vector<Dim> dims;
    for (const Dim& dim : shape) {
      dims.push_back(dim.substitute([&](std::string_view symbol) {
        return own_symbols_.contains(symbol) ? Dim::unknown() : Expression::symbol(symbol);
      }));
    }
    return with_innermost_shape(type, std::move(dims));
  }

  void find_own_symbols() {
    for (std::size_t i = layout_.first_input; i < given_.size(); ++i) {
      const Shape& declared = innermost(body_.inputs[i]).shape();
      const Shape& given = innermost(given_[i]).shape();
      for (std::size_t axis = 0; declared.is_ranked() && axis < declared.rank(); ++axis) {
        if (declared[axis].is_symbol() && (!given.is_ranked() || is_own_symbol(declared[axis], given[axis])))
          own_symbols_.insert(declared[axis].expression());
      }
    }
  }

  /// Carried values may share a symbol only if they start at one size and leave each step at one size.
  void require_one_size_for_each_symbol() const {
    HashMap<std::string, std::pair<Dim, Dim>> sizes;
    for (std::size_t k = 0; k < layout_.carried && !own_symbols_.empty(); ++k) {
      const Shape& declared = innermost(body_.inputs[layout_.first_input + k]).shape();
      for (std::size_t axis = 0; declared.is_ranked() && axis < declared.rank(); ++axis) {
        if (!declared[axis].is_symbol() || !own_symbols_.contains(declared[axis].expression())) continue;
        const auto size_in = [&](const Type& type) {
          const Shape& shape = innermost(type).shape();
          return shape.is_ranked() && shape.rank() == declared.rank() ? shape[axis] : Dim::unknown();
        };
        const std::pair own{size_in(given_[layout_.first_input + k]), size_in(carried_output(k))};
        if (sizes.insert(declared[axis].expression(), own)) continue;
        const auto& [first, next] = *sizes.find(declared[axis].expression());
        if (proven_equal(first, own.first) && proven_equal(next, own.second)) continue;
        fail(ErrorCode::ShapeMismatch, {"carried value ", k, " shares the size ", quote(declared[axis].expression()),
                                        " with another axis, but starts at ", own.first, " and becomes ", own.second,
                                        ", and not ", first, " and ", next, "; give it a symbol of its own"});
      }
    }
  }

  std::vector<Type> given_;
  Layout layout_;
  BodyTypes body_;
  HashSet<std::string> own_symbols_;
  bool is_inferred_ = false;
};

inline void branch(InferenceContext& node) {
  require_single(node.type(0), DataType::Bool, "the condition");
  const std::optional<BodyTypes> yes = infer_body(node, "then_branch", {});
  const std::optional<BodyTypes> no = infer_body(node, "else_branch", {});
  if (!yes || !no) return;
  require_output_count(*yes, "then_branch", node.output_count());
  require_output_count(*no, "else_branch", node.output_count());
  const std::optional<std::vector<std::int64_t>> condition = node.integers(0);
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    const Type& a = yes->outputs[i];
    const Type& b = no->outputs[i];
    if (!same_but_for_shape(a, b)) {
      fail(ErrorCode::TypeMismatch, {"output ", i, " is ", a, " in then_branch, but ", b, " in else_branch"});
    }
    node.set_type(i, !condition || condition->empty() ? either(a, b) : condition->front() != 0 ? a : b);
  }
}

inline void loop(InferenceContext& node) {
  if (node.input_count() < 2)
    fail(ErrorCode::WrongArity, {"the trip count and the condition each need a slot, even if absent"});
  if (node.has_input(0)) require_single(node.type(0), DataType::Int64, "the trip count");
  if (node.has_input(1)) require_single(node.type(1), DataType::Bool, "the condition");
  const std::size_t carried = node.input_count() - 2;
  if (node.output_count() < carried) {
    fail(ErrorCode::WrongArity,
         {"each of the ", carried, " carried values needs an output, but there are ", node.output_count()});
  }
  std::vector<Type> given{{DataType::Int64, {}}, node.has_input(1) ? node.type(1) : Type(DataType::Bool, {})};
  for (std::size_t k = 0; k < carried; ++k) given.push_back(node.type(2 + k));
  const Repetition steps(node, std::move(given), {2, 1, carried, node.output_count() + 1});
  if (!steps.is_inferred()) return;
  require_single(steps.body().inputs[0], DataType::Int64, "input 0 of the body, the step number,");
  require_single(steps.body().inputs[1], DataType::Bool, "input 1 of the body, the condition,");
  require_single(steps.body().outputs[0], DataType::Bool, "output 0 of the body, the condition,");
  // The body's condition may end the loop before the trip count does.
  for (std::size_t k = 0; k < node.output_count(); ++k) {
    node.set_type(k, k < carried ? steps.final_value(k) : steps.stacked(k - carried, Dim::unknown(), 0));
  }
}

/// `type` without one axis, whose size must agree with `size` and sharpens it.
inline Type without_axis(const Type& type, std::int64_t axis, Dim& size, std::string_view what) {
  if (!type.shape().is_ranked()) return type;
  std::vector<Dim> dims = type.shape().dims();
  const auto place = dims.begin() + static_cast<std::ptrdiff_t>(resolve_axis(axis, dims.size(), "scan_input_axes"));
  size = unify(size, *place, what);
  dims.erase(place);
  return {type.dtype(), std::move(dims)};
}

inline void scan(InferenceContext& node) {
  // Opset 8 has the lengths as a first input, and a batch axis on everything.
  const bool batched = node.version() < 9;
  const std::size_t first = batched ? 1 : 0;
  const std::size_t count = node.input_count() - first;
  const auto scanned =
      static_cast<std::size_t>(bounded_attribute(node, "num_scan_inputs", 1, static_cast<std::int64_t>(count)));
  const std::size_t states = count - scanned;
  if (node.output_count() < states) {
    fail(ErrorCode::WrongArity,
         {"each of the ", states, " states needs an output, but there are ", node.output_count()});
  }
  const std::size_t results = node.output_count() - states;
  const auto listed = [&](std::string_view name, std::size_t length) {
    const std::span<const std::int64_t> given = node.ints_attribute(name);
    if (node.attribute(name) != nullptr && given.size() != length) {
      fail(ErrorCode::InvalidAttribute,
           {"attribute ", quote(name), " must have ", length, " items, but has ", given.size()});
    }
    return given.empty() ? std::vector<std::int64_t>(length) : std::vector<std::int64_t>(given.begin(), given.end());
  };
  for (const std::string_view name : {"directions", "scan_input_directions", "scan_output_directions"}) {
    for (const std::int64_t direction : listed(name, name == "scan_output_directions" ? results : scanned)) {
      if (direction != 0 && direction != 1)
        fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " holds 0 and 1, not ", direction});
    }
  }
  const std::vector<std::int64_t> input_axes = listed("scan_input_axes", scanned);
  const std::vector<std::int64_t> output_axes = listed("scan_output_axes", results);

  Dim batch = Dim::unknown();
  Dim length = Dim::unknown();
  std::vector<Type> given;
  for (std::size_t k = 0; k < count; ++k) {
    const Type item = batched ? without_axis(node.type(first + k), 0, batch, "the batch size") : node.type(k);
    given.push_back(
        k < states ? item : without_axis(item, input_axes[k - states], length, "the length of the scanned inputs"));
  }
  const Repetition steps(node, std::move(given), {0, 0, states, node.output_count()});
  if (!steps.is_inferred()) return;
  for (std::size_t k = 0; k < node.output_count(); ++k) {
    Type type = k < states ? steps.final_value(k) : steps.stacked(k - states, length, output_axes[k - states]);
    if (batched && type.shape().is_ranked()) {
      std::vector<Dim> dims = type.shape().dims();
      dims.insert(dims.begin(), batch);
      type = Type(type.dtype(), std::move(dims));
    }
    node.set_type(k, type);
  }
}

inline void sequence_map(InferenceContext& node) {
  std::vector<Type> given;
  for (std::size_t i = 0; i < node.input_count(); ++i) given.push_back(innermost(node.type(i)));
  const Repetition steps(node, std::move(given), {0, 0, 0, node.output_count()});
  if (!steps.is_inferred()) return;
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    const Type all = steps.stacked(i, Dim::unknown(), 0);
    Dim count = Dim::unknown();
    node.set_type(i, Type::sequence(without_axis(all, 0, count, "the length")));
  }
}

/// One for each output of the subgraph `name`, after the first `skipped`.
inline std::int64_t count_results(const NodeOutline& node, std::string_view name, std::int64_t skipped = 0) {
  const Attribute* body = node.attribute(name);
  if (body == nullptr || body->subgraphs().empty()) return 1;
  const GraphId graph = body->subgraphs().front().id;
  if (index_of(graph) >= node.model.graphs.size()) return 1;  // It is another builder's, which is refused later.
  return static_cast<std::int64_t>(node.model.graphs[graph].outputs.size()) - skipped;
}

inline constexpr Traits branching{
    .output_count = [](const NodeOutline& node) { return count_results(node, "then_branch"); },
    .plain_subgraphs = true,
    .branches = true};
inline constexpr Traits looping{.keeps_absent_inputs = true,
                                .output_count = [](const NodeOutline& node) { return count_results(node, "body", 1); },
                                .plain_subgraphs = true,
                                .body_counters = {0, 1},
                                .beyond_checker = true};
inline constexpr Traits mapping{.output_count = [](const NodeOutline& node) { return count_results(node, "body"); },
                                .plain_subgraphs = true};

}  // namespace control_flow

ONNXDET_API RuleTable control_flow_rules() {
  static constexpr RuleEntry rules[] = {{"If", control_flow::branch, control_flow::branching},
                                        {"Loop", control_flow::loop, control_flow::looping},
                                        {"Scan", control_flow::scan, control_flow::mapping},
                                        {"SequenceMap", control_flow::sequence_map, control_flow::mapping}};
  return rules;
}

}  // namespace onnxdet::inline v1::detail
