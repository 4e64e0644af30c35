// The valid nodes that onnxruntime has a kernel for, and yet refuses, fails on or computes wrongly.
//
// One table serves the targets and the defaults. A target judges by the rows of its release. With no target, typed
// calls avoid the bugs that give wrong results in silence, `check` warns of those, and transforms leave no bug of
// the optimizer behind. The rows are in a file for each family. Each has a case in tools/targets/faults.py, which shows
// the bug in the real runtime and that the workaround avoids it.
#pragma once

#include <span>
#include <string_view>

#include "onnxdet/base/config.hpp"

namespace onnxdet::inline v1::detail {

struct KnownBug;
using BugRows = std::span<const KnownBug* const>;

/// The rows for the operators of this name, in any domain and release.
ONNXDET_API BugRows bugs_of(std::string_view name);
/// Only those with wrong results. A program that just builds models compiles no others.
ONNXDET_API BugRows silent_bugs_of(std::string_view name);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/bugs/table.ipp"
#endif
