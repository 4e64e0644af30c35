// The architecture that a checkpoint's config.json describes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace llama {

/// Rotary embeddings, perhaps stretched to a longer context than the model was first trained on.
struct Rope {
  /// Llama 3 stretches only the slow waves, and blends in between. The bounds are in turns per original context.
  struct Blend {
    double original_context;
    double slow_turns;
    double fast_turns;
  };

  double theta = 10000;
  double stretch = 1;
  std::optional<Blend> blend;
};

struct Config {
  std::int64_t vocabulary = 0;
  std::int64_t hidden = 0;
  std::int64_t intermediate = 0;
  std::int64_t layers = 0;
  std::int64_t heads = 0;
  std::int64_t key_value_heads = 0;
  std::int64_t head_size = 0;
  double norm_epsilon = 0;
  bool attention_bias = false;
  bool mlp_bias = false;
  bool tied_head = false;
  Rope rope;
};

/// A field that is unknown, or that asks for something the decoder does not compute, is an error.
Config read_config(const std::filesystem::path& path);

}  // namespace llama
