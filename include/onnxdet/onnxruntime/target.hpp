// The releases of onnxruntime as targets. They stand for its CPU provider, and say nothing of any other.
//
// Each is made of two tables: the kernels, which are generated from the real releases, and the known bugs.
#pragma once

#include <string_view>
#include <vector>

#include "onnxdet/lower/target.hpp"

namespace onnxdet::inline v1 {

/// `onnxruntime_cpu("1.20")`. A release that was not measured is an error, which names those that were.
ONNXDET_API Target onnxruntime_cpu(std::string_view release);

/// All that were measured, oldest first.
ONNXDET_API std::vector<Target> onnxruntime_cpu_releases();

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/onnxruntime/target.ipp"
#endif
