// A trained model of any of the three libraries: its trees, and what its library does to a row before they see it.
#pragma once

#include <cstdint>
#include <map>
#include <onnxdet/forest.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "../json/field.hpp"

namespace boosting {

using example::Field;
using onnxdet::Forest;

// LightGBM takes any number up to this size for 0.
inline constexpr double lightgbm_zero = 1e-35F;

// What a split does to its feature before it looks. Two splits on one feature can differ in this.
enum class Reading : std::uint8_t {
  Floor,          // a category, as XGBoost has it
  Truncate,       // a category, as LightGBM has it: -0.5 is category 0
  ZeroAsMissing,  // 0 counts as NaN
};

struct Booster {
  Forest forest{};
  std::int64_t features = 0;
  bool is_classifier = false;
  std::optional<onnxdet::Tensor> labels{};  // by default 0, 1, 2 ...
  bool rounds_to_float = false;

  // The trees see the features as they are, followed by these columns. Each has its position among them.
  std::map<std::pair<std::int64_t, Reading>, std::int64_t> derived{};

  // Lets the split test its feature as read in that way.
  void read_as(Reading reading, Forest::Split& split) {
    split.feature = features + derived.try_emplace({split.feature, reading}, std::ssize(derived)).first->second;
  }
};

inline constexpr std::int64_t most_features = 1 << 24;
inline constexpr std::int64_t most_outputs = 1 << 16;

[[noreturn]] inline void unsupported(const std::string& what) {
  throw std::runtime_error(onnxdet::escape_text(what) + " is not supported");
}

// Each throws std::runtime_error, which names what is not supported or the place in the file that is wrong.
Booster read_xgboost(const Field& file);
Booster read_lightgbm(const Field& file);
Booster read_catboost(const Field& file);

// The model takes `X`. A classifier gives `label` and `probabilities`, any other model `prediction`.
onnxdet::Model convert(const Booster& booster, onnxdet::DataType dtype, int ml_version);

}  // namespace boosting
