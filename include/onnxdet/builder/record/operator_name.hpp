// How a caller says which operator a node runs.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace onnxdet::inline v1 {

/// `"MatMul"` for a standard operator of any domain; `{"com.example", "Fuse"}` for a custom one.
struct OperatorName {
  template <std::convertible_to<std::string_view> Text>
  OperatorName(const Text& operator_name) : name(std::string_view(operator_name)) {}
  OperatorName(std::string_view operator_domain, std::string_view operator_name)
      : domain(operator_domain), name(operator_name) {}

  std::string domain;
  std::string name;
  bool is_unchecked = false;
};

/// An operator that a runtime has in the default domain though ONNX does not. Its outputs must be declared.
inline OperatorName unchecked(std::string_view name) {
  OperatorName op(name);
  op.is_unchecked = true;
  return op;
}

namespace detail {

/// An `OperatorName` that only borrows its text, for the path that every call takes.
struct OperatorRef {
  OperatorRef(const char* operator_name) : name(operator_name) {}
  OperatorRef(std::string_view operator_name) : name(operator_name) {}
  OperatorRef(std::string_view operator_domain, std::string_view operator_name)
      : domain(operator_domain), name(operator_name) {}
  OperatorRef(const OperatorName& op) : domain(op.domain), name(op.name), is_unchecked(op.is_unchecked) {}
  OperatorRef(OperatorName&&) = delete;

  std::string_view domain;
  std::string_view name;
  bool is_unchecked = false;
};

}  // namespace detail

}  // namespace onnxdet::inline v1
