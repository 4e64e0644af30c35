#pragma once

#include "onnxdet/builder/record/describe.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/builder/record/value.hpp"
#include "onnxdet/infer/known_tensor.hpp"

namespace onnxdet::inline v1 {
namespace detail::handles {

template <class Handle>
Handle described(Handle handle, const Description& description, SourceLocation location) {
  Recorder& recorder = Handles::recorder(handle, location);
  recorder.attempt(location, [&] { describe(recorder, Handles::id(handle), Handles::ticket(handle), description); });
  return handle;
}

inline std::vector<std::optional<Value>> handles_of(Recorder& recorder, std::span<const ValueId> values) {
  std::vector<std::optional<Value>> handles;
  for (const ValueId value : values)
    handles.push_back(value != ValueId::none ? std::optional(recorder.handle(value)) : std::nullopt);
  return handles;
}

}  // namespace detail::handles

ONNXDET_API Node Node::hint(std::string_view hint, SourceLocation location) const {
  return detail::handles::described(*this, {detail::Description::Kind::Hint, hint}, location);
}

ONNXDET_API Node Node::pin(std::string_view name, SourceLocation location) const {
  return detail::handles::described(*this, {detail::Description::Kind::Pin, name}, location);
}

ONNXDET_API Node Node::set_doc(std::string_view doc, SourceLocation location) const {
  return detail::handles::described(*this, {detail::Description::Kind::Doc, doc}, location);
}

ONNXDET_API Node Node::set_metadata(std::string_view key, std::string_view value, SourceLocation location) const {
  return detail::handles::described(*this, {detail::Description::Kind::Metadata, value, key}, location);
}

ONNXDET_API std::string Node::op() const {
  return std::string(detail::Handles::recorder(*this).model.operator_of(id_).name.view());
}

ONNXDET_API std::string Node::domain() const {
  return std::string(detail::canonical_domain(detail::Handles::recorder(*this).model.operator_of(id_).domain));
}

ONNXDET_API std::vector<std::optional<Value>> Node::inputs() const {
  detail::Recorder& recorder = detail::Handles::recorder(*this);
  return detail::handles::handles_of(recorder, recorder.model.inputs_of(id_));
}

ONNXDET_API std::vector<std::optional<Value>> Node::outputs() const {
  detail::Recorder& recorder = detail::Handles::recorder(*this);
  return detail::handles::handles_of(recorder, recorder.model.outputs_of(id_));
}

ONNXDET_API std::vector<Attribute> Node::attributes() const {
  const std::span<const Attribute> stated = detail::Handles::recorder(*this).model.attributes_of(id_);
  return {stated.begin(), stated.end()};
}

ONNXDET_API std::optional<Attribute> Node::attribute(std::string_view name) const {
  const Attribute* found = detail::find_attribute(detail::Handles::recorder(*this).model.attributes_of(id_), name);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

ONNXDET_API Value Value::hint(std::string_view hint, SourceLocation location) const {
  return detail::handles::described(*this, {detail::Description::Kind::Hint, hint}, location);
}

ONNXDET_API Value Value::pin(std::string_view name, SourceLocation location) const {
  return detail::handles::described(*this, {detail::Description::Kind::Pin, name}, location);
}

ONNXDET_API Value Value::set_doc(std::string_view doc, SourceLocation location) const {
  return detail::handles::described(*this, {detail::Description::Kind::Doc, doc}, location);
}

ONNXDET_API Value Value::set_metadata(std::string_view key, std::string_view value, SourceLocation location) const {
  return detail::handles::described(*this, {detail::Description::Kind::Metadata, value, key}, location);
}

ONNXDET_API const Type& Value::type() const {
  const detail::ModelData& model = detail::Handles::recorder(*this).model;
  return model.types[model.values[id_].type];
}

ONNXDET_API AxisSize Value::size(std::int64_t axis, SourceLocation location) const {
  return detail::Handles::recorder(*this, location).attempt(location, [&] {
    if (!type().is_tensor()) detail::fail(ErrorCode::TypeMismatch, {"only a tensor has axes, but this is ", type()});
    if (!shape().is_ranked()) return AxisSize(*this, axis, Dim::unknown());
    const Dim& known = shape()[axis];
    return AxisSize(*this, axis < 0 ? axis + std::ssize(shape().dims()) : axis, known);
  });
}

ONNXDET_API std::optional<Tensor> Value::constant() const {
  return detail::known_tensor(detail::Handles::recorder(*this).facts_of(id_));
}

ONNXDET_API std::optional<Node> Value::producer() const {
  detail::Recorder& recorder = detail::Handles::recorder(*this);
  const detail::ValueData& data = recorder.model.values[id_];
  if (data.kind != detail::ValueKind::NodeOutput) return std::nullopt;
  return detail::Handles::node(recorder, data.producer, ticket_);
}

ONNXDET_API GraphBuilder& Value::builder() const { return detail::Handles::recorder(*this).owner(); }

ONNXDET_API void append_text(std::string& out, const Value& value) {
  out += detail::text({detail::Handles::recorder(value).describe(detail::Handles::id(value)), ": ", value.type()});
}

}  // namespace onnxdet::inline v1
