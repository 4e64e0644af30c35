// How a declared type meets an inferred one.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "onnxdet/core/type.hpp"
#include "onnxdet/infer/finding.hpp"

namespace onnxdet::inline v1::detail {

enum class Agreement : std::uint8_t {
  Agrees,
  Unproven,  ///< A dimension differs in form, though it may be equal on some inputs: `[1]` or `[M]` for `[N]`.
  ShapeConflict,
  TypeConflict,
};

ONNXDET_API Agreement compare_declared(const Type& declared, const Type& inferred);

/// Whether the declaration has a number for a size that is symbolic, and is otherwise possible.
ONNXDET_API bool fixes_varying_size(const Type& declared, const Type& inferred);

/// `inferred`, with what it leaves unknown taken from `declared`. The two must not conflict.
ONNXDET_API Type sharpen(const Type& inferred, const Type& declared);

/// "'score' is declared as float[N], but is float[N,1]", as the error that fits `agreement`.
ONNXDET_API Error declaration_error(Agreement agreement, std::string_view subject, const Type& declared,
                                    const Type& inferred);

/// What inference found out about a value that a file declares.
struct Evidence {
  const Type& inferred;
  bool beyond_checker;  ///< onnx's checker cannot see a false shape here, so that is only a warning.
  /// The tensors that its node puts in it, if it is a sequence; null where untyped. The inferred type cannot show that
  /// one of them is misdeclared, as it leaves open whatever differs between them.
  std::span<const Type* const> members;
};

struct Objection {
  Severity severity;
  Error problem;
  std::string_view id{};  ///< That of its finding, unless the code of the error says enough.
};

/// Nothing if a file's declaration may sharpen the inferred type.
ONNXDET_API std::optional<Objection> judge_declaration(std::string_view value_name, const Type& declared,
                                                       const Evidence& evidence);

/// Whether a constant may stand for a value of `type`: symbols and unknown dimensions take any size.
ONNXDET_API bool fits(const Type& constant, const Type& type);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/declaration.ipp"
#endif
