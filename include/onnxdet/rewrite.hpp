// Rewriting a model by rules of your own.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/onnxdet.hpp"
#include "onnxdet/rewrite/rewrite.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
