#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/simplify/knowledge.hpp"
#include "onnxdet/simplify/signed_zeros.hpp"

namespace onnxdet::inline v1::detail {
namespace trusting {

inline Type without_shape(const Type& type) { return with_innermost_shape(type, Shape::unranked()); }

inline bool has_rank(const Type& type) { return type.is_tensor() && type.shape().is_ranked(); }

}  // namespace trusting

ONNXDET_API Knowledge::Knowledge(ModelEditor& editor, const SimplifyOptions& options)
    : editor_(editor),
      model_(editor.model()),
      trusts_symbols_(options.trust_symbols),
      symbols_(options.assume_nonempty),
      value_count_(model_.values.size()),
      inference_(model_,
                 {.operators = options.target ? options.operators + options.target.operators() : options.operators,
                  .fresh = true,
                  .reviewer = this,
                  .function_bodies = true}) {
  if (!training_nodes(model_).empty()) call_types_.give_up();
  inference_.infer_all();
  follows_real_calls_ = false;
  require_complete();
  signed_zeros_ = values_with_signed_zeros(model_, *this);
}

ONNXDET_API void Knowledge::infer(NodeId node) {
  value_count_ = model_.values.size();
  inference_.infer_again(node);
}

ONNXDET_API void Knowledge::reread(ValueId value) {
  value_count_ = model_.values.size();
  inference_.reread(value);
}

ONNXDET_API void Knowledge::require_complete() {
  for (const PlacedFinding& placed : inference_.take_findings()) {
    if (placed.finding.code == ErrorCode::LimitExceeded && placed.place.node == NodeId::none)
      fail(placed.finding.code, {placed.finding.message});
  }
}

// Questions

ONNXDET_API InputFacts Knowledge::facts(ValueId value) const {
  return index_of(value) < value_count_ ? inference_.facts_of(value) : InputFacts{};
}

ONNXDET_API std::optional<DataType> Knowledge::dtype(ValueId value) const {
  const Type* known = type(value);
  return known != nullptr && known->is_tensor() ? std::optional(known->dtype()) : std::nullopt;
}

ONNXDET_API const Shape* Knowledge::shape(ValueId value) const {
  const Type* known = type(value);
  return known != nullptr && trusting::has_rank(*known) ? &known->shape() : nullptr;
}

ONNXDET_API std::optional<Tensor> Knowledge::constant(ValueId value) const { return known_tensor(facts(value)); }

ONNXDET_API std::optional<Elements> Knowledge::elements(ValueId value) const {
  const InputFacts known = facts(value);
  const Shape* sizes = shape(value);
  if (sizes == nullptr || !is_small(*sizes)) return std::nullopt;
  if (!is_integer(known.type->dtype()) || known.type->dtype() == DataType::UInt64) return std::nullopt;
  if (known.constant == nullptr) {
    const auto count = static_cast<std::size_t>(sizes->element_count().size());
    return known.elements != nullptr ? *known.elements : Elements(count, Dim::unknown());
  }
  Elements numbers;
  for (const std::int64_t number : integers_of(*known.constant)) numbers.push_back(Dim::integer(number));
  return numbers;
}

ONNXDET_API ShapeClaim Knowledge::judge_claim(ValueId value) const {
  const Type* declared = model_.type_of(value);
  const Type* known = type(value);
  if (declared == nullptr || known == nullptr) return ShapeClaim::Confirmed;
  const Agreement agreement = compare_declared(*declared, *known);
  if (agreement == Agreement::ShapeConflict) return ShapeClaim::Impossible;
  if (agreement != Agreement::Unproven) return ShapeClaim::Confirmed;
  ShapeClaim credit = ShapeClaim::Confirmed;
  const Shape& sizes = innermost(*known).shape();
  for (std::size_t axis = 0; axis < sizes.rank(); ++axis) {
    if (!innermost(*declared).shape()[axis].is_static() || !sizes[axis].is_symbolic()) continue;
    credit =
        std::max(credit, input_sizes_.contains(sizes[axis].expression()) ? ShapeClaim::Narrow : ShapeClaim::Unproven);
  }
  return credit;
}

ONNXDET_API bool Knowledge::has_settled(NodeId node, bool is_understood) const {
  for (const GraphId subgraph : subgraphs_of(model_, node)) {
    for (const ValueId output : model_.graphs[subgraph].outputs) is_understood &= type(output) != nullptr;
  }
  return is_understood;
}

// The review

ONNXDET_API void Knowledge::review_input(ValueId value, bool is_stated, KnownValue& known,
                                         const ReviewContext& context) {
  if (model_.values[value].kind == ValueKind::Initializer) {
    if (editor_.is_output(value)) known.constant.reset();
    return;
  }
  // A function's declarations need not hold for every call.
  if (is_stated && context.in_function) known = {};
  const Type* declared = is_stated && known.type != TypeId::none ? &context.types[known.type] : nullptr;
  if (declared != nullptr && model_.values[value].graph == model_.main && trusting::has_rank(*declared)) {
    std::vector<Dim> sizes = declared->shape().dims();
    for (Dim& size : sizes) {
      if (size.is_static()) continue;
      const bool is_shared = trusts_symbols_ && size.is_symbolic();
      size = is_shared ? input_symbols_.find_or_add(size.expression(), [&] { return symbols_.fresh(); })
                       : symbols_.fresh();
      input_sizes_.insert(size.expression());
    }
    known.type = context.types.intern({declared->dtype(), std::move(sizes)});
  } else if (declared != nullptr) {
    known.type = context.types.intern(trusting::without_shape(*declared));
  }
  conclude(value, known, context);
}

ONNXDET_API void Knowledge::review_outputs(NodeId node, CheckedOperator checked, std::span<KnownValue> results,
                                           const ReviewContext& context) {
  if (!context.in_call) {
    if (index_of(node) >= checked_.size()) checked_.resize(model_.nodes.size(), {});
    checked_[node] = checked;
  }
  const OperatorData& op = model_.operator_of(node);
  const bool has_objection = checked.definition == nullptr && !inference_.is_call(node);
  const bool repeats = !subgraphs_of(model_, node).empty() && !standard_traits(op).branches;
  if (repeats && follows_real_calls_ && !has_settled(node, checked.definition != nullptr)) call_types_.give_up();

  const std::span<const ValueId> outputs = model_.outputs_of(node);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == ValueId::none) continue;
    KnownValue& known = results[i];
    const Type* type = known.type != TypeId::none ? &context.types[known.type] : nullptr;
    const auto set_type = [&](const Type& reviewed) { known.type = context.types.intern(reviewed); };
    if (type == nullptr) {
      const Type* declared = context.in_function ? nullptr : model_.type_of(outputs[i]);
      if (declared != nullptr) set_type(trusting::without_shape(*declared));
    } else if (has_objection || (repeats && !trusting::has_rank(*type))) {
      // A size inside a body may change from step to step, so it says nothing of a sequence's members.
      known = {};
      set_type(trusting::without_shape(*type));
    } else if (is_operator(op, "", "Loop") && i + 2 >= model_.inputs_of(node).size()) {
      // Without any step, a runtime makes up the sizes of what the steps would have returned.
      set_type({type->dtype(), Shape::of_rank(type->shape().rank())});
    } else if (checked.definition != nullptr && trusting::has_rank(*type)) {
      std::vector<Dim> sizes = type->shape().dims();
      review_sizes(node, checked, sizes, context);
      if (sizes != type->shape().dims()) set_type({type->dtype(), std::move(sizes)});
    }
    if (type != nullptr && type->is_tensor() && is_floating(type->dtype())) known.elements.reset();
    conclude(outputs[i], known, context);
  }
}

