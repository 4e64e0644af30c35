// What the readers of config.json and of safetensors headers share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <onnxdet/onnxdet.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace llama {

using nlohmann::json;

/// Text from a file, quoted and escaped for a message.
inline std::string quote(const std::string& text) { return '"' + onnxdet::escape_text(text) + '"'; }

/// A value for a message. Printing a container would recurse as deep as the file nests.
inline std::string describe(const json& value) {
  return value.is_structured() ? std::string("an ") + value.type_name() : value.dump(-1, ' ', /*ensure_ascii=*/true);
}

inline json parse_object(std::string_view text, const std::string& what) {
  try {
    json parsed = json::parse(text);
    if (!parsed.is_object()) throw std::runtime_error(what + " must be a JSON object, not " + describe(parsed));
    return parsed;
  } catch (const json::exception& error) {
    throw std::runtime_error(what + " is not JSON in UTF-8: " + quote(error.what()));
  }
}

inline json read_object(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + quote(path.string()));
  return parse_object(std::string(std::istreambuf_iterator<char>(file), {}), quote(path.string()));
}

}  // namespace llama
