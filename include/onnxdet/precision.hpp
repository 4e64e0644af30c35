// Storing and computing a model in float16 or in integers.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/onnxdet.hpp"
#include "onnxdet/precision/float16.hpp"
#include "onnxdet/precision/quantize.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
