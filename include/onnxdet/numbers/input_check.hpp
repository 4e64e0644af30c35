// Holds data against the inputs that a model declares, and learns the sizes of its symbols on the way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "onnxdet/model/model.hpp"
#include "onnxdet/numbers/datum.hpp"

namespace onnxdet::inline v1::detail {

struct SymbolSize {
  std::int64_t size;
  std::string input;  ///< The first that has the symbol.
};
using SymbolSizes = HashMap<std::string, SymbolSize>;

/// An error that suggests the nearest name if the model has no such input.
ONNXDET_API ValueView input_named(const Model& model, std::string_view name);

/// Whether a run cannot do without it: it has no default, and is not optional.
ONNXDET_API bool is_required(const ValueView& input);

/// An error for data that is no input of the model, that does not fit its type, or that gives one symbol two sizes.
ONNXDET_API SymbolSizes check_given_inputs(const Model& model, const NamedData& inputs);

/// The same, and an error if a required input is missing.
ONNXDET_API void check_inputs(const Model& model, const NamedData& inputs);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/input_check.ipp"
#endif
