// The one exception that the library throws.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "onnxdet/base/text.hpp"

namespace onnxdet::inline v1 {

/// The kind of an error. The numbers and names never change; the wording of a message may.
enum class ErrorCode {
  InvalidArgument = 1,       ///< An argument that no other code describes.
  InvalidName = 2,           ///< An empty name, or a second name for one thing.
  DuplicateName = 3,         ///< An exact name that is taken.
  InvalidValue = 4,          ///< A value that cannot be used here: foreign, out of its subgraph, or not yet produced.
  UnknownOperator = 5,       ///< No such operator or domain.
  WrongArity = 6,            ///< Too few or too many inputs or outputs, or a hole among them.
  InvalidAttribute = 7,      ///< An attribute that is unknown, missing, of the wrong kind or out of range.
  TypeMismatch = 8,          ///< The wrong element type or kind of type.
  ShapeMismatch = 9,         ///< The wrong rank, size or axis.
  InvalidTensor = 10,        ///< Data that does not fit its type and shape.
  LossyLiteral = 11,         ///< A number that its type would truncate, overflow or flush to zero.
  UnsupportedOpset = 12,     ///< Something that the opset cannot express, or opsets that disagree.
  InvalidFunction = 13,      ///< A recursive function, or two bodies under one name.
  LimitExceeded = 14,        ///< Input past a documented limit.
  InvalidModel = 15,         ///< A file or graph that is not a well-formed model.
  Io = 16,                   ///< A file that cannot be read or written.
  UnsupportedByTarget = 17,  ///< Valid ONNX that the target would not load, or would get wrong.
  RunFailed = 18,            ///< A model that onnxruntime refuses, or a node that fails while it runs.
};

/// The enumerator's name, such as "TypeMismatch".
ONNXDET_API void append_text(std::string& out, ErrorCode code);

/// Where the user called the library. As a default argument it takes the caller's position.
struct SourceLocation {
  // The builtins rather than std::source_location, which Clang 14 lacks.
  static constexpr SourceLocation current(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  /// For a caller in another language. It keeps a copy of the text, one for each distinct file, until the program ends.
  ONNXDET_API static SourceLocation of(std::string_view file, int line);

  const char* file;
  int line;
};

/// "converter.cpp:42"
ONNXDET_API void append_text(std::string& out, SourceLocation location);

/// The one exception that the library throws. `what()` names the cause and, for a call, the caller's line.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ONNXDET_API Error(ErrorCode code, const std::string& message, std::string node, std::string value);

  ErrorCode code() const noexcept { return code_; }
  /// The name of the node of a finished model that it is about. Empty if there is none, or if that has no name.
  std::string_view node() const noexcept { return place_ ? place_->node : std::string_view(); }
  /// Likewise of the value, which for a node is its first output.
  std::string_view value() const noexcept { return place_ ? place_->value : std::string_view(); }

 private:
  struct Place {
    std::string node;
    std::string value;
  };

  ErrorCode code_;
  std::shared_ptr<const Place> place_;  // Shared, because copying an exception must not throw.
};

namespace detail {

/// `fail(ErrorCode::ShapeMismatch, {"expected ", shape, " for ", quote(name)})`
[[noreturn]] ONNXDET_COLD ONNXDET_API void fail(ErrorCode code, Pieces message);

/// Ends the program, for a bug of the library.
[[noreturn]] ONNXDET_COLD ONNXDET_API void abort_for_bug(const char* what);

/// Protobuf allows only UTF-8 in a name, a doc string or metadata. `what` starts the message, as in "a doc string".
ONNXDET_API void require_utf8(std::string_view text, const char* what, ErrorCode code = ErrorCode::InvalidArgument);

/// `what` is the class, such as "Tensor".
[[noreturn]] ONNXDET_COLD ONNXDET_API void refuse_moved_from(const char* what);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/base/error.ipp"
#endif
