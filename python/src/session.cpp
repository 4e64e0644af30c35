// The library's `Session` on the onnxruntime that is installed for Python. All else of run/ is the C++ library's.
#include <onnxdet/run/session.hpp>

#include "calls.hpp"

namespace onnxdet::inline v1::detail {
namespace {

/// The library calls with or without the GIL, and knows a runtime's refusal as an `Error`.
template <class Call>
auto call_runtime(Call call) {
  const nanobind::gil_scoped_acquire gil;
  try {
    return call();
  } catch (nanobind::python_error& exception) {
    python::throw_for_library(exception);
  }
}

}  // namespace

struct Session::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const nanobind::gil_scoped_acquire gil;
    session.reset();
  }

  nanobind::object session;
};

Session::Session(const Model& model, const RuntimeOptions& options) : state_(std::make_shared<State>()) {
  if (options.threads < 0) fail(ErrorCode::InvalidArgument, {"the number of threads is negative"});
  call_runtime(
      [&] { state_->session = python::helper("_runtime", "Session")(model, options.optimize, options.threads); });
}

std::vector<Datum> Session::run(const NamedData& inputs, std::span<const std::string> outputs) const {
  return call_runtime([&] {
    std::vector<Datum> results;
    const python::Names names(outputs.begin(), outputs.end());
    for (const nanobind::handle result : state_->session.attr("run")(python::from_named_data(inputs), names))
      results.push_back(python::to_datum(result));
    return results;
  });
}

std::string Session::runtime_version() {
  return call_runtime([] { return nanobind::cast<std::string>(python::helper("_runtime", "version")()); });
}

}  // namespace onnxdet::inline v1::detail
