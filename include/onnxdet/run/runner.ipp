#pragma once

#include "onnxdet/numbers/input_check.hpp"
#include "onnxdet/numbers/input_drawer.hpp"
#include "onnxdet/run/runner.hpp"

namespace onnxdet::inline v1 {
namespace detail::runners {

/// Each once.
inline std::vector<std::string> result_names(const Model& model, std::span<const ValueName> values) {
  HashSet<std::string> distinct;
  for (const ValueInfo& output : model.outputs()) distinct.insert(output.name);
  for (const ValueName& value : values) {
    const ValueView view = model.value(value.in(model));
    for (std::optional<NodeView> holder = view.graph().holder(); holder; holder = holder->graph().holder()) {
      if (is_control_flow(model, *holder)) continue;
      fail(ErrorCode::InvalidValue, {quote(view.name()), " is inside a subgraph of ", escape_text(holder->op()),
                                     "; only those of If, Loop, and Scan from opset 9 can be seen into"});
    }
    distinct.insert(view.name());
  }
  std::vector<std::string> names;
  for (const auto& entry : distinct) names.push_back(entry.key);
  return names;
}

}  // namespace detail::runners

ONNXDET_API std::string ValueName::in(const Model& model) const {
  const std::string* name = std::get_if<std::string>(&value_);
  return name != nullptr ? *name : model.name_of(std::get<Value>(value_));
}

ONNXDET_API Runner::Runner(const Model& model, const RunOptions& options)
    : model_(model),
      probe_(std::make_shared<detail::Probe>(model, detail::runners::result_names(model, options.values),
                                             options.runtime)) {}

ONNXDET_API RunResults Runner::run(const NamedData& inputs) const {
  detail::check_inputs(model_, inputs);
  RunResults results(model_);
  for (const auto& [name, datum] : probe_->run(inputs)) results.set(name, datum);
  return results;
}

ONNXDET_API NamedData Runner::random_inputs(const RandomOptions& options) const {
  const detail::InputDrawer drawer(model_, options);
  const auto trial = [&](const detail::Sizes& sizes) -> std::optional<Error> {
    try {
      if (!sizes.empty()) run(drawer.draw(sizes, options.seed));
      return std::nullopt;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::RunFailed) throw;
      return error;
    }
  };
  return drawer.draw(drawer.sizes().solve(!options.default_size, trial), options.seed);
}

ONNXDET_API RunResults run(const Model& model, const NamedData& inputs, const RunOptions& options) {
  detail::check_inputs(model, inputs);  // Before the weights are read, which may take long.
  return Runner(model, options).run(inputs);
}

ONNXDET_API std::string runtime_version() { return detail::Session::runtime_version(); }

}  // namespace onnxdet::inline v1
