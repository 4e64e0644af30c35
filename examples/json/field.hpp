// A JSON value that knows where it stands in its file, so that a complaint about it can say so.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace example {

class Field {
 public:
  explicit Field(const nlohmann::json& value, std::string place = "") : value_(&value), place_(std::move(place)) {}

  // Throws unless `holds`. `wanted` completes the sentence "... must be".
  void require(bool holds, const std::string& wanted) const {
    if (holds) return;
    throw std::runtime_error((place_.empty() ? "the dump" : place_) + " must be " + wanted + ", but is " + shown());
  }

  // A misspelt optional key would otherwise change the model without a word.
  void allow_only(std::initializer_list<std::string_view> keys) const {
    require(value_->is_object(), "an object");
    for (const auto& member : value_->items()) {
      if (std::ranges::find(keys, member.key()) != keys.end()) continue;
      throw std::runtime_error("unknown key " + in_ascii(place_of(member.key())));
    }
  }

  bool has(const std::string& key) const { return value_->contains(key) && !value_->at(key).is_null(); }

  Field operator[](const std::string& key) const {
    if (!has(key)) throw std::runtime_error(place_of(key) + " is missing");
    return Field(value_->at(key), place_of(key));
  }

  std::vector<Field> list() const {
    require(value_->is_array(), "a list");
    std::vector<Field> items;
    for (const auto& item : *value_) items.emplace_back(item, place_ + "[" + std::to_string(items.size()) + "]");
    return items;
  }

  std::vector<Field> list(std::size_t size) const {
    require(value_->is_array() && value_->size() == size, "a list of " + std::to_string(size));
    return list();
  }

  bool is_text() const { return value_->is_string(); }

  std::string text() const {
    require(is_text(), "a string");
    return value_->get<std::string>();
  }

  bool flag() const {
    require(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }

  double number() const {
    require(value_->is_number(), "a number");
    return value_->get<double>() + 0.0;  // -0.0 becomes 0, as many a JSON tool writes it
  }

  std::vector<double> numbers(std::size_t size) const {
    std::vector<double> result;
    for (const Field& item : list(size)) result.push_back(item.number());
    return result;
  }

  // JSON has one kind of number, so 3.0 is as whole as 3.
  std::int64_t integer() const {
    const bool whole = value_->is_number_float() ? std::trunc(number()) == number() && std::abs(number()) <= 0x1p53
                                                 : value_->is_number_integer();
    require(whole, "a whole number");
    require(!value_->is_number_unsigned() || std::in_range<std::int64_t>(value_->get<std::uint64_t>()), "below 2^63");
    return value_->get<std::int64_t>();
  }

  std::int64_t integer(std::int64_t lowest, std::int64_t highest) const {
    const std::int64_t result = integer();
    require(lowest <= result && result <= highest, "from " + std::to_string(lowest) + " to " + std::to_string(highest));
    return result;
  }

 private:
  // Text from a file could otherwise steer the terminal.
  static std::string in_ascii(const nlohmann::json& value) { return value.dump(-1, ' ', /*ensure_ascii=*/true); }

  std::string place_of(const std::string& key) const { return place_.empty() ? key : place_ + "." + key; }

  std::string shown() const {
    if (value_->is_array()) return "a list of " + std::to_string(value_->size());
    return value_->is_object() ? "an object" : in_ascii(*value_);
  }

  const nlohmann::json* value_;
  std::string place_;
};

}  // namespace example
