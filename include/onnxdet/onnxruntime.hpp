// What is particular to onnxruntime. It is all data, and links with nothing.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/onnxdet.hpp"
#include "onnxdet/onnxruntime/generated/functions.hpp"
#include "onnxdet/onnxruntime/operators.hpp"
#include "onnxdet/onnxruntime/target.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
