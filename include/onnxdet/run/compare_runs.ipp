#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/numbers/input_check.hpp"
#include "onnxdet/run/compare_runs.hpp"
#include "onnxdet/run/coverage.hpp"
#include "onnxdet/run/culprits.hpp"
#include "onnxdet/run/input_sets.hpp"
#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1 {
namespace detail::run_comparison {

/// How many times more than the last bit of the inputs the rounding of all nodes may change an output.
inline constexpr double rounding_reach = 16;

struct Outcome {
  std::optional<RunResults> results{};
  std::optional<Error> error{};
};

/// One model, prepared when it is first run. It is compared as it is; only the search needs it inlined.
struct Contender {
  const char* label;
  Model model;
  RuntimeOptions runtime;
  std::optional<Runner> runner{};

  /// Sizes that it does not take, and what onnxruntime fails at, are an outcome. Any other error is thrown.
  Outcome run(const NamedData& inputs, bool must_load = true) {
    bool is_loading = false;
    try {
      check_inputs(model, inputs);
      is_loading = must_load && !runner;
      if (!runner) runner.emplace(model, RunOptions{.runtime = runtime});
      is_loading = false;
      return {runner->run(inputs)};
    } catch (const Error& error) {
      Error labelled(error.code(), text({label, ": ", error.what()}));
      if (is_loading || (error.code() != ErrorCode::RunFailed && error.code() != ErrorCode::ShapeMismatch))
        throw Error(labelled);
      return {std::nullopt, std::move(labelled)};
    }
  }
};

inline std::optional<DataType> element_type_of(const Datum& datum) {
  if (datum.is_tensor()) return datum.tensor().dtype();
  if (datum.kind() == Datum::Kind::Map) return datum.values().dtype();
  if (datum.kind() != Datum::Kind::Sequence || datum.elements().empty()) return std::nullopt;
  return element_type_of(datum.elements().front());
}

/// The outputs that are only a wider copy of 16-bit floats, with the type of those. They are no more precise.
inline HashMap<ValueId, DataType> widened_outputs(const Model& model) {
  HashMap<ValueId, DataType> widened;
  Inference inference(model);
  for (const ValueView& output : model.graph().outputs()) {
    const std::optional<NodeView> node = output.producer();
    const Type* type =
        node && node->is("Cast") && node->has_input(0) ? inference.facts_of(id_of(node->input(0))).type : nullptr;
    if (type != nullptr && type->is_tensor() && is_floating(type->dtype()) && bit_width(type->dtype()) == 16)
      widened.insert(id_of(output), type->dtype());
  }
  return widened;
}

/// Whether a difference is of the kind and size that `noise` has.
inline bool is_within(const TensorComparison& difference, const TensorComparison& noise) {
  if (difference.elements == 0) return !noise && noise.elements == 0;  // The shapes differ.
  const auto count = [](const TensorComparison& of) { return static_cast<double>(of.differing_elements); };
  return difference.differing_elements > 0 &&
         difference.largest_difference <= rounding_reach * noise.largest_difference &&
         (noise || count(difference) <= rounding_reach * count(noise));
}

/// The symbols of the first model for which the second has a number, so that one set of inputs suits both.
inline RandomOptions with_sizes_of_second(RandomOptions options, std::span<const ViewPair> inputs) {
  const auto is_ranked = [](const ValueView& input) {
    return input.type() && input.type()->is_tensor() && input.shape().is_ranked();
  };
  for (const auto& [a, b] : inputs) {
    if (!is_ranked(a) || !is_ranked(b) || options.given.find(a.name()) != nullptr) continue;
    for (std::size_t axis = 0; axis < a.shape().rank() && a.shape().rank() == b.shape().rank(); ++axis) {
      const Dim own = named_dim(a.shape()[axis], axis);
      if (own.is_symbol() && b.shape()[axis].is_static())
        options.sizes.emplace(own.expression(), b.shape()[axis].size());
    }
  }
  return options;
}

class Comparer {
 public:
  Comparer(const Model& first, const Model& second, const CompareOptions& options)
      : options_(options),
        first_{"the first model", first, options.runtime},
        second_{"the second model", second, options.runtime},
        flat_first_(first),
        flat_second_(second),
        outputs_(pair_interface(flat_first_.model().graph().outputs(), flat_second_.model().graph().outputs())),
        widened_in_first_(widened_outputs(flat_first_.model())),
        widened_in_second_(widened_outputs(flat_second_.model())) {}

