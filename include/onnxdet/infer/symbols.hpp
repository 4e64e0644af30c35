// What the symbols of a function or an embedded model stand for at one use of it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/type.hpp"

namespace onnxdet::inline v1::detail {

class SymbolBindings {
 public:
  /// Learns from an argument what the symbols in its parameter's type are. An error, which names `subject`, unless the
  /// argument is certain to have each size that the parameter fixes.
  ONNXDET_API void bind(std::string_view subject, const Type& parameter, const Type& argument);

  /// `type` in the user's terms. What rests on a symbol that nothing bound is unknown.
  ONNXDET_API Type apply(const Type& type) const;

 private:
  HashMap<std::string, Dim> sizes_;
};

/// `type` with every symbol replaced by `binding(symbol)`.
ONNXDET_API Type substituted(const Type& type, const std::function<Dim(std::string_view)>& binding);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/symbols.ipp"
#endif
