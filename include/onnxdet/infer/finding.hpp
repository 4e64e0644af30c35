// An error that was found in a loaded model.
#pragma once

#include <cstdint>
#include <string>

#include "onnxdet/base/error.hpp"

namespace onnxdet::inline v1 {

/// How grave a finding is.
enum class Severity : std::uint8_t {
  Warning,  ///< Doubtful or unchecked, but a runtime takes it.
  Error,
};

namespace detail {

/// "type-mismatch"
inline std::string usual_finding_id(ErrorCode code) {
  std::string id;
  for (const char letter : text({code})) {
    const bool starts_word = letter <= 'Z';
    if (starts_word && !id.empty()) id += '-';
    id += starts_word ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return id;
}

}  // namespace detail

/// An error that was found in a model.
struct Finding {
  Severity severity;
  ErrorCode code;
  std::string where;  ///< "node 'mul_3' (Mul)"; empty for the model as a whole.
  std::string message;
  std::string node{};   ///< The name of the node that it is about, if there is one and it has a name.
  std::string value{};  ///< Likewise of the value, which for a node is its first output.
  /// Its kind, more finely than `code` tells it: "int64-order". An id never changes, so a script can silence it.
  std::string id = detail::usual_finding_id(code);
};

namespace detail {

/// "node 'mul_3' (Mul): ..."
inline std::string located_message(const Finding& finding) {
  return text({finding.where, finding.where.empty() ? "" : ": ", finding.message});
}

/// Throws the finding, after `prefix`.
[[noreturn]] inline void fail_with(const Finding& finding, std::string_view prefix = {}) {
  throw Error(finding.code, text({prefix, located_message(finding)}), finding.node, finding.value);
}

}  // namespace detail

/// "error: node 'mul_3' (Mul): ..."
inline void append_text(std::string& out, const Finding& finding) {
  out += (finding.severity == Severity::Error ? "error: " : "warning: ") + detail::located_message(finding);
}

}  // namespace onnxdet::inline v1