  RunComparison on_random_inputs(const RandomOptions& given) {
    const Interface inputs =
        pair_interface(flat_first_.model().graph().inputs(), flat_second_.model().graph().inputs());
    const RandomOptions random = with_sizes_of_second(given, inputs.pairs);
    const InputDrawer drawer(first_.model, random);
    const Thresholds thresholds = find_thresholds(flat_first_.model(), flat_second_.model(), inputs.pairs);
    const auto trial = [&](const Sizes& sizes) -> std::optional<Error> {
      if (sizes.empty()) return std::nullopt;
      const NamedData drawn = drawer.draw(sizes, random.seed);
      try {
        check_inputs(second_.model, for_second(drawn));
      } catch (const Error& error) {
        if (error.code() == ErrorCode::ShapeMismatch)
          return Error(error.code(), text({second_.label, ": ", error.what()}));
      }
      return first_.run(drawn).error;
    };
    return on(input_sets(first_.model, drawer, thresholds, unshared_bounds(flat_first_.model(), flat_second_.model()),
                         random, trial));
  }

  RunComparison on(const std::vector<InputsToTry>& sets) {
    Coverage in_first(flat_first_.model(), options_.runtime);
    Coverage in_second(flat_second_.model(), options_.runtime);
    std::vector<const InputsToTry*> agreed;
    std::optional<Error> first_error;
    std::optional<RunComparison> failure;
    for (const InputsToTry& set : sets) {
      const NamedData inputs = set.draw();
      const Outcome expected = first_.run(inputs);
      const Outcome actual = expected.error ? expected : second_.run(for_second(inputs));
      if (actual.error) {
        if (!first_error) first_error = actual.error;
        // Another set may show at which node the models part, which says more.
        const bool only_second_fails = !expected.error && actual.error->code() == ErrorCode::RunFailed;
        if (only_second_fails && !set.description.empty() && !failure)
          failure = with_inputs(failed(*actual.error), set);
        continue;
      }
      RunComparison report = compare(*actual.results, *expected.results);
      if (!report) {
        if (is_rounding(report, set, *expected.results)) continue;
        return with_inputs(explained(std::move(report), inputs, *actual.results, *expected.results), set);
      }
      agreed.push_back(&set);
      keep_worst(report.compared);
      in_first.add_run(inputs, *expected.results);
      in_second.add_run(for_second(inputs), *actual.results);
    }
    if (failure) return *failure;
    if (agreed.empty() && first_error) throw Error(*first_error);
    const bool runs_twice = options_.also_optimized && !options_.runtime.optimize;
    if (std::optional<RunComparison> found = runs_twice ? with_optimizer(agreed) : std::nullopt) return *found;

    RunComparison report = report_of("output", std::move(worst_), {});
    report.inputs = (agreed.empty() ? sets.front() : *agreed.front()).draw();
    const std::optional<std::string> doubt = unstable_sets_ > std::ssize(agreed)
                                                 ? "the outputs differ, but no more than the first model's do from run "
                                                   "to run, or with the last bit of an input"
                                                 : doubt_of(in_first, in_second);
    report.is_inconclusive = doubt.has_value();
    report.agrees = !doubt;
    report.message += report.message.empty() ? "" : "\n";
    report.message += doubt ? "inconclusive: " + *doubt
                            : text({"the models agree on ", agreed.size(), agreed.size() == 1 ? " set" : " sets",
                                    " of inputs, with the optimizer ",
                                    runs_twice                  ? "off and on"
                                    : options_.runtime.optimize ? "on"
                                                                : "off"});
    if (unstable_sets_ > 0 && !doubt)
      report.message += text({"\nleft out, as rounding alone decides their results: ", unstable_sets_, " of the runs"});
    return report;
  }

