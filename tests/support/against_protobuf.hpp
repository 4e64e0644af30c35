// Holds the library's reader against protobuf's parser, for any bytes.
#pragma once

#include <google/protobuf/unknown_field_set.h>

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/load/load.hpp"
#include "onnxdet/load/normalizer.hpp"
#include "onnxdet/proto/convert.hpp"

namespace testing {

/// Whether a message holds a field that onnx 1.22 has and the linked protos lack. Protobuf then does not look inside
/// it.
inline bool has_newer_field(const google::protobuf::Message& message) {
  static const std::map<std::string, std::set<int>> newer{
      {"ModelProto", {26}},    {"GraphProto", {16}},  {"NodeProto", {8, 9, 10}},
      {"ValueInfoProto", {4}}, {"TensorProto", {16}}, {"FunctionProto", {11, 12, 13, 14}}};
  const auto& reflection = *message.GetReflection();
  const auto numbers = newer.find(std::string(message.GetDescriptor()->name()));
  const google::protobuf::UnknownFieldSet& unknown = reflection.GetUnknownFields(message);
  for (int i = 0; numbers != newer.end() && i < unknown.field_count(); ++i) {
    const bool is_delimited = unknown.field(i).type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED;
    if (is_delimited && numbers->second.contains(unknown.field(i).number())) return true;
  }
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated() && has_newer_field(reflection.GetMessage(message, field))) return true;
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      if (has_newer_field(reflection.GetRepeatedMessage(message, field, i))) return true;
    }
  }
  return false;
}

/// The bytes of the model that `read` gives, or the code of its error.
inline std::string outcome_of(const std::function<onnxdet::Model()>& read) {
  try {
    return read().serialize();
  } catch (const onnxdet::Error& error) {
    return to_string(error.code());
  }
}

/// Says how the reader and protobuf disagree about `bytes`, or is empty if they agree.
inline std::string disagreement_on(std::string_view bytes) {
  namespace reading = onnxdet::detail::reading;
  onnx::ModelProto proto;
  const bool parsed = proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  reading::ByteSource source(bytes);
  std::string normal;
  const bool is_sound = reading::normalize(reading::MessageKind::Model, source, true, normal).is_sound;
  const std::string outcome = outcome_of([&] { return onnxdet::deserialize(bytes); });
  if (!parsed) return is_sound ? "the reader takes what protobuf refuses" : "";
  const bool knows_all_fields = !has_newer_field(proto);
  if (!is_sound) return knows_all_fields ? "the reader refuses what protobuf takes" : "";

  const std::string rewritten = proto.SerializeAsString();
  std::string whole;
  reading::append_whole(whole, reading::MessageKind::Model, normal, reading::payloads_in(source));
  if (knows_all_fields && whole != rewritten) return "the normal form is not what protobuf writes";
  if (outcome != outcome_of([&] { return onnxdet::deserialize(rewritten); }))
    return "what protobuf writes loads as another model";
  if (outcome != outcome_of([&] { return onnxdet::from_proto(proto); })) return "from_proto gives another model";
  return "";
}

}  // namespace testing