ONNXDET_API void Knowledge::review_sizes(NodeId node, CheckedOperator checked, std::vector<Dim>& sizes,
                                         const ReviewContext& context) {
  if (all_of(sizes, [](const Dim& size) { return size.is_static(); })) return;
  const std::span<const ValueId> inputs = model_.inputs_of(node);
  const OperatorDefinition& definition = *checked.definition;
  const std::string_view name = definition.domain.empty() ? definition.name : std::string_view();
  if (name == "Reshape") return review_reshape(node, sizes, model_.nodes[node].graph == model_.main);
  if (name == "Concat" && !context.in_call) return review_concat(node, sizes);
  const bool scales = checked.assumes == Assumption::FloatHoldsSize;
  const bool is_given_sizes = scales && inputs.size() > 3 && inputs[3] != ValueId::none;
  if (checked.assumes != Assumption::Nothing && !is_given_sizes) {
    const std::size_t first_windowed = checked.assumes == Assumption::FrameFits ? 1 : 2;
    const Shape* input = shape(inputs[0]);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      const bool is_kept = scales ? input != nullptr && (*input)[axis] == sizes[axis] : axis < first_windowed;
      if (!is_kept && !sizes[axis].is_static()) sizes[axis] = Dim::unknown();
    }
    return;
  }

  const bool is_product = name == "MatMul";
  if (!is_product && name != "Expand" && (!definition.traits.elementwise || inputs.size() < 2)) return;
  std::vector<Shape> operands;
  for (const ValueId input : inputs) {
    if (input == ValueId::none) continue;
    if (name == "Expand" && !operands.empty()) {
      std::optional<Elements> target = elements(input);
      if (!target) return;
      for (Dim& size : *target) size = as_size(size, "a size");
      operands.emplace_back(std::move(*target));
      continue;
    }
    const Shape* operand = shape(input);
    if (operand == nullptr || (is_product && operand->rank() < 2)) return;
    operands.emplace_back(std::span(operand->dims()).first(operand->rank() - (is_product ? 2 : 0)));
  }
  review_broadcast(operands, std::span(sizes).first(sizes.size() - (is_product ? 2 : 0)));
}

