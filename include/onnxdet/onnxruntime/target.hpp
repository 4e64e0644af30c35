// The releases of onnxruntime as targets. They stand for its CPU provider, and say nothing of any other.
//
// Each is made of tables: the kernels and signatures, which are generated from the real releases, the known bugs,
// and the limits of the kernels for its own operators.
#pragma once

#include <string_view>
#include <vector>

#include "onnxdet/lower/target.hpp"

namespace onnxdet::inline v1 {

/// `onnxruntime_cpu("1.20")`. A patch version stands for its minor release. One that was not measured is an error that
/// names the nearest.
ONNXDET_API Target onnxruntime_cpu(std::string_view release);
/// The newest release that was measured, which changes with this library.
ONNXDET_API Target onnxruntime_cpu();

/// A target as a person types it, in any letter case: "onnxruntime-1.20", "ort1.20", "onnxruntime" for the newest, or
/// "onnx" for `plain_onnx()`.
ONNXDET_API Target target_named(std::string_view name);

/// All that were measured, oldest first.
ONNXDET_API std::vector<Target> onnxruntime_cpu_releases();

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/onnxruntime/target.ipp"
#endif
