// Arguments under ONNX's names, for converters whose tables do not say which are inputs and which attributes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/builder/calls/operand.hpp"
#include "onnxdet/builder/record/operator_name.hpp"

namespace onnxdet::inline v1 {

/// `{"axes", {0, 2}}`, `{"data", x}`, `{"to", DataType::Int64}`, or any `Attribute`. A variadic input takes a list of
/// values, or its name several times. A value may stand for an attribute if it is a constant.
struct NamedArgument {
  NamedArgument(std::string_view argument_name, Operand given) : name(argument_name), argument(std::move(given)) {}
  NamedArgument(std::string_view argument_name, DataType dtype) : NamedArgument(Attribute(argument_name, dtype)) {}
  NamedArgument(const Attribute& attribute) : name(attribute.name()), argument(attribute) {}

  // Not part of the stable interface.

  std::string name;
  detail::Argument argument;
};

namespace detail {

struct SortedArguments {
  std::vector<Operand> inputs;
  std::vector<Attribute> attributes;
};

/// By the signature of the version that a typed call means.
ONNXDET_API SortedArguments sort_arguments(Recorder& recorder, const OperatorRef& op,
                                           std::span<const NamedArgument> arguments);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/calls/named_arguments.ipp"
#endif
