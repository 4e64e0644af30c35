// The faults of a loaded model that have nothing to do with types: names that are missing or defined twice.
#pragma once

#include <vector>

#include "onnxdet/infer/finding.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API std::vector<Finding> check_structure(const ModelData& model);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/analysis/name_faults.ipp"
#endif
