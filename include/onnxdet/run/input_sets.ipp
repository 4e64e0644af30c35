#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/run/input_sets.hpp"

namespace onnxdet::inline v1::detail {
namespace set_choice {

/// No set grows past this many elements, unless the first one has more.
inline constexpr double most_elements = 1 << 17;

/// Varies the sizes that were solved for, and falls back on those where the model takes no others.
struct SizeChoice {
  const InputSizes& symbols;
  const InputSizes::Trial& trial;
  Sizes usual;
  bool is_free;

  /// Multiplies the sizes other than the batch, which keeps their sums, equalities and factors.
  Sizes scaled(std::int64_t batch, std::int64_t factor, std::int64_t extra = 0) const {
    Sizes sizes = usual;
    for (std::size_t i = 0; i < sizes.size(); ++i)
      sizes[i] = symbols.open_symbols()[i].axis == 0 ? batch : sizes[i] * factor + extra;
    return symbols.with_whole_masks(std::move(sizes));
  }

  Sizes first_that_runs(const std::vector<Sizes>& choices, double budget = most_elements) const {
    for (const Sizes& sizes : choices) {
      const bool is_affordable = symbols.element_count(sizes) <= std::max(budget, symbols.element_count(usual));
      if (is_free && (sizes == usual || (is_affordable && symbols.suits(sizes) && !trial(sizes)))) return sizes;
    }
    return usual;
  }

  Sizes longer(std::int64_t batch, std::int64_t extra) const {
    std::vector<Sizes> choices;
    for (const std::int64_t factor : {12, 8, 6, 4, 3, 2, 1}) choices.push_back(scaled(batch, factor, extra));
    return first_that_runs(choices, most_elements / 4);
  }

  Sizes many_rows(std::int64_t most_rows, double budget) const {
    std::vector<Sizes> choices;
    for (std::int64_t rows = most_rows; rows > usual_size; rows /= 2) choices.push_back(scaled(rows, 1));
    return first_that_runs(choices, budget);
  }
};

/// Whether its inputs are rows of features, which cost little to run. Tokens and pixels cost much more.
inline bool takes_a_table(const Model& model) {
  const auto is_table = [](const ValueView& input) {
    if (input.default_value() || !input.type() || !input.type()->is_tensor() || !input.shape().is_ranked()) return true;
    const Shape shape = input.shape();
    if (shape.rank() != 2) return shape.rank() < 2;
    return shape[1].is_static() && (!is_integer(input.dtype()) || shape[1].size() == 1);
  };
  return model.opset("ai.onnx.ml") || all_of(model.graph().inputs(), is_table);
}

}  // namespace set_choice

ONNXDET_API std::vector<InputsToTry> input_sets(const Model& model, const InputDrawer& drawer,
                                                const Thresholds& thresholds, std::vector<double> bounds,
                                                const RandomOptions& options, const InputSizes::Trial& trial) {
  using namespace set_choice;
  const InputSizes& symbols = drawer.sizes();
  const SizeChoice choice{symbols, trial, symbols.solve(!options.default_size, trial), !options.default_size};
  const auto draws_floats = [&](const ValueView& input) {
    return !input.default_value() && input.type() && is_floating(innermost(*input.type()).dtype()) &&
           options.given.find(input.name()) == nullptr && !options.ranges.contains(input.name());
  };
  const bool has_floats = any_of(model.graph().inputs(), draws_floats);

  std::vector<InputsToTry> sets;
  const auto add = [&](const Sizes& sizes, const Spread& spread) {
    std::string description = symbols.describe(sizes);
    const auto note = [&](Pieces words) { description += (description.empty() ? "" : "; ") + text(words); };
    if (spread.thresholds != nullptr) {
      note({"numbers ", spread.on_thresholds ? "on" : "around", " the models' thresholds"});
    } else if (has_floats) {
      note({"floats in [", rounded_text(spread.floats.low, 4), ", ", rounded_text(spread.floats.high, 4), ")"});
    }
    // Another seed gives other sets throughout, and the first set is the one that `run` takes.
    const std::uint64_t seed = options.seed + (std::uint64_t{sets.size()} << 32U);
    sets.push_back({[&drawer, sizes, seed, spread] { return drawer.draw(sizes, seed, spread); },
                    description.empty() ? "other numbers" : description, spread.on_thresholds});
  };
  const Sizes& usual = choice.usual;
  const Sizes longer = choice.longer(2, 0);
  const bool is_table = takes_a_table(model);
  const Sizes many = is_table ? choice.many_rows(2048, most_elements) : choice.many_rows(16, most_elements / 16);
  add(usual, {});
  add(longer, {.floats = {-4, 4}, .wide_integers = true});
  add(choice.longer(1, 1), {.floats = {0, 1}});
  add(choice.first_that_runs({choice.scaled(1, 0, 1), choice.scaled(1, 1)}), {});
  add(many, {.floats = {-2, 2}});
  add(usual, {.floats = {-0x1p-7, 0x1p-7}, .wide_integers = true});
  add(longer, {.floats = {-32, 32}});
  add(usual, {.floats = {0, 256}, .wide_integers = true});
  add(many, {.floats = {-1024, 1024}});
  constexpr std::size_t most_bounds = 4;
  erase_where(bounds, [](double bound) { return bound < 1e-20 || bound > 1e12 || (bound > 0x1p-8 && bound < 256); });
  for (std::size_t i = 0; has_floats && i < std::min(bounds.size(), most_bounds); ++i)
    add(many, {.floats = {-4 * bounds[i], 4 * bounds[i]}});
  // Long enough to pass a window of attention, where that is cheap.
  if (const Sizes longest = choice.first_that_runs({choice.scaled(1, 64), choice.scaled(1, 32)}, 2048);
      longest != usual)
    add(longest, {});
  for (const Sizes& sizes : choice.is_free ? symbols.around_conditions(usual) : std::vector<Sizes>()) {
    const Sizes whole = symbols.with_whole_masks(sizes);
    if (symbols.element_count(whole) <= most_elements && symbols.suits(whole)) add(whole, {});
  }
  const auto has_thresholds = [](const auto& entry) {
    return any_of(entry.value, [](const ColumnThresholds& column) { return !column.all.empty(); });
  };
  // A model that takes one row at a time needs many runs to meet many thresholds.
  const double elements = std::max(1.0, symbols.element_count(many));
  const double rounds = is_table ? std::clamp(most_elements / 16 / elements, 1.0, 128.0) : 1;
  for (int round = 0; round < static_cast<int>(rounds) && any_of(thresholds, has_thresholds); ++round) {
    add(many, {.thresholds = &thresholds});
    add(many, {.thresholds = &thresholds, .on_thresholds = true});
  }
  return sets;
}

}  // namespace onnxdet::inline v1::detail
