// Reads a checkpoint's config.json, with errors that name the field.
#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <onnxdet/onnxdet.hpp>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

namespace example {

using nlohmann::json;

/// Text from a file, quoted and escaped for a message.
inline std::string quote(const std::string& text) { return '"' + onnxdet::escape_text(text) + '"'; }

/// A value for a message. Printing a container would recurse as deep as the file nests.
inline std::string describe(const json& value) {
  return value.is_structured() ? std::string("an ") + value.type_name() : value.dump(-1, ' ', /*ensure_ascii=*/true);
}

inline json read_object(const std::filesystem::path& path) {
  const std::string name = quote(path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + name);
  try {
    json parsed = json::parse(file);
    if (!parsed.is_object()) throw std::runtime_error(name + " must be a JSON object, not " + describe(parsed));
    return parsed;
  } catch (const json::exception& error) {
    throw std::runtime_error(name + " is not JSON in UTF-8: " + quote(error.what()));
  }
}

/// The fields of one object. It notes which were read, so that none is ignored by accident.
class ConfigFields {
 public:
  explicit ConfigFields(const json& object, std::string prefix = "") : object_(object), prefix_(std::move(prefix)) {}

  /// Null if the field is absent or null.
  const json* find(const std::string& name) {
    read_.insert(name);
    const auto field = object_.find(name);
    return field == object_.end() || field->is_null() ? nullptr : &*field;
  }

  double positive(const std::string& name, std::optional<double> fallback = std::nullopt) {
    const json* field = find(name);
    if (fallback && !object_.contains(name)) return *fallback;
    if (field == nullptr) refuse(name, "is missing or null");
    if (!field->is_number() || field->get<double>() <= 0)
      refuse(name, "must be a positive number, not " + describe(*field));
    return field->get<double>();
  }

  std::int64_t size(const std::string& name, std::optional<double> fallback = std::nullopt) {
    // transformers writes null for a size that follows from the others.
    const double value = fallback && find(name) == nullptr ? *fallback : positive(name);
    if (value != std::floor(value) || value > 1e9)
      refuse(name, "must be a whole number up to 1e9, not " + json(value).dump());
    return static_cast<std::int64_t>(value);
  }

  /// A position among `count` things, such as a token's in the vocabulary.
  std::int64_t index(const std::string& name, std::int64_t count) {
    const json* field = find(name);
    if (field == nullptr) refuse(name, "is missing or null");
    const double value = field->is_number() ? field->get<double>() : -1;
    if (value != std::floor(value) || value < 0 || value >= static_cast<double>(count))
      refuse(name, "must be a whole number from 0 to " + std::to_string(count - 1) + ", not " + describe(*field));
    return static_cast<std::int64_t>(value);
  }

  bool flag(const std::string& name, bool fallback = false) {
    const json* field = find(name);
    if (field != nullptr && !field->is_boolean()) refuse(name, "must be true or false, not " + describe(*field));
    return field == nullptr ? fallback : field->get<bool>();
  }

  /// For a field of which only one value is supported.
  void expect(const std::string& name, const json& supported) {
    const json* field = find(name);
    if (field != nullptr && *field != supported) {
      refuse(name, "is " + describe(*field) + ", but only " + supported.dump() + " is supported");
    }
  }

  void refuse_unread() const {
    for (const auto& field : object_.items()) {
      if (!read_.contains(field.key())) refuse(field.key(), "is not supported");
    }
  }

  [[noreturn]] void refuse(const std::string& name, const std::string& reason) const {
    throw std::runtime_error("config.json: " + quote(prefix_ + name) + " " + reason);
  }

 private:
  const json& object_;
  std::string prefix_;
  std::set<std::string> read_;
};

}  // namespace example
