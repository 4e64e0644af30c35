#pragma once

#include <algorithm>
#include <iterator>

#include "onnxdet/infer/coverage.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace coverage {

/// ONNX dropped these without a trace in its schemas, but its checker still lets them pass.
inline bool was_experimental(std::string_view name) {
  constexpr std::string_view names[] = {"ATen",
                                        "Affine",
                                        "ConstantFill",
                                        "Crop",
                                        "DynamicSlice",
                                        "GRUUnit",
                                        "GivenTensorFill",
                                        "ImageScaler",
                                        "ParametricSoftplus",
                                        "Scale",
                                        "ScaledTanh"};
  return std::find(std::begin(names), std::end(names), name) != std::end(names);
}

}  // namespace coverage

ONNXDET_API std::optional<Error> why_not_inferred(std::string_view domain, std::string_view name, int opset) {
  const StandardDomain* standard = find_standard_domain(domain);
  const auto because = [&](Pieces why) {
    return Error(standard != nullptr ? ErrorCode::UnsupportedOpset : ErrorCode::UnknownOperator, text(why));
  };
  if (standard == nullptr)
    return because({"operator ", quote(name), " of domain ", quote(domain), " has no rule, so it is not inferred"});
  if (domain.empty() && opset < oldest_opset)
    return because({"operators below opset ", oldest_opset, " are not inferred, and the model imports opset ", opset});
  if (opset > standard->newest_version)
    return because({describe_opset(domain, opset), " is newer than this library, so its operators are not inferred"});
  if (domain.empty() && coverage::was_experimental(name))
    return because({"operator ", quote(name), " is no longer part of ONNX, so it is not inferred"});
  return std::nullopt;
}

}  // namespace onnxdet::inline v1::detail
