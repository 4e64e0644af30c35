// Whatever loads can be printed and drawn, and none of its text can steer a terminal.
#include <string>

#include "fuzzing.hpp"
#include "onnxdet/compare/draw.hpp"
#include "onnxdet/print/print.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (const auto model = fuzzing::model_in(data, size)) {
    const std::string shown = to_text(*model) + fuzzing::unless_refused([&] { return to_dot(*model); }).value_or("");
    fuzzing::require(shown.find('\x1B') == std::string::npos, "control characters are escaped");
    fuzzing::unless_refused([&] { return to_text(*model, {.full_tensors = true}); });
  }
  return 0;
}
