// The reader against protobuf, on encodings that protobuf accepts and never writes, and on damaged ones.
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "support/against_protobuf.hpp"
#include "text_proto.hpp"

using namespace onnxdet;
using namespace proto_tests;
using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::UnknownField;
using testing::disagreement_on;

namespace {

enum WireType { Varint = 0, Fixed64 = 1, Delimited = 2, GroupStart = 3, GroupEnd = 4, Fixed32 = 5 };

/// Takes at least `width` bytes.
std::string varint(std::uint64_t value, std::size_t width = 1) {
  std::string bytes;
  for (; value >= 0x80 || bytes.size() + 1 < width; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string tag(int number, int type, std::size_t width = 1) {
  return varint(static_cast<std::uint64_t>(number) * 8 + static_cast<std::uint64_t>(type), width);
}

std::string delimited(int number, const std::string& content) {
  return tag(number, Delimited) + varint(content.size()) + content;
}

WireType wire_type_of(const FieldDescriptor& field) {
  if (field.type() == FieldDescriptor::TYPE_FLOAT) return Fixed32;
  if (field.type() == FieldDescriptor::TYPE_DOUBLE) return Fixed64;
  return field.cpp_type() == FieldDescriptor::CPPTYPE_STRING || field.message_type() != nullptr ? Delimited : Varint;
}

class RandomEncoder {
 public:
  explicit RandomEncoder(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return static_cast<std::size_t>(random_() % count); }

  /// Any fields of the message, and some that it lacks, in any order and as often as they come.
  std::string any_message(const Descriptor& message, int depth) {
    std::string bytes;
    for (std::size_t count = below(depth < 4 ? 7 : 4); count > 0 && depth < 9; --count) {
      const FieldDescriptor* field =
          message.field(static_cast<int>(below(static_cast<std::size_t>(message.field_count()))));
      if (below(12) == 0) {
        bytes += any_field(below(2) == 0 ? field->number() : 1 + static_cast<int>(below(40)));
      } else if (field->message_type() != nullptr) {
        bytes += padded_delimited(field->number(), any_message(*field->message_type(), depth + 1));
      } else if (field->is_packable() && below(2) == 0) {
        std::string run;
        for (std::size_t n = below(8) == 0 ? 300 : below(4); n > 0; --n) run += any_value(wire_type_of(*field));
        bytes += padded_delimited(field->number(), run);
      } else {
        bytes += tag(field->number(), wire_type_of(*field), width(5));
        bytes += any_value(wire_type_of(*field));
      }
    }
    return bytes;
  }

  /// The same message in another encoding.
  std::string respelled(const Descriptor& message, const std::string& bytes) {
    google::protobuf::UnknownFieldSet fields;
    if (!fields.ParseFromString(bytes)) FAIL("the sample is damaged");
    std::vector<std::pair<int, std::string>> pieces;
    for (int i = 0; i < fields.field_count(); ++i) {
      const int number = fields.field(i).number();
      for (std::string& piece : respelled(*message.FindFieldByNumber(number), fields.field(i)))
        pieces.emplace_back(number, std::move(piece));
    }
    // Only the order among the pieces of one field matters.
    std::string result;
    while (!pieces.empty()) {
      const int number = pieces[below(pieces.size())].first;
      const auto first = std::ranges::find(pieces, number, &std::pair<int, std::string>::first);
      result += first->second;
      pieces.erase(first);
    }
    return result;
  }

  std::string damaged(std::string bytes) {
    if (bytes.empty()) return bytes;
    const std::size_t at = below(bytes.size());
    switch (below(4)) {
      case 0: return bytes.substr(0, at);
      case 1: return bytes.erase(at, 1);
      case 2: return bytes.insert(at, 1, static_cast<char>(below(256)));
      default: bytes[at] = static_cast<char>(bytes[at] ^ (1 << below(8))); return bytes;
    }
  }

 private:
  std::vector<std::string> respelled(const FieldDescriptor& field, const UnknownField& value) {
    const int number = field.number();
    if (value.type() != UnknownField::TYPE_LENGTH_DELIMITED) {
      const bool is_float = value.type() == UnknownField::TYPE_FIXED32;
      std::string bytes = is_float ? "" : varint(value.varint(), width(10));
      for (unsigned i = 0; is_float && i < 4; ++i) bytes += static_cast<char>(value.fixed32() >> (8 * i));
      const bool packs = field.is_packable() && below(2) == 0;
      return {packs ? padded_delimited(number, bytes) : tag(number, wire_type_of(field), width(5)) + bytes};
    }
    const std::string_view content = value.length_delimited();
    std::vector<std::string> pieces;
    if (field.is_packable()) {
      // A packed list falls into single numbers and shorter lists.
      const WireType type = wire_type_of(field);
      for (std::size_t start = 0, end = 0; start < content.size(); start = end) {
        std::size_t count = 0;
        for (const std::size_t most = below(2) == 0 ? 1 : 1 + below(400); count < most && end < content.size();
             ++count) {
          while (type == Varint && static_cast<unsigned char>(content[end]) >= 0x80) ++end;
          end += type == Varint ? 1U : type == Fixed32 ? 4U : 8U;
        }
        const std::string run(content.substr(start, end - start));
        pieces.push_back(count == 1 ? tag(number, type) + run : padded_delimited(number, run));
      }
    } else if (field.message_type() == nullptr) {
      if (!field.is_repeated() && below(4) == 0) pieces.push_back(tag(number, Delimited) + any_value(Delimited));
      pieces.push_back(padded_delimited(number, std::string(content)));
    } else {
      const std::string inner = respelled(*field.message_type(), std::string(content));
      std::string_view tail = inner;
      while (!field.is_repeated() && !tail.empty() && below(3) != 0) detail::wire::take_field(tail);
      if (tail.size() < inner.size()) pieces.push_back(delimited(number, inner.substr(0, inner.size() - tail.size())));
      pieces.push_back(padded_delimited(number, std::string(tail)));
    }
    return pieces;
  }

  std::string any_field(int number) {
    const auto type = static_cast<WireType>(below(6));
    if (type != GroupStart && type != GroupEnd) return tag(number, type) + any_value(type);
    const std::string inner = below(2) == 0 ? "" : any_field(1 + static_cast<int>(below(1000)));
    return tag(number, GroupStart, width(5)) + inner + tag(number, GroupEnd);
  }

  std::string any_value(WireType type) {
    if (type == Varint) {
      const std::uint64_t small = below(3) == 0 ? below(20) : below(2);
      const std::uint64_t choices[] = {small, small, small + (std::uint64_t{1} << 32U), ~small, random_()};
      const std::uint64_t value = choices[below(5)];
      return varint(value, width(10));
    }
    const std::size_t size = type == Fixed32 ? 4 : type == Fixed64 ? 8 : below(20) == 0 ? 1100 : below(4);
    const std::string bytes(size, static_cast<char>('a' + below(26)));
    return type == Delimited ? varint(size, width(5)) + bytes : bytes;
  }

  std::string padded_delimited(int number, const std::string& content) {
    const std::string start = tag(number, Delimited, width(5));
    return start + varint(content.size(), width(5)) + content;
  }

  std::size_t width(std::size_t most) { return below(8) == 0 ? 1 + below(most) : 1; }

  std::mt19937_64 random_;
};

/// It has long data in each place where that is read, and in those where it is only kept.
onnx::ModelProto sample() {
  const std::string long_tensor = "{ name: 'raw' dims: 1200 data_type: 2 raw_data: '" + std::string(1200, 'r') + "' } ";
  onnx::ModelProto model = parse(R"(
    ir_version: 8 producer_name: 'test' opset_import { version: 13 } metadata_props { key: 'k' value: 'v' }
    training_info { algorithm { initializer )" +
                                 long_tensor + R"( } }
    functions { name: 'F' domain: 'local' input: 'a' output: 'b' node { op_type: 'Elu' input: 'a' output: 'b' } }
    graph { name: 'g' doc_string: 'graph' quantization_annotation { tensor_name: 'raw' }
      node { op_type: 'X' input: ['x', '', 'raw'] output: 'y'
        attribute { name: 'ints' type: INTS ints: [1, -2, 300] floats: [1, 2] }
        attribute { name: 'floats' floats: [0.5, -1] }
        attribute { name: 'read' type: TENSOR t )" +
                                 long_tensor + R"( }
        attribute { name: 'kept' type: INT i: 1 t )" +
                                 long_tensor + R"( }
        attribute { name: 'body' type: GRAPH g { node { op_type: 'Y' input: 'x' output: 'z' } output { name: 'z' } } } }
      initializer { name: 'floats' dims: [2, 300] data_type: 1 }
      initializer { name: 'int32s' dims: 3 data_type: 6 int32_data: [-1, 0, 70000] }
      initializer { name: 'doubles' dims: 2 data_type: 11 double_data: [0.1, 2] }
      initializer )" + long_tensor +
                                 R"(
      sparse_initializer { dims: 4 values { name: 's' dims: 1 data_type: 2 raw_data: 'v' }
                           indices { dims: 1 data_type: 7 int64_data: 2 } }
      input { name: 'x' type { denotation: 'IMAGE' sequence_type { elem_type { tensor_type { elem_type: 1 } } } } } )" +
                                 info("output", "y", {"N", "3"}) + "}");
  for (int i = 0; i < 600; ++i) model.mutable_graph()->mutable_initializer(0)->add_float_data(static_cast<float>(i));
  return model;
}

}  // namespace

TEST_CASE("every encoding of a model loads as that model") {
  const std::string plain = sample().SerializeAsString();
  const std::string expected = deserialize(plain).serialize();
  const onnx::ModelProto written = to_proto(deserialize(plain));
  CHECK(written.training_info(0).algorithm().initializer(0).raw_data() == std::string(1200, 'r'));
  CHECK(written.graph().node(0).attribute(3).t().raw_data() == std::string(1200, 'r'));
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    RandomEncoder encoder(seed);
    const std::string bytes = encoder.respelled(*onnx::ModelProto::descriptor(), plain);
    REQUIRE((deserialize(bytes).serialize() == expected));
    REQUIRE(disagreement_on(bytes).empty());
    REQUIRE(disagreement_on(encoder.damaged(bytes)).empty());
  }
}

TEST_CASE("the reader agrees with protobuf on random fields") {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    RandomEncoder encoder(seed);
    const std::string bytes = encoder.any_message(*onnx::ModelProto::descriptor(), 0);
    for (const std::string& input : {bytes, encoder.damaged(bytes)}) {
      const std::string disagreement = disagreement_on(input);
      if (!disagreement.empty()) FAIL("seed " << seed << ": " << disagreement);
    }
  }
}

