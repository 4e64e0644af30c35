// What the CPU kernels of onnxruntime's own operators refuse, though their signatures and other devices allow it.
#pragma once

#include <string_view>

#include "onnxdet/lower/bugs/table.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API BugRows kernel_limits_of(std::string_view name);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/onnxruntime/kernel_limits.ipp"
#endif
