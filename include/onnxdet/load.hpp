// Loading models, tensors and test data.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/load/load.hpp"
#include "onnxdet/load/test_data.hpp"
#include "onnxdet/onnxdet.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
