// Mutates models field by field. Changing bytes at random nearly always breaks a length prefix, and such an input never
// gets past protobuf's parser.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "onnxdet/proto/classes.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Model = onnxdet::detail::pb::ModelProto;

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  void mutate(Model& model) {
    const Survey all = survey(model);
    Message& message = *pick(all.messages);
    std::vector<const FieldDescriptor*> present;
    message.GetReflection()->ListFields(message, &present);
    const auto* descriptor = message.GetDescriptor();
    const FieldDescriptor* field =
        present.empty() || below(5) == 0 ? descriptor->field(index_below(descriptor->field_count())) : pick(present);
    if (below(8) == 0) return remove(message, field);
    // -1 stands for a singular field, and the size of a list for a new entry.
    const int index = field->is_repeated() ? index_below(message.GetReflection()->FieldSize(message, field) + 1) : -1;
    change(message, field, index, all);
  }

  /// Copies one message of `donor` into a place of `model` that takes its kind.
  void graft(Model& model, Model& donor) {
    const Message& scion = *pick(survey(donor).messages);
    std::vector<std::pair<Message*, const FieldDescriptor*>> places;
    for (Message* message : survey(model).messages) {
      for (int i = 0; i < message->GetDescriptor()->field_count(); ++i) {
        const FieldDescriptor* field = message->GetDescriptor()->field(i);
        if (field->message_type() == scion.GetDescriptor()) places.emplace_back(message, field);
      }
    }
    if (places.empty()) return;
    const auto [owner, field] = pick(places);
    child(*owner, field, field->is_repeated() ? index_below(owner->GetReflection()->FieldSize(*owner, field) + 1) : -1)
        .CopyFrom(scion);
  }

 private:
  struct Survey {
    std::vector<Message*> messages;
    std::vector<std::string> names{""};
  };

  static Survey survey(Model& model) {
    Survey all{{&model}};
    for (std::size_t next = 0; next < all.messages.size(); ++next) {
      Message& message = *all.messages[next];
      const auto& reflection = *message.GetReflection();
      std::vector<const FieldDescriptor*> fields;
      reflection.ListFields(message, &fields);
      for (const FieldDescriptor* field : fields) {
        const int end = field->is_repeated() ? reflection.FieldSize(message, field) : 0;
        for (int i = field->is_repeated() ? 0 : -1; i < end; ++i) {
          if (field->type() == FieldDescriptor::TYPE_MESSAGE) all.messages.push_back(&child(message, field, i));
          if (field->type() == FieldDescriptor::TYPE_STRING) all.names.push_back(text_at(message, field, i));
        }
      }
    }
    return all;
  }

  static Message& child(Message& message, const FieldDescriptor* field, int index) {
    const auto& reflection = *message.GetReflection();
    if (index < 0) return *reflection.MutableMessage(&message, field);
    if (index == reflection.FieldSize(message, field)) return *reflection.AddMessage(&message, field);
    return *reflection.MutableRepeatedMessage(&message, field, index);
  }

  static std::string text_at(const Message& message, const FieldDescriptor* field, int index) {
    const auto& reflection = *message.GetReflection();
    if (index < 0) return reflection.GetString(message, field);
    return index < reflection.FieldSize(message, field) ? reflection.GetRepeatedString(message, field, index) : "";
  }

  void remove(Message& message, const FieldDescriptor* field) {
    const auto& reflection = *message.GetReflection();
    const int size = field->is_repeated() ? reflection.FieldSize(message, field) : 0;
    if (size == 0 || below(4) == 0) return reflection.ClearField(&message, field);
    reflection.SwapElements(&message, field, index_below(size), size - 1);
    reflection.RemoveLast(&message, field);
  }

  void change(Message& message, const FieldDescriptor* field, int index, const Survey& all) {
    using R = google::protobuf::Reflection;
    const R& reflection = *message.GetReflection();
    const auto put = [&](auto set, auto set_entry, auto add, auto value) {
      if (index < 0) return (reflection.*set)(&message, field, value);
      if (index == reflection.FieldSize(message, field)) return (reflection.*add)(&message, field, value);
      (reflection.*set_entry)(&message, field, index, value);
    };
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT32:
        return put(&R::SetInt32, &R::SetRepeatedInt32, &R::AddInt32, index_below(28));
      case FieldDescriptor::CPPTYPE_INT64: return put(&R::SetInt64, &R::SetRepeatedInt64, &R::AddInt64, integer());
      case FieldDescriptor::CPPTYPE_FLOAT:
        return put(&R::SetFloat, &R::SetRepeatedFloat, &R::AddFloat,
                   static_cast<float>(integer()) / static_cast<float>(integer()));
      case FieldDescriptor::CPPTYPE_ENUM:
        return put(&R::SetEnum, &R::SetRepeatedEnum, &R::AddEnum,
                   field->enum_type()->value(index_below(field->enum_type()->value_count())));
      case FieldDescriptor::CPPTYPE_STRING: {
        const bool reuse = field->type() == FieldDescriptor::TYPE_STRING && below(3) > 0;
        const std::string text =
            reuse ? pick(all.names) : changed_bytes(text_at(message, field, index), field->name() == "raw_data");
        if (index < 0) return reflection.SetString(&message, field, text);
        if (index == reflection.FieldSize(message, field)) return reflection.AddString(&message, field, text);
        return reflection.SetRepeatedString(&message, field, index, text);
      }
      case FieldDescriptor::CPPTYPE_MESSAGE: {
        std::vector<Message*> kin;
        std::copy_if(all.messages.begin(), all.messages.end(), std::back_inserter(kin),
                     [&](const Message* other) { return other->GetDescriptor() == field->message_type(); });
        // Through bytes, because the copy may contain its own destination.
        const std::string copy = kin.empty() ? "" : pick(kin)->SerializeAsString();
        if (!child(message, field, index).ParseFromString(copy)) reflection.ClearField(&message, field);
        return;
      }
      default: return;
    }
  }

  /// A tensor's data keeps its length, or the model would only be refused for that.
  std::string changed_bytes(std::string bytes, bool is_data) {
    const std::size_t size = bytes.size();
    if (is_data && size >= 8 && below(2) == 0) {
      const std::int64_t value = integer();
      return bytes.replace(below(size / 8) * 8, 8, reinterpret_cast<const char*>(&value), 8);
    }
    bytes.resize(size + 8);
    const std::size_t changed = LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size());
    bytes.resize(is_data && size > 0 ? size : changed);
    return bytes;
  }

  std::int64_t integer() {
    if (below(4) > 0) return below(4) > 0 ? index_below(9) - 3 : index_below(30);
    const std::int64_t edge = INT64_MAX >> pick(std::vector{0, 0, 1, 2, 23, 31, 32, 33, 43, 56});
    return below(3) == 0 ? -edge - index_below(2) : edge;
  }

  int index_below(int count) { return static_cast<int>(below(static_cast<std::size_t>(count))); }

  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  std::mt19937 random_;
};

/// 0, which libFuzzer takes for "no change", if it does not fit.
std::size_t store(const Model& model, std::uint8_t* data, std::size_t capacity) {
  const std::size_t size = model.ByteSizeLong();
  return size <= capacity && model.SerializeToArray(data, static_cast<int>(size)) ? size : 0;
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
  Mutator mutator(seed);
  Model model;
  if (mutator.below(10) == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, capacity);
  mutator.mutate(model);
  return store(model, data, capacity);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                                 const std::uint8_t* second, std::size_t second_size,
                                                 std::uint8_t* data, std::size_t capacity, unsigned seed) {
  Model model;
  Model donor;
  if (!model.ParseFromArray(first, static_cast<int>(first_size)) ||
      !donor.ParseFromArray(second, static_cast<int>(second_size)))
    return 0;
  Mutator(seed).graft(model, donor);
  return store(model, data, capacity);
}
