// How verbs print what inference found.
#pragma once

#include <onnxdet/onnxdet.hpp>
#include <ostream>
#include <vector>

#include "verb.hpp"

namespace onnxdet::cli {

/// Prints a line for each. Only an error makes the status `Found`.
inline Status report(const std::vector<Finding>& findings, std::ostream& out) {
  Status status = Status::Fine;
  for (const Finding& finding : findings) {
    out << finding << '\n';
    if (finding.severity == Severity::Error) status = Status::Found;
  }
  return status;
}

}  // namespace onnxdet::cli
