#pragma once

#include <string>

#include "onnxdet/builder/calls/operand.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API Values::operator Value() const {
  if (size() == 1) return front();
  const std::string place = origin_.line > 0 ? detail::text({origin_, ": "}) : "";
  detail::fail(ErrorCode::WrongArity, {place, "expected one value, but there are ", size(), "; pick one with []"});
}

namespace detail {

ONNXDET_API Argument::Argument(Kind tensor_kind, Tensor tensor)
    : kind(tensor_kind), dtype(tensor.dtype()), data(std::make_shared<Tensor>(std::move(tensor))) {}

ONNXDET_API Argument::Argument(std::string_view text) : kind(Kind::Text), data(std::make_shared<std::string>(text)) {}

ONNXDET_API Argument::Argument(const Dim& dim) : kind(dim.is_static() ? Kind::Number : Kind::Dim) {
  if (dim.is_static()) {
    bits = static_cast<std::uint64_t>(dim.size());
  } else {
    data = std::make_shared<Dim>(dim);
  }
}

ONNXDET_API Argument::Argument(const AxisSize& size) : Argument(size.dim_) {
  sized = size.source_;
  if (kind == Kind::Dim) bits = static_cast<std::uint64_t>(size.axis_);
}

ONNXDET_API Argument::Argument(std::vector<Argument> items)
    : kind(Kind::List), data(std::make_shared<std::vector<Argument>>(std::move(items))) {}

ONNXDET_API Argument::Argument(Attribute attribute)
    : kind(Kind::Attribute), data(std::make_shared<Attribute>(std::move(attribute))) {}

}  // namespace detail
}  // namespace onnxdet::inline v1
