// How verbs print what inference found.
#pragma once

#include <map>
#include <onnxdet/onnxdet.hpp>
#include <ostream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "verb.hpp"

namespace onnxdet::cli {

/// Prints a line for each, or with `groups` one for all that differ only in their place. Only an error makes the status
/// `Found`.
inline Status report(const std::vector<Finding>& findings, std::ostream& out, bool groups = true) {
  const auto kind_of = [](const Finding& finding) { return std::tuple(finding.severity, finding.id, finding.message); };
  std::map<std::tuple<Severity, std::string, std::string>, std::size_t> counts;
  for (const Finding& finding : findings) ++counts[kind_of(finding)];
  Status status = Status::Fine;
  for (Finding finding : findings) {
    if (finding.severity == Severity::Error) status = Status::Found;
    const std::size_t count = groups ? std::exchange(counts[kind_of(finding)], 0) : 1;
    if (count > 1 && !finding.where.empty()) finding.where += " and " + std::to_string(count - 1) + " more";
    if (count > 0) out << finding << " [" << finding.id << "]\n";
  }
  return status;
}

}  // namespace onnxdet::cli
