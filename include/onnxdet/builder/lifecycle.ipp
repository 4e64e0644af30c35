#pragma once

#include <memory>
#include <utility>

#include "onnxdet/base/share.hpp"
#include "onnxdet/builder/calls/request_handler.hpp"
#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/builder/record/add_node.hpp"
#include "onnxdet/builder/record/finish.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/builder/record/registration.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1 {
namespace detail::lifecycle {

inline bool is_from(const Origin* origin, const Value& value) {
  const BuilderId& owner = Handles::owner(value);
  return origin != nullptr && origin->slot == owner.slot && origin->generation == owner.generation;
}

inline void require_fit(const Recorder& recorder, const Model& model) {
  for (const Finding& finding : recorder.target.rules().check(model, registered_for(recorder, model.data()))) {
    if (finding.severity == Severity::Error && finding.code == ErrorCode::UnsupportedByTarget) fail_with(finding);
  }
}

}  // namespace detail::lifecycle

ONNXDET_API GraphBuilder::GraphBuilder(std::string_view name, const BuilderOptions& options, Location location)
    : recorder_(std::make_shared<detail::Recorder>(
          name, options.opset, options.seed,
          detail::RecorderHooks{detail::find_signature, detail::resolve_operator, detail::record_node})) {
  recorder_->builder = this;
  recorder_->requests = detail::share<detail::RequestHandler>(*recorder_);
  recorder_->attempt(location, [&] {
    detail::require_name(name, "a graph's name");
    if (options.opset < detail::oldest_opset || options.opset > detail::newest_opset) {
      detail::fail(ErrorCode::UnsupportedOpset, {"the opset must be from ", detail::oldest_opset, " to ",
                                                 detail::newest_opset, ", not ", options.opset});
    }
    recorder_->target = options.target;
    if (!options.target) return;
    recorder_->require_opset("", options.opset);
    detail::register_library(*recorder_, options.target.operators());
  });
}

ONNXDET_API Model GraphBuilder::finish(Location location) const {
  detail::Recorder& r = recorder();
  return r.attempt(location, [&] {
    detail::Finished finished = detail::finish(r);
    r.require_ir_version(finished.model.ir_version, {"the model"});
    Model model(std::move(finished.model), detail::share<detail::Origin>(detail::Origin{r.id().slot, r.id().generation,
                                                                                        std::move(finished.values)}));
    if (r.has_doubtful_nodes) detail::lifecycle::require_fit(r, model);
    return model;
  });
}

// The two members of `Model` that know a builder's values. They work after that builder is gone.

ONNXDET_API bool Model::contains(Value value) const {
  const detail::ValueId id = detail::Handles::id(value);
  return detail::lifecycle::is_from(origin_.get(), value) && index_of(id) < origin_->values.size() &&
         origin_->values[id] != detail::ValueId::none;
}

ONNXDET_API std::string Model::name_of(Value value) const {
  if (!detail::lifecycle::is_from(origin_.get(), value)) {
    detail::fail(ErrorCode::InvalidValue, {"the value is not from the builder that finished this model"});
  }
  if (!contains(value)) detail::fail(ErrorCode::InvalidValue, {"the value is not in the model: no output needs it"});
  return std::string(data().values[origin_->values[detail::Handles::id(value)]].name);
}

}  // namespace onnxdet::inline v1
