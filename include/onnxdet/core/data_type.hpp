// The element types of tensors.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "onnxdet/base/text.hpp"

namespace onnxdet::inline v1 {

/// The element type of a tensor. The numbers are those of ONNX's `TensorProto.DataType`.
enum class DataType : std::uint8_t {
  Float = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  String = 8,
  Bool = 9,
  Float16 = 10,
  Double = 11,
  UInt32 = 12,
  UInt64 = 13,
  Complex64 = 14,
  Complex128 = 15,
  BFloat16 = 16,
  Float8E4M3FN = 17,
  Float8E4M3FNUZ = 18,
  Float8E5M2 = 19,
  Float8E5M2FNUZ = 20,
  UInt4 = 21,
  Int4 = 22,
  Float4E2M1 = 23,
  Float8E8M0 = 24,
  UInt2 = 25,
  Int2 = 26,
};

namespace detail {

enum class Family : std::uint8_t { Floating, Signed, Unsigned, Other };

struct DataTypeFacts {
  const char* name;
  int bits;
  Family family;
  int ir_version;  ///< The first that has the type.
};

inline constexpr int data_type_count = 26;
inline constexpr DataTypeFacts data_type_facts[data_type_count] = {
    {"float", 32, Family::Floating, 3},
    {"uint8", 8, Family::Unsigned, 3},
    {"int8", 8, Family::Signed, 3},
    {"uint16", 16, Family::Unsigned, 3},
    {"int16", 16, Family::Signed, 3},
    {"int32", 32, Family::Signed, 3},
    {"int64", 64, Family::Signed, 3},
    {"string", 0, Family::Other, 3},
    {"bool", 8, Family::Other, 3},
    {"float16", 16, Family::Floating, 3},
    {"double", 64, Family::Floating, 3},
    {"uint32", 32, Family::Unsigned, 3},
    {"uint64", 64, Family::Unsigned, 3},
    {"complex64", 64, Family::Other, 3},
    {"complex128", 128, Family::Other, 3},
    {"bfloat16", 16, Family::Floating, 4},
    {"float8e4m3fn", 8, Family::Floating, 9},
    {"float8e4m3fnuz", 8, Family::Floating, 9},
    {"float8e5m2", 8, Family::Floating, 9},
    {"float8e5m2fnuz", 8, Family::Floating, 9},
    {"uint4", 4, Family::Unsigned, 10},
    {"int4", 4, Family::Signed, 10},
    {"float4e2m1", 4, Family::Floating, 11},
    {"float8e8m0", 8, Family::Floating, 12},
    {"uint2", 2, Family::Unsigned, 13},
    {"int2", 2, Family::Signed, 13},
};

/// Whether a later ONNX added the type. Only a loaded model has such types, and their data counts as bytes.
constexpr bool is_newer(DataType dtype) { return static_cast<int>(dtype) > data_type_count; }
inline constexpr DataTypeFacts newer_type_facts{"", 8, Family::Other, 14};

constexpr const DataTypeFacts& facts_of(DataType dtype) {
  return is_newer(dtype) ? newer_type_facts : data_type_facts[static_cast<int>(dtype) - 1];
}

/// By size and sign, because `long` and `long long` swap roles between platforms.
template <class T>
consteval DataType data_type_of() {
  if constexpr (std::same_as<T, bool>) {
    return DataType::Bool;
  } else if constexpr (std::same_as<T, float>) {
    return DataType::Float;
  } else if constexpr (std::same_as<T, double>) {
    return DataType::Double;
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return DataType::String;
  } else {
    static_assert(std::integral<T> && !std::same_as<T, char>, "this C++ type has no ONNX element type");
    constexpr bool is_signed = std::is_signed_v<T>;
    if (sizeof(T) == 1) return is_signed ? DataType::Int8 : DataType::UInt8;
    if (sizeof(T) == 2) return is_signed ? DataType::Int16 : DataType::UInt16;
    if (sizeof(T) == 4) return is_signed ? DataType::Int32 : DataType::UInt32;
    return is_signed ? DataType::Int64 : DataType::UInt64;
  }
}

}  // namespace detail

/// The element type of a C++ type.
template <class T>
inline constexpr DataType data_type_of = detail::data_type_of<std::remove_cvref_t<T>>();

/// The element type with ONNX's number `code`, if there is one.
constexpr std::optional<DataType> data_type_from_code(std::int64_t code) {
  if (code < 1 || code > detail::data_type_count) return std::nullopt;
  return static_cast<DataType>(code);
}

/// The bits that one element takes in a tensor's data; 0 for strings.
constexpr int bit_width(DataType dtype) { return detail::facts_of(dtype).bits; }
/// Whether it is a floating-point type of any width. The complex types are not.
constexpr bool is_floating(DataType dtype) { return detail::facts_of(dtype).family == detail::Family::Floating; }
/// Whether it is a signed or unsigned integer of any width. `Bool` is not.
constexpr bool is_integer(DataType dtype) {
  const detail::Family family = detail::facts_of(dtype).family;
  return family == detail::Family::Signed || family == detail::Family::Unsigned;
}

inline void append_text(std::string& out, DataType dtype) {
  out +=
      detail::is_newer(dtype) ? detail::text({"element_type_", static_cast<int>(dtype)}) : detail::facts_of(dtype).name;
}

}  // namespace onnxdet::inline v1
