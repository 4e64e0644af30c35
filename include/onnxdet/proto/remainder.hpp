// What is left of a proto once its long-standing fields are read and cleared.
//
// Fields that ONNX added after 1.12 are members in a new proto and unknown fields in an old one. Encoding the rest and
// reading it as an `UnknownFieldSet` makes both alike, so one code path serves every version.
#pragma once

#include <google/protobuf/unknown_field_set.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/proto/value_reader.hpp"

namespace onnxdet::inline v1::detail {

class Remainder {
 public:
  /// Notes a string field that is spelled out though empty, and returns its text.
  std::string_view text(int field, bool present, std::string_view value) {
    if (present && value.empty()) mark_blank(field);
    return value;
  }

  void mark_blank(int field) { notes_.blank_fields |= 1U << field; }

  /// Takes in the doc string and all that `proto` still holds; then its metadata, which is field `metadata_field`.
  template <class Message>
  void absorb(Message& proto, int doc_field, int metadata_field) {
    notes_.doc = text(doc_field, proto.has_doc_string(), proto.doc_string());
    proto.clear_doc_string();
    if (proto.ByteSizeLong() == 0) return;
    require_parsed(fields_.ParseFromString(proto.SerializeAsString()));
    for (const auto& entry : take_messages<pb::StringStringEntryProto>(metadata_field)) {
      notes_.metadata.push_back(read_entry(entry));
    }
  }

  std::string take_text(int field) {
    const std::vector<std::string> all = take_all(field);
    return all.empty() ? std::string() : std::string(text(field, true, all.back()));
  }

  template <class Message>
  std::vector<Message> take_messages(int field) {
    std::vector<Message> messages;
    for (const std::string& bytes : take_all(field)) require_parsed(messages.emplace_back().ParseFromString(bytes));
    return messages;
  }

  /// All that was noted and not taken.
  Notes finish() {
    if (!fields_.empty()) require_parsed(fields_.SerializeToString(&notes_.unmodelled_fields));
    return std::move(notes_);
  }

 private:
  static void require_parsed(bool parsed) {
    if (!parsed) fail(ErrorCode::InvalidModel, {"a field is damaged, or nests too deeply"});
  }

  std::vector<std::string> take_all(int field) {
    std::vector<std::string> taken;
    for (int i = 0; i < fields_.field_count(); ++i) {
      const google::protobuf::UnknownField& one = fields_.field(i);
      if (one.number() != field) continue;
      require_parsed(one.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED);
      taken.emplace_back(one.length_delimited());
    }
    if (!taken.empty()) fields_.DeleteByNumber(field);
    return taken;
  }

  Notes notes_;
  google::protobuf::UnknownFieldSet fields_;
};

}  // namespace onnxdet::inline v1::detail
