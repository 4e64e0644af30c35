// Views of messages in normal form, which normalizer.hpp defines. Such bytes are sound, so nothing here checks them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "onnxdet/load/message_rules.hpp"

namespace onnxdet::inline v1::detail::reading {

/// Protobuf has no such wire type. It marks a tensor's data that was left where it is, and is followed by the size and
/// the position of that data.
inline constexpr auto left_in_place = static_cast<wire::Encoding>(6);

/// Where the data is that was left in place. Only these functions know what a position means.
struct Payloads {
  std::function<void(std::size_t position, std::size_t size, char* out)> copy{};
  /// Makes a tensor that uses the data without a copy. It is empty if that is not possible, or not wanted.
  std::function<Tensor(const Type& type, std::size_t position)> refer{};
};

struct Field {
  int number = 0;
  wire::Encoding encoding = wire::Delimited;
  std::uint64_t value = 0;     ///< A number's bits, or the position of data that was left in place.
  std::string_view content{};  ///< Of a string, a message or a packed list.
  std::size_t size = 0;        ///< Of the content, also if that was left in place.
  std::string_view bytes{};    ///< The whole field, with its tag.

  std::int64_t integer() const { return static_cast<std::int64_t>(value); }

  /// Null for an unknown field.
  const FieldRule* rule_in(MessageKind message) const {
    const FieldRule* rule = rule_for(message, number, encoding == left_in_place ? wire::Delimited : encoding);
    return rule != nullptr && rule->allows(value) ? rule : nullptr;
  }

  void copy_content(const Payloads& payloads, char* out) const {
    if (encoding == left_in_place) return payloads.copy(static_cast<std::size_t>(value), size, out);
    content.copy(out, size);
  }
};

inline std::uint64_t take_varint(const char*& at) {
  if (static_cast<unsigned char>(*at) < 0x80) return static_cast<unsigned char>(*at++);
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at++);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

/// A run of fields, for a range-based `for`.
class Fields {
 public:
  class Iterator {
   public:
    explicit Iterator(std::string_view bytes) : rest_(bytes) { ++*this; }
    const Field& operator*() const { return field_; }
    bool operator==(std::nullptr_t /*end*/) const { return field_.number == 0; }

    Iterator& operator++() {
      field_ = {};
      if (rest_.empty()) return *this;
      const char* at = rest_.data();
      const std::uint64_t key = take_varint(at);
      field_.number = static_cast<int>(key >> 3U);
      field_.encoding = static_cast<wire::Encoding>(key & 7U);
      if (field_.encoding == wire::Delimited) {
        field_.size = static_cast<std::size_t>(take_varint(at));
        field_.content = {at, field_.size};
        at += field_.size;
      } else if (field_.encoding == wire::Varint) {
        field_.value = take_varint(at);
      } else {
        at = take_other_value(at);
      }
      field_.bytes = {rest_.data(), static_cast<std::size_t>(at - rest_.data())};
      rest_.remove_prefix(field_.bytes.size());
      return *this;
    }

   private:
    const char* take_other_value(const char* at) {
      if (field_.encoding == wire::GroupStart) {
        std::string_view after = rest_;
        wire::take_field(after);
        return after.data();
      }
      if (field_.encoding == left_in_place) {
        field_.size = static_cast<std::size_t>(take_varint(at));
        field_.value = take_varint(at);
        return at;
      }
      for (unsigned shift = 0; shift < (field_.encoding == wire::Fixed32 ? 32U : 64U); shift += 8)
        field_.value |= std::uint64_t{static_cast<unsigned char>(*at++)} << shift;
      return at;
    }

    std::string_view rest_;
    Field field_;
  };

  explicit Fields(std::string_view bytes) : bytes_(bytes) {}

  Iterator begin() const { return Iterator(bytes_); }
  static std::nullptr_t end() { return nullptr; }
  /// Returns a field with no number, value or content if the run is empty.
  Field front() const { return *begin(); }