ONNXDET_API void Knowledge::review_broadcast(std::span<const Shape> operands, std::span<Dim> sizes) {
  std::vector<Dim> met;
  for (std::size_t from_end = 1; from_end <= sizes.size(); ++from_end) {
    Dim& size = sizes[sizes.size() - from_end];
    if (size.is_static()) continue;
    met.clear();
    for (const Shape& operand : operands) {
      if (from_end <= operand.rank()) met.push_back(operand[operand.rank() - from_end]);
    }
    if (!has_item(met, size)) size = symbols_.broadcast(met);
  }
}

ONNXDET_API void Knowledge::review_reshape(NodeId node, std::vector<Dim>& sizes, bool always_runs) {
  const Shape* input = shape(model_.inputs_of(node)[0]);
  const Elements target = elements(model_.inputs_of(node)[1]).value_or(Elements(sizes.size(), Dim::unknown()));
  const Attribute* flag = find_attribute(model_.attributes_of(node), "allowzero");
  const bool may_copy = flag == nullptr || flag->is_reference() || flag->as_int() == 0;
  std::vector<std::size_t> solved;  // The axes whose size follows from the others.
  bool is_as_inferred = true;
  bool is_never_empty = true;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (!target[axis].is_static() ? target[axis].is_unknown() || target[axis] != sizes[axis] : target[axis] == -1) {
      solved.push_back(axis);
      continue;
    }
    // A 0 past the input's last axis is an error.
    if (may_copy && target[axis].is_symbolic() && (input == nullptr || axis < input->rank())) {
      sizes[axis] = symbols_.reshaped(sizes[axis], input != nullptr ? (*input)[axis] : Dim::unknown());
      is_as_inferred &= sizes[axis] == target[axis];
    }
    is_never_empty &= is_positive(sizes[axis]);
  }
  for (const std::size_t axis : solved) {
    if (!is_as_inferred || (target[axis] != -1 && !is_never_empty)) sizes[axis] = Dim::unknown();
  }
  // A -1 cannot be solved beside a 0.
  if (!always_runs || solved.size() != 1 || target[solved.front()] != -1) return;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (axis != solved.front()) symbols_.note_positive(sizes[axis]);
  }
}

/// The parts agree on the other axes. A computed part's names are the ones that the rest of the graph has too, while
/// each cache that is fed has names of its own.
ONNXDET_API void Knowledge::review_concat(NodeId node, std::vector<Dim>& sizes) const {
  const Attribute* along = find_attribute(model_.attributes_of(node), "axis");
  if (along == nullptr || along->is_reference()) return;
  const auto rank = static_cast<std::int64_t>(sizes.size());
  const auto joined = static_cast<std::size_t>((along->as_int() + rank) % rank);
  for (const ValueId part : model_.inputs_of(node)) {
    if (shape(part) == nullptr || model_.values[part].kind != ValueKind::NodeOutput) continue;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (axis != joined && !sizes[axis].is_static()) sizes[axis] = (*shape(part))[axis];
    }
  }
}

/// Gives the unknown sizes symbols; but not within a call, whose results may also serve another call with other data.
ONNXDET_API void Knowledge::conclude(ValueId value, KnownValue& known, const ReviewContext& context) {
  if (context.in_call) {
    if (follows_real_calls_) call_types_.note(value, known.facts(context.types).type);
    return;
  }
  // Inference comes to the bodies by themselves only when it is through with the main graph.
  if (context.in_function) follows_real_calls_ = false;
  if (const Type* common = known.type == TypeId::none ? call_types_.find(value) : nullptr)
    known.type = context.types.intern(*common);
  if (known.type == TypeId::none) return;
  const Type& type = context.types[known.type];
  const auto is_unknown = [](const Dim& size) { return size.is_unknown(); };
  if (!trusting::has_rank(type) || !any_of(type.shape(), is_unknown)) return;
  std::vector<Dim> sizes = type.shape().dims();
  for (Dim& size : sizes) {
    if (size.is_unknown()) size = symbols_.fresh();
  }
  known.type = context.types.intern({type.dtype(), std::move(sizes)});
}

}  // namespace onnxdet::inline v1::detail
