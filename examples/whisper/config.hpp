// The architecture that a checkpoint's config.json describes.
#pragma once

#include <cstdint>
#include <filesystem>

namespace whisper {

/// The sizes of the encoder or of the decoder.
struct Stack {
  std::int64_t layers;
  std::int64_t heads;
  std::int64_t intermediate;
  std::int64_t positions;
};

struct Config {
  std::int64_t mel_bins;
  std::int64_t width;
  std::int64_t vocabulary;
  std::int64_t end_token;
  bool tied_head;
  Stack encoder;
  Stack decoder;
};

/// A field that asks for something the model does not compute is an error.
Config read_config(const std::filesystem::path& path);

}  // namespace whisper
