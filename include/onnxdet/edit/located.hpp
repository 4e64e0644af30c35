// Errors that give the line of the user's edit.
#pragma once

#include "onnxdet/base/error.hpp"

namespace onnxdet::inline v1::detail {

/// A location without a line is just its text, such as the option of a command that asked for the edit.
[[noreturn]] inline void fail_at(SourceLocation location, ErrorCode code, Pieces message) {
  fail(code, {location.line == 0 ? location.file : text({location}), ": ", text(message)});
}

/// Runs `action`, and puts `location` before an error from it.
template <class Action>
auto at(SourceLocation location, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    fail_at(location, error.code(), {error.what()});
  }
}

}  // namespace onnxdet::inline v1::detail
