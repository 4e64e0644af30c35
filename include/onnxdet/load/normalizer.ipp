#pragma once

#include <cstdint>
#include <utility>

#include "onnxdet/load/normalizer.hpp"

namespace onnxdet::inline v1::detail::reading {

/// Each function reads from `at_` to no further than `end`, and returns false if the bytes are not sound.
class Normalizer {
 public:
  Normalizer(ByteSource& source, bool leave_data, std::string& out)
      : source_(source), leave_data_(leave_data), out_(out) {}

  Normalized run(MessageKind message) {
    const bool is_sound = copy_whole_message(message, source_.size());
    return {is_sound, subgraph_depth_};
  }

 private:
  /// Protobuf's limit for messages and groups within the outermost message.
  static constexpr int deepest = 100;

  struct Tag {
    int number = 0;
    wire::Encoding encoding{};
  };

  /// For the outermost message and the items of lists. Any other message may come in pieces, and is merged only with
  /// the whole one around it, because a choice that a later piece overrides has still cleared an earlier piece's.
  bool copy_whole_message(MessageKind message, std::size_t end) {
    const std::size_t start = out_.size();
    const bool outer_needs_merging = std::exchange(needs_merging_, false);
    if (!copy_fields(message, end)) return false;
    if (std::exchange(needs_merging_, outer_needs_merging)) merge_fields(out_, start, message, payloads_in(source_));
    return true;
  }

  bool copy_fields(MessageKind message, std::size_t end) {
    int last_rank = 0;
    bool has_choice = false;
    while (at_ < end) {
      Tag tag;
      if (!take_tag(end, tag)) return false;
      const FieldRule* rule = rule_for(message, tag.number, tag.encoding);
      if (rule != nullptr && rule->content == FieldRule::Enum && !rule->allows(peek_varint(end))) rule = nullptr;
      if (!(rule != nullptr ? copy_known(message, tag, *rule, end) : copy_unknown(tag, end))) return false;

      const int rank = rule != nullptr ? tag.number : field_number_end;
      const bool may_repeat = rule == nullptr || rule->count == FieldRule::List;
      if (rank < last_rank || (rank == last_rank && !may_repeat)) needs_merging_ = true;
      if (rule != nullptr && rule->count == FieldRule::Choice && std::exchange(has_choice, true)) needs_merging_ = true;
      last_rank = rank;
    }
    return true;
  }

  bool copy_known(MessageKind message, Tag tag, const FieldRule& rule, std::size_t end) {
    if (tag.encoding != wire::Delimited) {
      if (rule.count != FieldRule::Packed) return copy_number_field(tag.number, rule, end);
      return append_delimited(out_, tag.number, 1, [&] { return copy_number(rule, end); });
    }
    std::size_t length = 0;
    if (!take_length(end, length)) return false;
    if (rule.encoding() != wire::Delimited) return copy_packed(tag.number, rule, length);
    if (rule.content == FieldRule::Text) return copy_text(tag.number, length);
    if (rule.content == FieldRule::RawData) return copy_data(tag.number, length);

    const int subgraphs = message == MessageKind::Attribute && rule.inner == MessageKind::Graph ? 1 : 0;
    subgraph_depth_ += subgraphs;
    if (++depth_ > deepest) return false;
    const auto copy_content = [&] {
      return rule.count == FieldRule::List ? copy_whole_message(rule.inner, at_ + length)
                                           : copy_fields(rule.inner, at_ + length);
    };
    if (!append_delimited(out_, tag.number, length, copy_content)) return false;
    --depth_;
    subgraph_depth_ -= subgraphs;
    return true;
  }

  bool copy_packed(int number, const FieldRule& rule, std::size_t length) {
    if (length == 0) return true;
    if (rule.count == FieldRule::Packed && rule.encoding() != wire::Varint)
      return length % width_of(rule.encoding()) == 0 && copy_data(number, length);
    const std::size_t end = at_ + length;
    const auto copy_all = [&] {
      while (at_ < end) {
        if (!(rule.count == FieldRule::Packed ? copy_number(rule, end) : copy_number_field(number, rule, end)))
          return false;
      }
      return true;
    };
    return rule.count == FieldRule::Packed ? append_delimited(out_, number, length, copy_all) : copy_all();
  }

