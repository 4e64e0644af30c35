// Running a model on onnxruntime, and finding the first value that goes wrong. It links with onnxruntime.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/numbers.hpp"
#include "onnxdet/onnxdet.hpp"
#include "onnxdet/run/calibrate.hpp"
#include "onnxdet/run/compare_runs.hpp"
#include "onnxdet/run/layers.hpp"
#include "onnxdet/run/runner.hpp"
#include "onnxdet/run/trace.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