  std::size_t count() const {
    std::size_t total = 0;
    for (Iterator next = begin(); next != end(); ++next) ++total;
    return total;
  }

 private:
  std::string_view bytes_;
};

/// Appends fields in normal form to `out` as protobuf would write them, with the data that was left in place.
ONNXDET_API void append_whole(std::string& out, MessageKind message, std::string_view fields, const Payloads& payloads);

/// The fields of one message, by number. A reader takes those that it understands, and keeps the rest for the writer.
class Message {
 public:
  Message(MessageKind kind, std::string_view bytes) : kind_(kind) {
    std::uint8_t runs = 0;
    const char* known_end = bytes.data();
    for (const Field& field : Fields(bytes)) {
      if (field.rule_in(kind) == nullptr) break;
      if (!has(field.number)) {
        present_ |= 1U << field.number;
        run_of_[static_cast<std::size_t>(field.number)] = runs;
        bounds_[runs++] = known_end;
      }
      known_end += field.bytes.size();
    }
    bounds_[runs] = known_end;
    unknown_ = bytes.substr(static_cast<std::size_t>(known_end - bytes.data()));
  }

  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  bool has(int number) const { return (present_ >> number & 1U) != 0; }
  void drop(int number) { present_ &= ~(1U << number); }

  Fields all(int number) const { return Fields(has(number) ? run(number) : ""); }
  /// A missing field reads as 0, or as an empty string or message.
  Field one(int number) const { return all(number).front(); }

  Fields take_all(int number) {
    const Fields taken = all(number);
    drop(number);
    return taken;
  }
  Field take(int number) { return take_all(number).front(); }

  /// Returns the fields that were not taken, encoded.
  std::string rest(const Payloads& payloads) const {
    std::string kept;
    for (int number = 1; present_ >> number != 0; ++number) {
      if (has(number)) append_whole(kept, kind_, run(number), payloads);
    }
    if (!unknown_.empty()) kept += unknown_;
    return kept;
  }

 private:
  std::string_view run(int number) const {
    const std::size_t index = run_of_[static_cast<std::size_t>(number)];
    return {bounds_[index], static_cast<std::size_t>(bounds_[index + 1] - bounds_[index])};
  }

  MessageKind kind_;
  std::uint32_t present_ = 0;
  // The fields of one number form a run. Only the entries in use are set, since clearing all would slow a small node.
  std::array<std::uint8_t, field_number_end> run_of_;
  std::array<const char*, field_number_end> bounds_;
  std::string_view unknown_;
};

/// Appends the fields of `parts` as protobuf would write the message that it parsed from them in turn.
ONNXDET_API void append_merged(std::string& out, MessageKind message, std::span<const std::string_view> parts,
                               const Payloads& payloads);

inline void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out.push_back(static_cast<char>(value | 0x80U));
  out.push_back(static_cast<char>(value));
}

inline void append_content(std::string& out, const Field& field, const Payloads& payloads) {
  out.resize(out.size() + field.size);
  field.copy_content(payloads, out.data() + out.size() - field.size);
}

/// Appends a string or a message whose content `fill` appends, and returns what that returns. The content has to move
/// unless its length takes as many bytes as `expected_length` does.
template <class Fill>
bool append_delimited(std::string& out, int number, std::size_t expected_length, const Fill& fill) {
  append_varint(out, wire::tag(number, wire::Delimited));
  const std::size_t length_start = out.size();
  append_varint(out, expected_length);
  const std::size_t content_start = out.size();
  if (!fill()) return false;
  if (out.size() - content_start != expected_length) {
    std::string length;
    append_varint(length, out.size() - content_start);
    out.replace(length_start, content_start - length_start, length);
  }
  return true;
}

}  // namespace onnxdet::inline v1::detail::reading

#if ONNXDET_WITH_BODIES
#include "onnxdet/load/message.ipp"
#endif
