#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/simplify/shape_code.hpp"

namespace onnxdet::inline v1::detail {
namespace shape_code {

/// Longer lists are not shapes, and the search for their parts would be slow.
inline constexpr std::size_t longest_list = 12;
/// So far upstream is the search for nodes that would go.
inline constexpr std::size_t most_freed = 32;

inline std::string key_of(std::span<const Dim> sizes, bool is_scalar) {
  std::string key = is_scalar ? "" : "[";
  for (const Dim& size : sizes) key += text({size, ";"});
  return key;
}

inline Tensor tensor_of(const Integers& numbers, bool is_scalar) {
  return is_scalar ? Tensor::scalar(numbers.front()) : Tensor::of(numbers);
}

/// Where each of `wanted` is among `present`, and in one run if they are there so.
inline std::optional<Integers> positions_of(std::span<const Dim> wanted, std::span<const Dim> present) {
  const auto run = std::search(present.begin(), present.end(), wanted.begin(), wanted.end());
  Integers positions;
  for (const Dim& size : wanted) {
    const auto found =
        run != present.end() ? run + std::ssize(positions) : std::find(present.begin(), present.end(), size);
    if (found == present.end()) return std::nullopt;
    positions.push_back(found - present.begin());
  }
  return positions;
}

}  // namespace shape_code

// What there is

/// The elements of an int64 scalar or list, if all are known and not all are numbers.
ONNXDET_API std::optional<Elements> ShapeCode::sizes_in(ValueId value) const {
  const Shape* shape = rewriter_.known.shape(value);
  if (shape == nullptr || shape->rank() > 1 || rewriter_.known.dtype(value) != DataType::Int64) return std::nullopt;
  std::optional<Elements> sizes = rewriter_.known.elements(value);
  if (!sizes || sizes->size() > shape_code::longest_list || numbers_of(sizes)) return std::nullopt;
  const auto is_unknown = [](const Dim& size) { return size.is_unknown(); };
  return std::any_of(sizes->begin(), sizes->end(), is_unknown) ? std::nullopt : sizes;
}

ONNXDET_API void ShapeCode::enter(Places& places, std::string_view key, ValueId value) const {
  ValueId& entry = places.find_or_add(key, [&] { return value; });
  if (!rewriter_.is_visible(entry)) entry = value;
}

ONNXDET_API std::optional<ValueId> ShapeCode::find(const Places& places, std::string_view key) const {
  const ValueId* entry = places.find(key);
  return entry != nullptr && rewriter_.is_visible(*entry) ? std::optional(*entry) : std::nullopt;
}

/// A runtime fuses nodes only if the values between them have one reader, so a Shape must not come between two.
ONNXDET_API bool ShapeCode::may_gain_reader(ValueId value) const {
  const ModelData& model = rewriter_.model;
  const std::optional<DataType> dtype = rewriter_.known.dtype(value);
  if (model.values[value].kind != ValueKind::NodeOutput || dtype == DataType::Int64 || dtype == DataType::Bool)
    return true;
  return any_of(rewriter_.editor.uses_of(value),
                [&](Use use) { return standard_traits(model.operator_of(use.node)).reads_only_shape; });
}

ONNXDET_API void ShapeCode::note(ValueId value) {
  const Shape* shape = rewriter_.known.shape(value);
  if (shape == nullptr) return;
  if (const std::optional<Elements> sizes = sizes_in(value)) {
    enter(values_, shape_code::key_of(*sizes, shape->rank() == 0), value);
    for (std::size_t i = 0; shape->rank() == 1 && i < sizes->size(); ++i) {
      if ((*sizes)[i].is_symbolic()) enter(elements_, (*sizes)[i].expression(), value);
    }
    return;
  }
  if (rewriter_.known.judge_claim(value) != ShapeClaim::Confirmed) return;  // A runtime would believe the declaration.
  if (!may_gain_reader(value)) return;
  for (const Dim& size : *shape) {
    if (size.is_symbolic()) enter(axes_, size.expression(), value);
  }
}

// Recipes

ONNXDET_API std::optional<ShapeCode::Recipe> ShapeCode::recipe_for(Sizes sizes, bool is_scalar) const {
  if (const auto numbers = numbers_of(Elements(sizes.begin(), sizes.end())))
    return Recipe{.constant = shape_code::tensor_of(*numbers, is_scalar)};
  if (const std::optional<ValueId> known = find(values_, shape_code::key_of(sizes, is_scalar)))
    return Recipe{.value = *known};
  std::optional<Recipe> best = read_off_tensor(sizes, is_scalar);
  const auto consider = [&](std::optional<Recipe> other) {
    if (other && (!best || cost_of(*other) < cost_of(*best))) best = std::move(other);
  };
  consider(picked_from_list(sizes, is_scalar));
  if (!best || cost_of(*best) > 1) consider(sizes.size() == 1 ? computed(sizes.front(), is_scalar) : joined(sizes));
  return best;
}

ONNXDET_API std::optional<ShapeCode::Recipe> ShapeCode::read_off_tensor(Sizes sizes, bool is_scalar) const {
  for (const Dim& size : sizes) {
    const std::optional<ValueId> place = size.is_symbolic() ? find(axes_, size.expression()) : std::nullopt;
    if (!place || !rewriter_.can_add("Shape", rewriter_.known.type(*place))) continue;
    const Shape* shape = rewriter_.known.shape(*place);
    const std::optional<Integers> axes =
        shape != nullptr ? shape_code::positions_of(sizes, shape->dims()) : std::nullopt;
    if (!axes) continue;
    Recipe whole{.op = "Shape", .inputs = {{.value = *place}}};
    if (!is_scalar && *axes == first_integers(shape->rank())) return whole;
    // Shape's own `start` and `end` would save a node, but onnxruntime's quantization tools misread them.
    if (!rewriter_.can_add_on_sizes("Gather")) return std::nullopt;
    return Recipe{.op = "Gather", .inputs = {std::move(whole), {.constant = shape_code::tensor_of(*axes, is_scalar)}}};
  }
  return std::nullopt;
}

ONNXDET_API std::optional<ShapeCode::Recipe> ShapeCode::picked_from_list(Sizes sizes, bool is_scalar) const {
  for (const Dim& size : sizes) {
    const std::optional<ValueId> place = size.is_symbolic() ? find(elements_, size.expression()) : std::nullopt;
    const std::optional<Elements> list = place ? sizes_in(*place) : std::nullopt;
    const std::optional<Integers> positions = list ? shape_code::positions_of(sizes, *list) : std::nullopt;
    if (!place || !positions || !rewriter_.can_add_on_sizes("Gather")) continue;
    return Recipe{.op = "Gather",
                  .inputs = {{.value = *place}, {.constant = shape_code::tensor_of(*positions, is_scalar)}}};
  }
  return std::nullopt;
}

/// One sum, product or quotient of simpler sizes.
ONNXDET_API std::optional<ShapeCode::Recipe> ShapeCode::computed(const Dim& size, bool is_scalar) const {
  const auto combined = [&](std::string_view op, const Dim& a, const Dim& b) -> std::optional<Recipe> {
    if (a.is_unknown() || b.is_unknown() || !rewriter_.can_add_on_sizes(op)) return std::nullopt;
    std::optional<Recipe> left = recipe_for({&a, 1}, is_scalar);
    std::optional<Recipe> right = left ? recipe_for({&b, 1}, is_scalar) : std::nullopt;
    if (!left || !right) return std::nullopt;
    return Recipe{.op = op, .inputs = {std::move(*left), std::move(*right)}};
  };
  const Expression& form = *Expression::of(size);
  if (form.kind == Expression::Kind::Quotient) {
    // Div rounds towards zero, and must not meet a 0 that the model never divided by.
    const bool is_plain = never_negative(form.operands[0]) && form.operands[1].is_static();
    return is_plain ? combined("Div", form.operands[0], form.operands[1]) : std::nullopt;
  }
  if (form.kind != Expression::Kind::Sum) return std::nullopt;
  Polynomial terms = form.terms;
  if (terms.size() > 1) {
    const Dim last = Expression::sum({terms.back()});
    terms.pop_back();
    return combined("Add", Expression::sum(std::move(terms)), last);
  }
  Term& term = terms.front();
  Dim factor = Dim::integer(std::exchange(term.coefficient, 1));
  if (factor == 1) {
    if (term.factors.size() < 2) return std::nullopt;
    factor = term.factors.back();
    term.factors.pop_back();
  }
  return combined("Mul", Expression::sum(std::move(terms)), factor);
}

/// A Concat of the runs that cost least.
ONNXDET_API std::optional<ShapeCode::Recipe> ShapeCode::joined(Sizes sizes) const {
  if (!rewriter_.can_add_on_sizes("Concat")) return std::nullopt;
  const auto recipe_for_run = [&](Sizes run) -> std::optional<Recipe> {
    const auto is_number = [](const Dim& size) { return size.is_static(); };
    if (run.size() == 1 || all_of(run, is_number)) return recipe_for(run, false);
    if (const std::optional<ValueId> known = find(values_, shape_code::key_of(run, false)))
      return Recipe{.value = *known};
    std::optional<Recipe> read = read_off_tensor(run, false);
    return read && cost_of(*read) == 1 ? read : picked_from_list(run, false);
  };
  // The best for each number of leading sizes.
  std::vector<std::optional<Recipe>> best(sizes.size() + 1);
  best[0] = Recipe{.op = "Concat", .attributes = {{"axis", 0}}};
  for (std::size_t end = 1; end <= sizes.size(); ++end) {
    for (std::size_t start = end == sizes.size() ? 1 : 0; start < end; ++start) {
      const std::optional<Recipe>& before = best[start];
      std::optional<Recipe>& so_far = best[end];
      std::optional<Recipe> run = before ? recipe_for_run(sizes.subspan(start, end - start)) : std::nullopt;
      if (!before || !run || (so_far && cost_of(*so_far) <= cost_of(*before) + cost_of(*run))) continue;
      so_far = before;
      so_far->inputs.push_back(std::move(*run));
    }
  }
  return std::move(best.back());
}

// Using one

/// The nodes that it adds. The values that it reads are appended to `read`.
ONNXDET_API std::size_t ShapeCode::cost_of(const Recipe& recipe, std::vector<ValueId>* read) {
  if (read != nullptr && recipe.value != ValueId::none) read->push_back(recipe.value);
  std::size_t cost = recipe.op.empty() ? 0 : 1;
  for (const Recipe& input : recipe.inputs) cost += cost_of(input, read);
  return cost;
}

/// The node, and those that only it needs. Constant nodes are not counted, here or in a cost.
ONNXDET_API std::size_t ShapeCode::freed_nodes(const Operation& node, std::span<const ValueId> still_read) const {
  const ModelData& model = rewriter_.model;
  HashMap<ValueId, std::size_t> lost_readers;
  std::vector<NodeId> freed{node.id};
  for (std::size_t i = 0; i < freed.size() && i < shape_code::most_freed; ++i) {
    for (const ValueId input : model.inputs_of(freed[i])) {
      if (input == ValueId::none || model.values[input].kind != ValueKind::NodeOutput) continue;
      const NodeId producer = model.values[input].producer;
      if (++lost_readers[input] < rewriter_.editor.use_count(input) || rewriter_.editor.is_output(input)) continue;
      if (model.outputs_of(producer).size() > 1 || is_constant_node(model, producer)) continue;
      if (!has_item(still_read, input)) freed.push_back(producer);
    }
  }
  return freed.size();
}

ONNXDET_API std::vector<ValueId> ShapeCode::emit_inputs(const Recipe& recipe, ValueId origin) {
  std::vector<ValueId> values;
  for (const Recipe& input : recipe.inputs) {
    if (input.constant) {
      values.push_back(rewriter_.add_constant(*input.constant, origin, "constant"));
    } else if (input.op.empty()) {
      values.push_back(input.value);
    } else {
      const std::vector<ValueId> operands = emit_inputs(input, origin);
      values.push_back(rewriter_.add_value(origin, input.op));
      rewriter_.add_node({input.op, operands, input.attributes}, {values.back()});
    }
  }
  return values;
}

ONNXDET_API bool ShapeCode::rebuild(const Operation& node) {
  if (node.name.empty() || node.outputs.size() != 1 || node.traits->branches) return false;
  const std::optional<Elements> sizes = sizes_in(node.output());
  if (!sizes) return false;
  const std::optional<Recipe> recipe = recipe_for(*sizes, rewriter_.known.shape(node.output())->rank() == 0);
  if (!recipe) return false;
  if (recipe->op.empty()) return rewriter_.bypass(node, recipe->value);
  if (node.name == "Identity") return false;

  std::vector<ValueId> read;
  const std::size_t cost = cost_of(*recipe, &read);
  // At an equal cost, reading the first place that has the sizes lets the node's present inputs go with their last
  // reader.
  const bool is_more_direct = cost == 1 && (recipe->op == "Shape" || recipe->op == "Gather") &&
                              read.front() != node.input() && (node.name != "Shape" || recipe->op == "Shape");
  if (!is_more_direct && cost >= freed_nodes(node, read)) return false;
  rewriter_.become(node.id, {recipe->op, emit_inputs(*recipe, node.output()), recipe->attributes});
  return true;
}

}  // namespace onnxdet::inline v1::detail
