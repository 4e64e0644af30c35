// Runs a model on onnxruntime, and gives its outputs and any inner values that are asked for.
#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/numbers/random_options.hpp"
#include "onnxdet/run/probe.hpp"

namespace onnxdet::inline v1 {

/// A value of a model: its name, a view of it, or the `Value` of the builder that made the model.
class ValueName {
 public:
  ValueName(std::convertible_to<std::string_view> auto const& name) : value_(std::string(std::string_view(name))) {}
  ValueName(const ValueView& view) : value_(view.name()) {}
  ValueName(Value value) : value_(value) {}

  ONNXDET_API std::string in(const Model& model) const;

 private:
  std::variant<std::string, Value> value_;
};

/// What a run gives beside the outputs, and how it is run.
struct RunOptions {
  /// Values to give after the outputs. One within an If, a Loop or a Scan is a sequence of all that it held, in order.
  std::vector<ValueName> values{};
  RuntimeOptions runtime{};
};

/// The outputs in their order, and then the values that were asked for.
class RunResults : public NamedData {
 public:
  /// Not part of the stable interface.
  explicit RunResults(const Model& model) : model_(model) {}

  const Tensor& operator[](const ValueName& value) const { return NamedData::operator[](value.in(model_)); }
  const Datum& at(const ValueName& value) const { return NamedData::at(value.in(model_)); }

 private:
  Model model_;
};

/// A model that is prepared once, for many runs. It is cheap to copy, and many threads may run it at once.
/// Each node runs as it is written. For what a production session computes, set `.runtime = {.optimize = true}`.
class Runner {
 public:
  /// Reads all weights. An error if onnxruntime refuses the model.
  ONNXDET_API explicit Runner(const Model& model, const RunOptions& options = {});
  // There are no move operations, so that a runner which was moved from is as it was.
  Runner(const Runner&) = default;
  Runner& operator=(const Runner&) = default;

  /// The inputs are checked against the model first. One that has a default or is optional may be left out.
  ONNXDET_API RunResults run(const NamedData& inputs) const;

  /// Like the function `random_inputs`, but it tries sizes until the model runs. Unless there is a default size,
  /// different symbols get different sizes where they may. An error that names the symbols to give if none run.
  ONNXDET_API NamedData random_inputs(const RandomOptions& options = {}) const;

 private:
  Model model_;
  std::shared_ptr<const detail::Probe> probe_;
};

/// Prepares the model and runs it once. As with a `Runner`, the optimizer is off unless `.runtime` turns it on.
ONNXDET_API RunResults run(const Model& model, const NamedData& inputs, const RunOptions& options = {});

/// Of the onnxruntime that the program is linked with: "1.24.2".
ONNXDET_API std::string runtime_version();

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/runner.ipp"
#endif
