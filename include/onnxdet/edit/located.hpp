// Errors that give the line of the user's edit.
#pragma once

#include "onnxdet/base/error.hpp"

namespace onnxdet::inline v1::detail {

/// A location without a line is just its text, such as the option of a command that asked for the edit.
inline std::string prefix_for(SourceLocation location) {
  return text({location.line == 0 ? location.file : text({location}), ": "});
}

[[noreturn]] inline void fail_at(SourceLocation location, ErrorCode code, Pieces message) {
  fail(code, {prefix_for(location), text(message)});
}

/// Runs `action`, and puts `location` before an error from it.
template <class Action>
auto at(SourceLocation location, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.code(), prefix_for(location) + error.what(), std::string(error.node()),
                std::string(error.value()));
  }
}

}  // namespace onnxdet::inline v1::detail
