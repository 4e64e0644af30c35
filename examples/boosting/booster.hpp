// A trained model of any of the three libraries: its trees, and what its library does to a row before they see it.
#pragma once

#include <cstdint>
#include <onnxdet/forest.hpp>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>

#include "../json/field.hpp"

namespace boosting {

using example::Field;
using onnxdet::Forest;

// LightGBM takes any number up to this size for 0.
inline constexpr double lightgbm_zero = 1e-35F;

struct Booster {
  Forest forest{};
  std::int64_t features = 0;
  bool is_classifier = false;
  std::optional<onnxdet::Tensor> labels{};  // by default 0, 1, 2 ...

  bool rounds_to_float = false;
  std::set<std::int64_t> categorical{};  // features whose fractions are dropped,
  bool drops_toward_zero = false;        // so that -0.5 is category 0, or else downward
  std::set<std::int64_t> zero_is_missing{};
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
