// What one version of an operator takes and gives.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/core/attribute.hpp"

namespace onnxdet::inline v1 {

/// The types that an input or output may have. Each member has a bit for each element type; the default is any type.
struct TypeSet {
  std::uint32_t tensors = 0;
  std::uint32_t sequences = 0;
  std::uint32_t optional_tensors = 0;
  std::uint32_t optional_sequences = 0;
  std::uint32_t int64_maps = 0;
  std::uint32_t string_maps = 0;
  std::uint32_t int64_map_sequences = 0;
  std::uint32_t string_map_sequences = 0;

  /// Tensors of these element types.
  static constexpr TypeSet of(std::initializer_list<DataType> dtypes) {
    TypeSet set;
    for (const DataType dtype : dtypes) set.tensors |= 1U << static_cast<unsigned>(dtype);
    return set;
  }

  ONNXDET_API bool contains(const Type& type) const;

  friend bool operator==(const TypeSet&, const TypeSet&) = default;
};

/// "float|double or seq(float)"
ONNXDET_API void append_text(std::string& out, const TypeSet& set);

/// How many values an input or output stands for.
enum class Arity : std::uint8_t {
  Required,
  Optional,
  OneOrMore,  ///< Like `ZeroOrMore`, only for the last input or output.
  ZeroOrMore,
};

/// An input or output.
struct Parameter {
  std::string name;
  TypeSet types{};
  /// Values with the same variable have the same type, shapes aside. Empty for none.
  std::string type_variable{};
  Arity arity = Arity::Required;
};

/// Whether a node must have an attribute. If a `Defaulted` one is left out, its `AttributeSpec` has the value.
enum class Presence : std::uint8_t { Optional, Required, Defaulted };

/// An attribute that an operator takes.
struct AttributeSpec {
  std::string name;
  AttributeKind kind;
  Presence presence = Presence::Optional;
  std::int64_t default_int = 0;  ///< For a float, its bits. The defaults of lists are not recorded.
  std::string default_string{};
};

/// One version of an operator, as `list_operators` gives it.
struct OperatorSignature {
  std::string domain;
  std::string name;
  int since = 0;  ///< The version of its domain that introduced it, or 0 if it holds at every version.
  std::vector<Parameter> inputs{};
  std::vector<Parameter> outputs{};
  std::vector<AttributeSpec> attributes{};
};

namespace detail {

inline constexpr int oldest_opset = 7;
using limits::newest_opset;
/// The `since` of a signature that holds at whichever version its domain is imported.
inline constexpr int every_version = 0;

/// Signatures are constant tables, so their parts only borrow text.
struct ParameterView {
  std::string_view name;
  TypeSet types{};
  std::string_view type_variable{};
  Arity arity = Arity::Required;
};

struct AttributeSpecView {
  std::string_view name;
  AttributeKind kind;
  Presence presence = Presence::Optional;
  std::int64_t default_int = 0;
  std::string_view default_string{};
};

struct Signature {
  std::string_view domain;
  std::string_view name;
  int since;  ///< The version of its domain that introduced it.
  bool deprecated;
  std::span<const ParameterView> inputs;
  std::span<const ParameterView> outputs;
  std::span<const AttributeSpecView> attributes;  ///< By name.

  /// Null if there is none of that name.
  ONNXDET_API const AttributeSpecView* attribute(std::string_view attribute_name) const;
};

ONNXDET_API OperatorSignature copy_of(const Signature& signature);

constexpr bool is_variadic(const ParameterView& parameter) { return parameter.arity >= Arity::OneOrMore; }

/// The parameter that describes position `index`, which the arity check has admitted.
constexpr const ParameterView& parameter_at(std::span<const ParameterView> parameters, std::size_t index) {
  return index < parameters.size() ? parameters[index] : parameters.back();
}

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/schema/signature.ipp"
#endif