TEST_CASE("the reader agrees with protobuf at the edges of the format") {
  const std::string model = model_of("").SerializeAsString();
  const auto takes = [&](const std::string& more) {
    CHECK(disagreement_on(model + more).empty());
    return refusal([&] { deserialize(model + more); }) == "accepted";
  };
  const auto groups = [](std::size_t depth) {
    return std::string(depth, tag(9, GroupStart)[0]) + std::string(depth, tag(9, GroupEnd)[0]);
  };
  CHECK(takes(groups(100)));
  CHECK_FALSE(takes(groups(101)));
  CHECK(takes(delimited(7, groups(99))));
  CHECK_FALSE(takes(delimited(7, groups(100))));
  CHECK_FALSE(takes(tag(9, GroupStart) + tag(10, GroupEnd)));
  CHECK_FALSE(takes(tag(9, GroupEnd)));
  CHECK(takes(tag(9, Varint, 5) + varint(1, 10)));
  CHECK_FALSE(takes(tag(9, Varint, 6) + varint(1)));
  CHECK_FALSE(takes(tag(9, Varint) + varint(1, 11)));
  CHECK(takes(tag(9, Delimited) + varint(0, 5)));
  CHECK_FALSE(takes(tag(9, Delimited) + varint(0, 6)));
  CHECK_FALSE(takes(tag(9, Delimited) + varint(std::uint64_t{1} << 32U)));
  CHECK_FALSE(takes(tag(0, Varint) + varint(1)));
  CHECK_FALSE(takes(delimited(7, delimited(5, delimited(4, "abcde")))));
  for (const int type : {6, 7}) CHECK_FALSE(takes(delimited(7, delimited(5, tag(9, type) + varint(1) + varint(0)))));
}

TEST_CASE("fields that are newer than onnx 1.12 are merged and checked too") {
  const std::string model = model_of("").SerializeAsString();
  const auto with_node = [&](const std::string& fields) {
    return deserialize(model + delimited(7, delimited(1, fields))).serialize();
  };
  const std::string op = delimited(4, "F");
  const std::string overload = delimited(8, "last");
  const std::string key = delimited(1, "k");
  const std::string value = delimited(2, "v");
  CHECK(with_node(delimited(9, value + key) + delimited(8, "first") + overload + op) ==
        with_node(op + overload + delimited(9, key + value)));
  CHECK_REFUSED(with_node(op + delimited(9, "\xFF")), InvalidModel, "damaged");
}

TEST_CASE("from_proto moves the weights") {
  onnx::ModelProto proto = sample();
  const char* data = proto.graph().initializer(3).raw_data().data();
  const Model model = from_proto(std::move(proto));
  CHECK((detail::resident_bytes(*model.graph().initializers().at(3).constant()) == data));
}
