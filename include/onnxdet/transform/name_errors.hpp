// The errors of a loaded model that have nothing to do with types: names that are missing or defined twice.
#pragma once

#include <vector>

#include "onnxdet/infer/finding.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Whether a `value_info` entry that contradicts a value's first declaration is an error.
enum class SecondDeclarations : bool { Compare, Ignore };

ONNXDET_API std::vector<Finding> find_name_errors(const ModelData& model, SecondDeclarations second);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/name_errors.ipp"
#endif
