#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/finding_log.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/run/counterparts.hpp"
#include "onnxdet/run/culprits.hpp"

namespace onnxdet::inline v1::detail {
namespace culprit_search {

/// Rounding seldom grows so much in one node. It finds a change that is within the tolerances where it is made.
inline constexpr double suspicious_growth = 100;
/// Each test prepares a model anew. Faint suspects are counted apart, so that they cannot use up the others' tests.
inline constexpr int most_tested_suspects = 12;
inline constexpr double endless = std::numeric_limits<double>::max();

/// The largest difference, as a share of the largest number.
inline double error_of(const TensorComparison& agreement) {
  if (!agreement.agrees && (agreement.differing_elements == 0 || agreement.largest_magnitude == 0)) return endless;
  if (agreement.largest_difference == 0) return 0;
  return std::min(agreement.largest_difference / agreement.largest_magnitude, endless);
}

inline Model with_constant(const Model& model, const ValueView& value, const Tensor& tensor) {
  ModelEditor editor(model.data());
  editor.split_off(id_of(value));
  editor.define_as_constant(id_of(value), editor.model().main, tensor);
  editor.retype(id_of(value), &tensor.type());
  return Model(std::move(editor).commit());
}

/// One model, with the data of all its values.
class Side {
 public:
  Side(const ComparedModel& compared, const RuntimeOptions& runtime)
      : compared_(compared), runtime_(runtime), results_(compared.run_for_all_values(runtime)) {}

  ModelRun as_run() const {
    return {compared_.flat.model(), [this](const ValueView& value) { return (*this)[value]; }};
  }
  Datum operator[](const ValueView& value) const { return datum_of(value, compared_.inputs, results_); }
  Culprit locate(const ValueView& value, const char* label) const { return compared_.flat.locate(value, label); }

  /// Nothing unless an If, a Loop or a Scan computes `value`.
  std::optional<Iterations> iterations_of(const ValueView& value) const {
    const std::optional<NodeView> node = value.producer();
    if (!node || !is_control_flow(compared_.flat.model(), *node)) return std::nullopt;
    return Iterations(compared_.flat.model(), *node, as_run().datum_of, runtime_);
  }
  ComparedModel body_at(const Iterations& steps) const {
    return {compared_.label, FlatModel(steps.body()), steps.inputs()};
  }

  /// The outputs if `value` were `datum`. Nothing if the model cannot run so.
  std::optional<RunResults> outputs_with(const ValueView& value, const Datum& datum) const {
    const Datum own = (*this)[value];
    if (!is_computed(value) || !own.is_tensor() || !datum.is_tensor()) return std::nullopt;
    const Model variant =
        with_constant(compared_.flat.model(), value, in_precision(datum, own.tensor().dtype()).tensor());
    try {
      return compared_.run(variant, {.runtime = runtime_});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::RunFailed) throw;
      return std::nullopt;
    }
  }

 private:
  const ComparedModel& compared_;
  const RuntimeOptions& runtime_;
  RunResults results_;
};

class Search {
 public:
  Search(const ComparedModel& first, const ComparedModel& second, std::span<const ViewPair> outputs,
         const CompareOptions& options)
      : outputs_(outputs),
        runtime_(options.runtime),
        tolerances_(options.tolerances),
        pairs_(pair_values(first.flat.model(), second.flat.model(), outputs)),
        first_(first, options.runtime),
        second_(second, options.runtime),
        states_(pairs_.size()) {}

  std::vector<Culprit> culprits() {
    measure();
    std::vector<Culprit> found;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const CheckedOperator checked = states_[i].checked = judge(i);
      if (checked == CheckedOperator::Culprit) found.push_back(describe(pairs_[i]));
      if (checked != CheckedOperator::SoleCulprit) continue;
      if (pairs_[i].is_one_node) return {describe(pairs_[i])};
      return {describe(mending_counterparts(pairs_[i].second).value_or(pairs_[i]))};
    }
    if (const std::optional<ValuePair> counterparts = mending_counterparts(std::nullopt))
      return {describe(*counterparts)};
    if (found.empty()) found.push_back(describe_unproven());
    // Several results of one Loop may lead to the same node in its body.
    HashSet<std::string> seen;
    erase_where(found, [&](const Culprit& culprit) { return !seen.insert(culprit.message); });
    return found;
  }

 private:
  enum class CheckedOperator : std::uint8_t {
    Plain,     ///< It is about as far off as its sources.
    Harmless,  ///< It differs, but is not what the outputs differ by.
    Untested,
    Culprit,
    SoleCulprit,
    AfterCulprit,
  };

  struct State {
    double error = 0;  ///< Also 0 if only equal values lead from here to the outputs.
    bool agrees = true;
    /// It differs, but on every way to the outputs the two models agree again. That is how it looks when one of them
    /// computes a step in another layout.
    bool is_healed = false;
    CheckedOperator checked = CheckedOperator::Plain;
  };