 private:
  NamedData for_second(const NamedData& inputs) const { return inputs_of_second(first_.model, second_.model, inputs); }

  RunComparison compare(const RunResults& actual, const RunResults& expected) const {
    std::vector<NamedComparison> compared;
    for (const auto& [x, y] : outputs_.pairs) {
      const DataType* narrow = widened_in_second_.contains(id_of(y)) ? widened_in_first_.find(id_of(x)) : nullptr;
      TensorComparison agreement =
          compare_tensors(actual.at(y), narrow != nullptr ? in_precision(expected.at(x), *narrow) : expected.at(x),
                          options_.tolerances);
      const std::optional<DataType> got = element_type_of(actual.at(y));
      const std::optional<DataType> wanted = element_type_of(expected.at(x));
      if (got && wanted && got != wanted) {
        agreement.agrees = false;
        if (agreement.elements > 0) agreement.message = text({"it is ", *got, ", and was ", *wanted, "; ", agreement});
      }
      compared.push_back({y.name(), std::move(agreement)});
    }
    for (const ValueView& x : outputs_.only_first)
      compared.push_back({x.name(), {false, "only the first model has it"}});
    for (const ValueView& y : outputs_.only_second)
      compared.push_back({y.name(), {false, "only the second model has it"}});
    return report_of("output", std::move(compared), {});
  }

  /// Whether the first model is as unsteady as that by itself. Invented inputs can be far from what it is made for.
  bool is_rounding(const RunComparison& report, const InputsToTry& set, const RunResults& expected) {
    if (set.is_exact || options_.tolerances.absolute || options_.tolerances.relative) return false;
    std::vector<NamedComparison> unexplained = report.compared;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      const Outcome noisy = first_.run(with_rounding_noise(set.draw(), seed));
      for (std::size_t i = 0; noisy.results && i < outputs_.pairs.size(); ++i) {
        const ValueView& output = outputs_.pairs[i].first;
        const TensorComparison noise = compare_tensors(noisy.results->at(output), expected.at(output));
        TensorComparison& found = unexplained[i].comparison;
        found.agrees = found.agrees || is_within(found, noise);
      }
    }
    const bool is_explained = all_of(unexplained, [](const NamedComparison& one) { return one.comparison.agrees; });
    unstable_sets_ += is_explained ? 1 : 0;
    return is_explained;
  }

  RunComparison explained(RunComparison report, const NamedData& inputs, const RunResults& actual,
                          const RunResults& expected) const {
    std::vector<ViewPair> differing = outputs_.pairs;
    erase_where(differing, [&](const ViewPair& pair) {
      return compare_tensors(actual.at(pair.second), expected.at(pair.first), options_.tolerances).agrees;
    });
    if (differing.empty()) return report;
    return report_of("output", std::move(report.compared),
                     find_culprits({first_.label, flat_first_, inputs},
                                   {second_.label, flat_second_, for_second(inputs)}, differing, options_));
  }

  static RunComparison failed(const Error& error) {
    return {.agrees = false, .message = text({"only one of the two fails, ", error.what()})};
  }

  static RunComparison with_inputs(RunComparison report, const InputsToTry& set) {
    report.inputs = set.draw();
    if (!set.description.empty()) report.message += "\nrandom inputs: " + set.description;
    return report;
  }