  bool copy_unknown(Tag tag, std::size_t end) {
    std::size_t length = 0;
    switch (tag.encoding) {
      case wire::Varint: return copy_number_field(tag.number, {FieldRule::Int64}, end);
      case wire::Fixed32: return copy_number_field(tag.number, {FieldRule::Fixed32}, end);
      case wire::Fixed64: return copy_number_field(tag.number, {FieldRule::Fixed64}, end);
      case wire::Delimited: return take_length(end, length) && copy_text(tag.number, length);
      case wire::GroupStart: return copy_group(tag.number, end);
      default: return false;
    }
  }

  bool copy_group(int number, std::size_t end) {
    if (++depth_ > deepest) return false;
    append_varint(out_, wire::tag(number, wire::GroupStart));
    for (Tag tag; take_tag(end, tag);) {
      if (tag.encoding == wire::GroupEnd) {
        append_varint(out_, wire::tag(number, wire::GroupEnd));
        --depth_;
        return tag.number == number;
      }
      if (!copy_unknown(tag, end)) break;
    }
    return false;
  }

  bool copy_number_field(int number, const FieldRule& rule, std::size_t end) {
    append_varint(out_, wire::tag(number, rule.encoding()));
    return copy_number(rule, end);
  }

  bool copy_number(const FieldRule& rule, std::size_t end) {
    if (rule.encoding() != wire::Varint) {
      const std::size_t width = width_of(rule.encoding());
      return width <= end - at_ && copy_bytes(width);
    }
    std::uint64_t value = 0;
    if (!source_.take_varint(at_, end, value)) return false;
    // A 32-bit field drops the higher bits, and is written with its sign extended.
    const auto narrow = static_cast<std::int64_t>(static_cast<std::int32_t>(value));
    append_varint(out_, rule.content == FieldRule::Int64 ? value : static_cast<std::uint64_t>(narrow));
    return true;
  }

  bool copy_data(int number, std::size_t length) {
    if (!leave_data_ || length <= longest_copied_data) return copy_text(number, length);
    append_left_in_place(out_, number, length, at_);
    at_ += length;
    return true;
  }

  bool copy_text(int number, std::size_t length) {
    append_varint(out_, wire::tag(number, wire::Delimited));
    append_varint(out_, length);
    return copy_bytes(length);
  }

  bool copy_bytes(std::size_t count) {
    for (const std::size_t end = at_ + count; at_ < end;) {
      const std::string_view piece = source_.peek(at_, end - at_);
      out_ += piece;
      at_ += piece.size();
    }
    return true;
  }

  /// Protobuf reads at most five bytes for a tag or a length.
  bool take_short_varint(std::size_t end, std::uint64_t& value) {
    return source_.take_varint(at_, std::min(end, at_ + 5), value);
  }

  bool take_tag(std::size_t end, Tag& tag) {
    std::uint64_t key = 0;
    if (!take_short_varint(end, key)) return false;
    tag = {static_cast<int>(static_cast<std::uint32_t>(key) >> 3U), static_cast<wire::Encoding>(key & 7U)};
    return tag.number != 0;
  }

  bool take_length(std::size_t end, std::size_t& length) {
    std::uint64_t value = 0;
    if (!take_short_varint(end, value) || value > end - at_) return false;
    length = static_cast<std::size_t>(value);
    return true;
  }

  /// A varint that is not sound is refused when it is copied.
  std::uint64_t peek_varint(std::size_t end) {
    std::size_t position = at_;
    std::uint64_t value = 0;
    source_.take_varint(position, end, value);
    return value;
  }

  static std::size_t width_of(wire::Encoding encoding) { return encoding == wire::Fixed32 ? 4 : 8; }

  ByteSource& source_;
  bool leave_data_;
  std::string& out_;
  std::size_t at_ = 0;
  bool needs_merging_ = false;
  int depth_ = 0;
  int subgraph_depth_ = 0;
};

ONNXDET_API Normalized normalize(MessageKind message, ByteSource& source, bool leave_data, std::string& out) {
  return Normalizer(source, leave_data, out).run(message);
}

}  // namespace onnxdet::inline v1::detail::reading