  /// Back from the outputs, as far as values are unequal. Nothing before an equal one can be to blame.
  void measure() {
    HashSet<CompoundKey<ValueId, ValueId>> outputs;
    for (const auto& [a, b] : outputs_) outputs.insert({id_of(a), id_of(b)});
    // The largest error among the readers of each pair; endless if one of them differs.
    std::vector<double> later_errors(pairs_.size());
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      const ValuePair& pair = pairs_[i];
      const double later = outputs.contains({id_of(pair.first), id_of(pair.second)}) ? endless : later_errors[i];
      if (later == 0) continue;
      State& state = states_[i];
      const TensorComparison agreement = compare_tensors(second_[pair.second], first_[pair.first], tolerances_);
      state.error = error_of(agreement);
      state.agrees = agreement.agrees;
      state.is_healed = !state.agrees && state.error / suspicious_growth > later;
      const double shown = state.agrees ? state.error : state.is_healed ? later : endless;
      for (const std::size_t source : pair.sources) later_errors[source] = std::max(later_errors[source], shown);
    }
  }

  CheckedOperator judge(std::size_t index) {
    State& state = states_[index];
    const ValuePair& pair = pairs_[index];
    if (state.error == 0) return CheckedOperator::Plain;
    double inherited_error = 0;
    bool sources_agree = true;
    bool follows_harmless = false;
    for (const std::size_t position : pair.sources) {
      const State& source = states_[position];
      if (source.checked == CheckedOperator::Culprit || source.checked == CheckedOperator::AfterCulprit)
        return CheckedOperator::AfterCulprit;
      if (source.checked == CheckedOperator::Harmless) {
        follows_harmless = true;
      } else {
        inherited_error = std::max(inherited_error, source.error);
        sources_agree = sources_agree && source.agrees;
      }
    }
    const bool stands_out = (sources_agree && !state.agrees) || state.error / suspicious_growth > inherited_error;
    const bool is_suspect = stands_out && (inherited_error == 0 || follows_harmless || !is_unchanged(pair));
    if (state.is_healed) {
      if (is_suspect && state.error < endless && may_test(faint_tests_) && mends(pair))
        return CheckedOperator::SoleCulprit;
      // Its readers are judged as if they read its sources.
      state.error = inherited_error;
      state.agrees = sources_agree;
      return CheckedOperator::Plain;
    }
    if (!is_suspect) return CheckedOperator::Plain;
    return may_test(state.agrees ? faint_tests_ : plain_tests_) ? test(pair, state) : CheckedOperator::Untested;
  }

  static bool may_test(int& count) { return ++count <= most_tested_suspects; }

  bool is_unchanged(const ValuePair& pair) const {
    const auto are_equal = [&](const ViewPair& leaves) { return first_[leaves.first] == second_[leaves.second]; };
    return pair.has_same_nodes && all_of(pair.leaves, are_equal);
  }

  bool mends(const ValuePair& pair) const {
    const std::optional<RunResults> mended = second_.outputs_with(pair.second, first_[pair.first]);
    return mended && are_right(*mended, false);
  }

  /// The first pair of counterparts that mends the outputs, if it comes before `bound`.
  std::optional<ValuePair> mending_counterparts(const std::optional<ValueView>& bound) const {
    for (const ValuePair& pair :
         differing_counterparts(first_.as_run(), second_.as_run(), tolerances_, most_tested_suspects, bound)) {
      if (mends(pair)) return pair;
    }
    return std::nullopt;
  }

  CheckedOperator test(const ValuePair& pair, const State& state) const {
    if (mends(pair)) return CheckedOperator::SoleCulprit;
    const std::optional<RunResults> broken = first_.outputs_with(pair.first, second_[pair.second]);
    if (!broken) return CheckedOperator::Untested;
    if (!are_right(*broken, true)) return CheckedOperator::Culprit;
    return state.agrees ? CheckedOperator::Plain : CheckedOperator::Harmless;
  }

  bool are_right(const RunResults& results, bool of_first) const {
    return all_of(outputs_, [&](const ViewPair& output) {
      const Datum& datum = results.at(of_first ? output.first : output.second);
      return compare_tensors(datum, first_[output.first], tolerances_).agrees;
    });
  }

  /// The culprit in the first iteration whose results differ. A difference may start within the tolerances and grow.
  std::optional<Culprit> within_bodies(const ValuePair& pair) const {
    std::optional<Iterations> a = first_.iterations_of(pair.first);
    std::optional<Iterations> b = second_.iterations_of(pair.second);
    if (!a || !b || pair.first.producer()->op() != pair.second.producer()->op()) return std::nullopt;
    std::function<Culprit()> search;
    double last_error = 0;
    for (std::int64_t iteration = 0; a->next() && b->next(); ++iteration) {
      // If the bodies start from other data, the node itself is what differs.
      if (iteration == 0 && !start_alike(*a, *b)) return std::nullopt;
      const std::vector<ValueView> expected = a->body().graph().outputs();
      const std::vector<ValueView> actual = b->body().graph().outputs();
      std::vector<ViewPair> differing;
      std::vector<ViewPair> unequal;
      double error = 0;
      for (std::size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
        const TensorComparison agreement =
            compare_tensors(b->results().at(actual[i].name()), a->results().at(expected[i].name()), tolerances_);
        error = std::max(error, error_of(agreement));
        if (error_of(agreement) > 0) (agreement ? unequal : differing).emplace_back(expected[i], actual[i]);
      }
      const bool is_faint = differing.empty();
      if (error / suspicious_growth > last_error) {
        search = [this, &pair, iteration, x = first_.body_at(*a), y = second_.body_at(*b),
                  outputs = is_faint ? unequal : differing,
                  tolerances = is_faint ? Tolerances{0.0, 0.0} : tolerances_] {
          return placed(find_culprits(x, y, outputs, {tolerances, runtime_}).front(), *pair.second.producer(),
                        iteration);
        };
      }
      last_error = std::max(last_error, error);
      if (!is_faint) break;
    }
    return search ? std::optional(search()) : std::nullopt;
  }

  bool start_alike(const Iterations& a, const Iterations& b) const {
    const std::vector<ValueView> expected = a.subgraph().inputs();
    const std::vector<ValueView> actual = b.subgraph().inputs();
    for (std::size_t i = 0; i < expected.size() && expected.size() == actual.size(); ++i) {
      const Datum* x = a.inputs().find(expected[i].name());
      const Datum* y = b.inputs().find(actual[i].name());
      if (x != nullptr && y != nullptr && !compare_tensors(*y, *x, tolerances_)) return false;
    }
    return expected.size() == actual.size();
  }

  static Culprit placed(Culprit culprit, const NodeView& holder, std::int64_t iteration) {
    const std::string node = describe_node(state_of(holder).data, id_of(holder));
    culprit.message +=
        holder.is("If") ? text({"\n  in a branch of ", node}) : text({"\n  in iteration ", iteration, " of ", node});
    if (!holder.is("If")) culprit.iterations.insert(culprit.iterations.begin(), iteration);
    return culprit;
  }

  Culprit describe(const ValuePair& pair) const {
    try {
      if (std::optional<Culprit> inner = within_bodies(pair)) return *inner;
    } catch (const Error& error) {
      // A body that cannot run alone leaves the blame with its node.
      if (error.code() != ErrorCode::RunFailed) throw;
    }
    const TensorComparison agreement = compare_tensors(second_[pair.second], first_[pair.first], tolerances_);
    const Culprit expected = first_.locate(pair.first, "in the first model");
    Culprit culprit = second_.locate(pair.second, "node");
    culprit.expected_value = expected.value;
    const bool is_alike = pair.has_same_nodes && expected.value == culprit.value;
    culprit.message =
        text({"first difference at ", quote(culprit.value), ": ", agreement,
              agreement ? ", which grows in later nodes" : "", culprit.message, is_alike ? "" : expected.message});
    for (const auto& [a, b] : pair.leaves) {
      if (const TensorComparison leaves = compare_tensors(second_[b], first_[a], {0.0, 0.0}); !leaves)
        culprit.message += text({"\n  it reads ", quote(b.name()), ": ", leaves});
    }
    return culprit;
  }

  /// When no test gave a culprit: the first value that differs. An output does, so there is one.
  Culprit describe_unproven() const {
    const auto differs = [](const State& state) {
      return !state.agrees && !state.is_healed && state.checked != CheckedOperator::Harmless;
    };
    const auto found = std::find_if(states_.begin(), states_.end() - 1, differs);
    Culprit culprit = describe(pairs_[static_cast<std::size_t>(found - states_.begin())]);
    culprit.message += found->checked == CheckedOperator::Untested
                           ? "\n  this is the first value that differs, but it could not be shown to be the cause"
                           : "\n  nothing changed here: smaller differences from before grow past the tolerances";
    return culprit;
  }

  std::span<const ViewPair> outputs_;
  const RuntimeOptions& runtime_;
  Tolerances tolerances_;
  std::vector<ValuePair> pairs_;
  Side first_;
  Side second_;
  std::vector<State> states_;
  int plain_tests_ = 0;
  int faint_tests_ = 0;
};

}  // namespace culprit_search

ONNXDET_API RunResults ComparedModel::run(const Model& model, const RunOptions& options) const {
  try {
    return onnxdet::run(model, inputs, options);
  } catch (const Error& error) {
    fail(error.code(), {label, ": ", error.what()});
  }
}

ONNXDET_API RunResults ComparedModel::run_for_all_values(const RuntimeOptions& runtime) const {
  const std::vector<ValueView> values = flat.computed_values();
  return run(flat.model(), {{values.begin(), values.end()}, runtime});
}

ONNXDET_API std::vector<Culprit> find_culprits(const ComparedModel& first, const ComparedModel& second,
                                               std::span<const ViewPair> outputs, const CompareOptions& options) {
  return culprit_search::Search(first, second, outputs, options).culprits();
}

}  // namespace onnxdet::inline v1::detail
