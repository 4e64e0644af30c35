#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "onnxdet/infer/symbols.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void SymbolBindings::bind(std::string_view subject, const Type& parameter, const Type& argument) {
  const auto refuse = [&](ErrorCode code, Pieces why) {
    fail(code, {subject, " must be ", parameter, ", but is ", argument, text(why)});
  };
  if (!same_but_for_shape(parameter, argument)) refuse(ErrorCode::TypeMismatch, {});
  const Shape& wanted = innermost(parameter).shape();
  const Shape& given = innermost(argument).shape();
  if (!wanted.is_ranked()) return;
  if (!given.is_ranked() || given.rank() != wanted.rank()) refuse(ErrorCode::ShapeMismatch, {});
  for (std::size_t axis = 0; axis < wanted.rank(); ++axis) {
    if (wanted[axis].is_static() && wanted[axis] != given[axis]) refuse(ErrorCode::ShapeMismatch, {});
    if (!wanted[axis].is_symbol() || given[axis].is_unknown()) continue;
    Dim& size = sizes_.find_or_add(wanted[axis].expression(), [&] { return given[axis]; });
    if (size == given[axis]) continue;
    if (size.is_static() && given[axis].is_static()) {
      refuse(ErrorCode::ShapeMismatch, {", and ", wanted[axis], " is ", size, " elsewhere"});
    }
    size = Dim::unknown();
  }
}

ONNXDET_API Type SymbolBindings::apply(const Type& type) const {
  return substituted(type, [&](std::string_view symbol) {
    const Dim* size = sizes_.find(symbol);
    return size != nullptr ? *size : Dim::unknown();
  });
}

ONNXDET_API Type substituted(const Type& type, const std::function<Dim(std::string_view)>& binding) {
  const Shape& shape = innermost(type).shape();
  if (!shape.is_ranked() || shape.is_static()) return type;
  std::vector<Dim> dims;
  for (const Dim& dim : shape) dims.push_back(dim.substitute(binding));
  return with_innermost_shape(type, std::move(dims));
}

}  // namespace onnxdet::inline v1::detail
