// Reading checkpoints in the safetensors format. It needs nlohmann/json.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/onnxdet.hpp"
#include "onnxdet/safetensors/checkpoint.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
