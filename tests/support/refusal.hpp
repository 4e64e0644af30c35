// What a refused call said.
#pragma once

#include <functional>
#include <string>

#include "onnxdet/base/error.hpp"

namespace testing {

/// "Code: message" of the error that `action` throws, or "accepted".
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const onnxdet::Error& error) {
    return to_string(error.code()) + ": " + error.what();
  }
  return "accepted";
}

}  // namespace testing

/// `expression` must throw an Error of `code` whose text contains `words`.
#define CHECK_REFUSED(expression, code, words)                           \
  CHECK_THAT(::testing::refusal([&] { static_cast<void>(expression); }), \
             Catch::StartsWith(#code ": ") && Catch::Contains(words))
