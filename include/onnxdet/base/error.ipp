#pragma once

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>
#include "onnxdet/base/error.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/share.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API void append_text(std::string& out, ErrorCode code) {
  constexpr const char* names[] = {"InvalidArgument",     "InvalidName",   "DuplicateName",    "InvalidValue",
                                   "UnknownOperator",     "WrongArity",    "InvalidAttribute", "TypeMismatch",
                                   "ShapeMismatch",       "InvalidTensor", "LossyLiteral",     "UnsupportedOpset",
                                   "InvalidFunction",     "LimitExceeded", "InvalidModel",     "Io",
                                   "UnsupportedByTarget", "RunFailed"};
  const std::size_t index = static_cast<std::size_t>(code) - 1;
  out += index < std::size(names) ? names[index] : "Unknown";
}

ONNXDET_API Error::Error(ErrorCode code, const std::string& message, std::string node, std::string value)
    : std::runtime_error(message),
      code_(code),
      place_(detail::share<const Place>(Place{std::move(node), std::move(value)})) {}

ONNXDET_API SourceLocation SourceLocation::of(std::string_view file, int line) {
  struct Files {
    std::mutex mutex;
    detail::HashMap<std::string, const std::string*> kept;
  };
  static Files& files = *new Files;  // Never destroyed, so that a static object may use a location to the end.
  const std::lock_guard<std::mutex> lock(files.mutex);
  return {files.kept.find_or_add(file, [&] { return new std::string(file); })->c_str(), line};
}

ONNXDET_API void detail::abort_for_bug(const char* what) {
  static_cast<void>(std::fprintf(stderr, "onnxdet: internal error: %s\n", what));
  std::abort();
}

ONNXDET_API void append_text(std::string& out, SourceLocation location) {
  // A stray `{}` after a call's last argument is an empty location.
  out += detail::text({location.file != nullptr ? location.file : "?", ":", location.line});
}

ONNXDET_API void detail::fail(ErrorCode code, Pieces message) { throw Error(code, text(message)); }

ONNXDET_API void detail::require_utf8(std::string_view text, const char* what, ErrorCode code) {
  if (!is_utf8(text)) fail(code, {what, " must be UTF-8, but ", quote(text), " is not"});
}

ONNXDET_API void detail::refuse_moved_from(const char* what) {
  fail(ErrorCode::InvalidArgument, {"this ", what, " was moved from, and holds nothing until it is assigned to"});
}

}  // namespace onnxdet::inline v1
