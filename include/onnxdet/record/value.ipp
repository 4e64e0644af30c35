#pragma once

#include <algorithm>

#include "onnxdet/record/describe.hpp"
#include "onnxdet/record/recorder.hpp"
#include "onnxdet/record/value.hpp"

namespace onnxdet::inline v1 {
namespace detail::handles {

/// Gives a value or node a hint or an exact name. An exact name outranks a hint, whichever came first.
template <class Id, class Data, class Record>
void set_name(Recorder& recorder, Table<Id, Data>& data, Table<Id, Record>& records, Id id, std::string_view name,
              Naming naming) {
  require_name(name, "a name");
  const Name old_name = data[id].name;
  const Naming old_naming = records[id].naming;
  if (old_naming == Naming::Literal) {
    fail(ErrorCode::InvalidName, {"a literal is shared by all its uses and cannot be named; use add_initializer"});
  }
  if (old_naming == naming && old_name.view() != name) {
    fail(ErrorCode::InvalidName, {quote(name), " would be a second ", naming == Naming::Exact ? "exact name" : "hint",
                                  " after ", quote(old_name)});
  }
  if (old_naming == naming || old_naming == Naming::Exact) return;
  if (naming == Naming::Exact) {
    if constexpr (std::same_as<Id, ValueId>) {
      const ValueKind kind = data[id].kind;
      const bool may_be_output = kind == ValueKind::NodeOutput || kind == ValueKind::Unproduced;
      recorder.take_exact_name(name, may_be_output ? NameRole::Pin : NameRole::Other, id);
    } else {
      recorder.take_exact_name(name, NameRole::Other, ValueId::none);
    }
  }
  data[id].name = recorder.model.text.store(name);
  records[id].naming = naming;
  if (!recorder.is_nested()) return;
  recorder.on_failure([&data, &records, id, old_name, old_naming] {
    data[id].name = old_name;
    records[id].naming = old_naming;
  });
}

}  // namespace detail::handles

ONNXDET_API Node Node::hint(std::string_view hint, SourceLocation location) const {
  detail::Recorder& r = *recorder_;
  r.attempt(location, [&] { detail::handles::set_name(r, r.model.nodes, r.nodes, id_, hint, detail::Naming::Hinted); });
  return *this;
}

ONNXDET_API Node Node::pin(std::string_view name, SourceLocation location) const {
  detail::Recorder& r = *recorder_;
  r.attempt(location, [&] { detail::handles::set_name(r, r.model.nodes, r.nodes, id_, name, detail::Naming::Exact); });
  return *this;
}

ONNXDET_API Node Node::set_doc(std::string_view doc, SourceLocation location) const {
  recorder_->attempt(location, [&] { detail::set_doc(*recorder_, recorder_->model.nodes[id_].notes, doc); });
  return *this;
}

ONNXDET_API Node Node::set_metadata(std::string_view key, std::string_view value, SourceLocation location) const {
  recorder_->attempt(location,
                     [&] { detail::set_metadata(*recorder_, recorder_->model.nodes[id_].notes, key, value); });
  return *this;
}

ONNXDET_API const Type& Value::type() const { return recorder_->model.types[recorder_->model.values[id_].type]; }

ONNXDET_API Value Value::hint(std::string_view hint, SourceLocation location) const {
  detail::Recorder& r = *recorder_;
  r.attempt(location,
            [&] { detail::handles::set_name(r, r.model.values, r.values, id_, hint, detail::Naming::Hinted); });
  return *this;
}

ONNXDET_API Value Value::pin(std::string_view name, SourceLocation location) const {
  detail::Recorder& r = *recorder_;
  r.attempt(location,
            [&] { detail::handles::set_name(r, r.model.values, r.values, id_, name, detail::Naming::Exact); });
  return *this;
}

ONNXDET_API Value Value::set_doc(std::string_view doc, SourceLocation location) const {
  recorder_->attempt(location, [&] { detail::set_doc(*recorder_, recorder_->model.values[id_].notes, doc); });
  return *this;
}

ONNXDET_API Value Value::set_metadata(std::string_view key, std::string_view value, SourceLocation location) const {
  recorder_->attempt(location,
                     [&] { detail::set_metadata(*recorder_, recorder_->model.values[id_].notes, key, value); });
  return *this;
}

ONNXDET_API std::optional<Node> Value::producer() const {
  const detail::ValueData& data = recorder_->model.values[id_];
  if (data.kind != detail::ValueKind::NodeOutput) return std::nullopt;
  return detail::Handles::node(*recorder_, data.producer);
}

ONNXDET_API GraphBuilder& Value::builder() const { return *recorder_->builder; }

ONNXDET_API void append_text(std::string& out, const Value& value) {
  out += detail::text({detail::Handles::recorder(value).describe(detail::Handles::id(value)), ": ", value.type()});
}

}  // namespace onnxdet::inline v1
