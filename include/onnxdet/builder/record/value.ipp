#pragma once

#include "onnxdet/builder/record/describe.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/builder/record/value.hpp"

namespace onnxdet::inline v1 {
namespace detail::handles {

template <class Handle>
Handle described(Handle handle, const Description& description, SourceLocation location) {
  Recorder& recorder = Handles::recorder(handle, location);
  recorder.attempt(location, [&] { describe(recorder, Handles::id(handle), Handles::ticket(handle), description); });
  return handle;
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
