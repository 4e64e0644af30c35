// What a search for the first wrong value is asked, and what it answers.
#pragma once

#include <string>
#include <vector>

#include "onnxdet/numbers/agreement.hpp"
#include "onnxdet/run/options.hpp"

namespace onnxdet::inline v1 {

/// How close numbers must be, and how the models are run.
struct CompareOptions {
  Tolerances tolerances{};
  RuntimeOptions runtime{};
};

/// A value that goes wrong, though what its node reads does not. Within a function, it is the call and its result.
struct Culprit {
  std::string value{};
  std::string node{};  ///< Its name, which a loaded node may lack.
  /// Of two models, `value` and `node` are the second's, and this is the first's counterpart.
  std::string expected_value{};
  std::string message{};  ///< A few lines that show the node and the numbers, and are safe to print.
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

  explicit operator bool() const { return agrees; }
};

inline void append_text(std::string& out, const Culprit& culprit) { out += culprit.message; }
inline void append_text(std::string& out, const RunComparison& comparison) { out += comparison.message; }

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
