#pragma once

#include <algorithm>
#include <string>

#include "onnxdet/base/share.hpp"
#include "onnxdet/builder/function.hpp"
#include "onnxdet/builder/function_body.hpp"
#include "onnxdet/builder/function_table.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1 {
namespace detail {

/// What a `FunctionBody` and its copies share.
struct OpenBody {
  GraphBuilder builder;
  HashMap<std::string, std::size_t> input_positions{};
  bool has_ended = false;
};

namespace defining {

/// A body while its lambda runs. What the lambda keeps of it, even by reference, is refused afterwards.
class RunningBody {
 public:
  RunningBody(Recorder& outer, const FunctionSignature& signature, SourceLocation location)
      : body_(share<OpenBody>(OpenBody{GraphBuilder(signature.name, {.opset = outer.version_of("")}, location)})),
        recorder_(body_->builder.recorder().shared_from_this()) {
    recorder_->enclosing = &outer;
    recorder_->target = outer.target;
    context_ = share<FunctionBody>(body_, begin_function(*recorder_, signature));
    for (std::size_t i = 0; i < signature.inputs.size(); ++i)
      body_->input_positions.insert(signature.inputs[i].name, i);
    outer.ended_bodies.push_back(context_);
  }
  RunningBody(const RunningBody&) = delete;
  RunningBody& operator=(const RunningBody&) = delete;
  ~RunningBody() {
    recorder_->retire();  // The lambda may have moved the builder elsewhere.
    const GraphBuilder discarded = std::move(body_->builder);
    body_->input_positions = {};
    body_->has_ended = true;
  }

  Recorder& recorder() const { return *recorder_; }
  FunctionBody& context() const { return *context_; }

 private:
  std::shared_ptr<OpenBody> body_;
  std::shared_ptr<Recorder> recorder_;
  std::shared_ptr<FunctionBody> context_;
};

}  // namespace defining
}  // namespace detail

ONNXDET_API GraphBuilder& FunctionBody::builder() const {
  if (!body_) detail::fail(ErrorCode::InvalidArgument, {"the function's body was moved from"});
  if (body_->has_ended) detail::fail(ErrorCode::InvalidValue, {"the function's body has ended with its lambda"});
  return body_->builder;
}

ONNXDET_API Value FunctionBody::input(std::string_view name) const {
  builder();  // Refuses a body that has ended.
  if (const std::size_t* position = body_->input_positions.find(name)) return inputs_[*position];
  detail::fail(ErrorCode::InvalidFunction, {"the function has no input ", detail::quote(name)});
}

ONNXDET_API AttributeReference FunctionBody::attribute(std::string_view name) const {
  const std::vector<Attribute>& examples = builder().recorder().attribute_examples;  // Sorted by name.
  const auto example = std::partition_point(examples.begin(), examples.end(),
                                            [&](const Attribute& other) { return other.name() < name; });
  if (example == examples.end() || example->name() != name)
    detail::fail(ErrorCode::InvalidFunction, {"the function has no attribute ", detail::quote(name)});
  return {example->name(), example->kind()};
}

ONNXDET_API OperatorName Function::name() const { return definition_->name; }

ONNXDET_API Values Function::operator()(const ListView<Operand>& arguments, const ListView<Attribute>& attributes,
                                        SourceLocation location) const {
  const detail::Request request{
      .location = location, .op = definition_->name, .more_operands = arguments, .attributes = attributes};
  detail::Recorder& recorder = detail::recorder_for(request);
  return recorder.attempt(location,
                          [&] { return detail::FunctionTable::of(recorder).call(recorder, definition_, request); });
}

ONNXDET_API Function define_function(GraphBuilder& builder, const FunctionSignature& signature,
                                     const std::function<Values(FunctionBody&)>& body, SourceLocation location) {
  using namespace detail;
  Recorder& outer = builder.recorder();
  return outer.attempt(location, [&] {
    require_name(signature.name, "a function's name");
    require_utf8(signature.domain, "a function's domain", ErrorCode::InvalidName);
    require_utf8(signature.doc, "the doc string");
    if (find_standard_domain(canonical_domain(signature.domain)) != nullptr) {
      fail(ErrorCode::InvalidFunction,
           {"function ", quote(signature.name), " needs a domain of its own, not ", quote(signature.domain)});
    }
    const defining::RunningBody running(outer, signature, location);
    Recorder& inner = running.recorder();
    const Values results = body(running.context());
    inner.owner();  // Refuses a body that the lambda has ended.
    const SharedFunction definition = finish_function(inner, signature, results);
    FunctionTable::of(outer).make_callable(outer, definition);
    return Function(definition);
  });
}

}  // namespace onnxdet::inline v1
