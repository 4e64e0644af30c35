#pragma once

#include "onnxdet/compare/comparison.hpp"
#include "onnxdet/compare/diff.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API std::vector<Difference> diff(const Model& first, const Model& second, const DiffOptions& options) {
  return detail::compare(first.data(), second.data(), options).differences;
}

}  // namespace onnxdet::inline v1
