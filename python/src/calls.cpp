#include "calls.hpp"

#include <chrono>
#include <map>
#include <onnxdet/base/interruption.hpp>

namespace onnxdet::python {
namespace {

/// Taking the GIL can mean waiting for another thread, so it is done only so often.
void check_for_signals() {
  constexpr std::chrono::milliseconds interval(50);
  thread_local std::chrono::steady_clock::time_point next;
  if (std::chrono::steady_clock::now() < next) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  next = std::chrono::steady_clock::now() + interval;
}

/// The builders that Python made. The GIL guards it, and it outlasts every one of them.
std::map<const GraphBuilder*, std::weak_ptr<GraphBuilder>>& owners() {
  static auto* all = new std::map<const GraphBuilder*, std::weak_ptr<GraphBuilder>>();
  return *all;
}

}  // namespace

LongCall::LongCall() : outer_check_(std::exchange(detail::interruption_check, check_for_signals)) {}

LongCall::~LongCall() { detail::interruption_check = outer_check_; }

void throw_for_library(nb::python_error& exception) {
  if (!exception.matches(helper("_errors", "Error"))) throw std::move(exception);
  throw Error(nb::cast<ErrorCode>(exception.value().attr("code")), nb::str(exception.value()).c_str());
}

Builder::Builder(GraphBuilder& builder, std::shared_ptr<GraphBuilder> owned)
    : anchor_(detail::Handles::value(builder.recorder(), detail::ValueId::none)), owned_(std::move(owned)) {}

Builder::Builder(GraphBuilder&& made) : Builder(made, nullptr) {
  const auto destroy = [](const GraphBuilder* ended) {
    owners().erase(ended);
    delete ended;
  };
  owned_ = std::shared_ptr<GraphBuilder>(new GraphBuilder(std::move(made)), destroy);
  owners()[owned_.get()] = owned_;
}

Builder Builder::of(GraphBuilder& builder) {
  const auto found = owners().find(&builder);
  return {builder, found != owners().end() ? found->second.lock() : nullptr};
}

}  // namespace onnxdet::python