  std::optional<RunComparison> with_optimizer(const std::vector<const InputsToTry*>& sets) {
    for (Contender* contender : {&first_, &second_}) {
      contender->runner.reset();
      contender->runtime.optimize = true;
    }
    for (const InputsToTry* set : sets) {
      const NamedData inputs = set->draw();
      const Outcome expected = first_.run(inputs, false);
      const Outcome actual = second_.run(for_second(inputs), false);
      if (expected.error && actual.error && set != sets.front()) continue;
      if (expected.error && actual.error)
        throw Error(actual.error->code(), text({"with the optimizer on, ", actual.error->what()}));
      const std::optional<Error>& error = expected.error ? expected.error : actual.error;
      RunComparison report = error ? failed(*error) : compare(*actual.results, *expected.results);
      if (report) keep_worst(report.compared);
      if (report || (!error && is_rounding(report, *set, *expected.results))) continue;

      report.is_due_to_optimizer = true;
      report.message += "\nonnxruntime's optimizer is the cause: with it off, the models agree";
      if (!error)
        report.message += changed_by_optimizer(first_, inputs, *expected.results) +
                          changed_by_optimizer(second_, for_second(inputs), *actual.results);
      return with_inputs(std::move(report), *set);
    }
    return std::nullopt;
  }

  std::string changed_by_optimizer(const Contender& contender, const NamedData& inputs,
                                   const RunResults& optimized) const {
    const auto is_kept = [&](const NamedData::Entry& plain) {
      return compare_tensors(optimized.at(plain.name), plain.datum, options_.tolerances).agrees;
    };
    const bool changes = !all_of(run(contender.model, inputs, {.runtime = options_.runtime}), is_kept);
    return changes ? text({"\n  it changes the results of ", contender.label}) : "";
  }

  /// For each output, the run in which it came nearest to differing.
  void keep_worst(const std::vector<NamedComparison>& compared) {
    const auto share = [](const TensorComparison& of) {
      return std::pair(of.largest_difference > 0 ? of.largest_difference / of.largest_magnitude : 0, of.elements);
    };
    if (worst_.empty()) worst_ = compared;
    for (std::size_t i = 0; i < compared.size(); ++i) {
      if (share(compared[i].comparison) > share(worst_[i].comparison)) worst_[i] = compared[i];
    }
  }

  std::optional<std::string> doubt_of(const Coverage& in_first, const Coverage& in_second) const {
    if (!in_first.has_numbers()) return "every output is empty, or all NaN or infinite";
    std::optional<std::string> node = in_second.untested_difference(flat_first_.model());
    const char* label = node ? second_.label : first_.label;
    if (!node) node = in_first.untested_difference(flat_second_.model());
    if (!node) return std::nullopt;
    return text(
        {"the models differ at ", *node, " in ", label, ", which never ran or reached no output that held a number"});
  }

  const CompareOptions& options_;
  Contender first_;
  Contender second_;
  FlatModel flat_first_;
  FlatModel flat_second_;
  Interface outputs_;
  HashMap<ValueId, DataType> widened_in_first_;
  HashMap<ValueId, DataType> widened_in_second_;
  std::vector<NamedComparison> worst_;
  int unstable_sets_ = 0;
};

}  // namespace detail::run_comparison

ONNXDET_API RunComparison compare_runs(const Model& first, const Model& second, const NamedData& inputs,
                                       const CompareOptions& options) {
  return detail::run_comparison::Comparer(first, second, options).on({{[&] { return inputs; }}});
}

ONNXDET_API RunComparison compare_random_runs(const Model& first, const Model& second, const RandomOptions& random,
                                              const CompareOptions& options) {
  const auto is_given = [&](const ValueView& input) {
    return input.default_value() || random.given.find(input.name()) != nullptr;
  };
  // Options that name what the model lacks are refused even if nothing is left to draw.
  if (detail::all_of(first.graph().inputs(), is_given))
    return compare_runs(first, second, detail::InputDrawer(first, random).draw({}, random.seed), options);
  return detail::run_comparison::Comparer(first, second, options).on_random_inputs(random);
}

}  // namespace onnxdet::inline v1
