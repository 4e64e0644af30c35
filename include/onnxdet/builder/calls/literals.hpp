// Gives literals their element type.
//
// A literal takes the type of a value or tensor that shares its type variable. With no such partner it gets a default
// that depends on the kind of number alone, never on the platform's `int` or `long`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "onnxdet/builder/calls/operand.hpp"
#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1::detail {

/// Gathers the operands that must have one element type, and decides on it.
class ElementTypeChoice {
 public:
  /// The operand's values must have been found readable.
  ONNXDET_API void consider(const Argument& operand);
  /// The element type of the first value or tensor.
  std::optional<DataType> partner() const { return partner_; }
  /// The partner's type, else `preferred`, else the first default that is `allowed`.
  ONNXDET_API DataType decide(const TypeSet& allowed, std::optional<DataType> preferred) const;

 private:
  std::optional<DataType> partner_;
  std::uint32_t number_types_ = 0;  ///< A bit for each C++ type that was seen.
  bool has_text_ = false;
};

/// Whether the argument is a number, a text, or a list of nothing else. `dtype` decides whether a listed text is a
/// string or a symbol.
ONNXDET_API bool is_literal(const Argument& argument, DataType dtype);

/// A literal as a scalar or vector of `dtype`. It is an error to truncate, overflow or flush to zero.
ONNXDET_API Tensor literal_tensor(const Argument& literal, DataType dtype);
/// For messages, `first` is the position of the first item in the list that the user wrote.
ONNXDET_API Tensor literal_vector(std::span<const Argument> items, DataType dtype, std::size_t first = 0);

/// A setting that is not absent, as the attribute that `spec` describes.
ONNXDET_API Attribute attribute_of(const Argument& setting, const AttributeSpecView& spec);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/calls/literals.ipp"
#endif
