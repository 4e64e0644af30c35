// What a search for the first wrong value is asked, and what it answers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxdet/core/number.hpp"
#include "onnxdet/numbers/agreement.hpp"
#include "onnxdet/run/options.hpp"

namespace onnxdet::inline v1 {

/// How close numbers must be, and how the models are run.
struct CompareOptions {
  Tolerances tolerances{};
  RuntimeOptions runtime{};
  /// Two models that agree node by node are compared again with the optimizer on. `runtime.optimize` compares only so.
  bool also_optimized = true;
};

/// A value that goes wrong, though what its node reads does not. Within a function, it is the call and its result.
struct Culprit {
  std::string value{};
  std::string node{};  ///< Its name, which a loaded node may lack.
  /// Of two models, `value` and `node` are the second's, and this is the first's counterpart.
  std::string expected_value{};
  std::string message{};  ///< A few lines that show the node and the numbers, and are safe to print.
  /// Of each Loop and Scan around it, the outermost first. The first iteration is 0.
  std::vector<std::int64_t> iterations{};
};

/// How one output or recorded value compares.
struct NamedComparison {
  std::string name;
  TensorComparison comparison;
};

/// True if all that was compared agrees. It prints as its message.
struct RunComparison {
  bool agrees = true;
  std::string message{};                    ///< A line for each of `compared`, and then the culprits.
  std::vector<NamedComparison> compared{};  ///< The outputs, or the recorded values.
  std::vector<Culprit> culprits{};          ///< In the order of the graph. Empty if all agree.
  /// No difference was found, but none could have been: `message` says why. `agrees` is then false.
  bool is_inconclusive = false;
  bool is_due_to_optimizer = false;  ///< The two differ only with the optimizer on.
  /// Of two models: the inputs that show the difference, or else the first that were tried.
  NamedData inputs{};

  explicit operator bool() const { return agrees; }
};

/// How one floating value of the second model compares with its counterpart in the first.
struct LayerError {
  std::string value{};
  std::string expected_value{};  ///< The first model's.
  std::string op{};              ///< What computes that.
  /// The Euclidean norm of the difference, as a share of that of the first model's value. It is infinite where only
  /// one of the two has a NaN or an infinity.
  double relative_error = 0;
  double cosine = 1;  ///< Of the angle between the two.
};

inline void append_text(std::string& out, const Culprit& culprit) { out += culprit.message; }
inline void append_text(std::string& out, const RunComparison& comparison) { out += comparison.message; }
inline void append_text(std::string& out, const LayerError& row) {
  out += detail::text({detail::quote(row.value), " (", escape_text(row.op), "): relative error ",
                       detail::rounded_text(row.relative_error, 3)});
}

namespace detail {

/// `kind` starts each line, as "output" does.
inline RunComparison report_of(const char* kind, std::vector<NamedComparison> compared, std::vector<Culprit> culprits) {
  RunComparison report{.compared = std::move(compared), .culprits = std::move(culprits)};
  for (const auto& [name, agreement] : report.compared) {
    report.agrees = report.agrees && agreement.agrees;
    report.message += text({report.message.empty() ? "" : "\n", kind, " ", quote(name), ": ", agreement});
  }
  for (const Culprit& culprit : report.culprits) report.message += text({"\n", culprit});
  return report;
}

}  // namespace detail
}  // namespace onnxdet::inline v1
