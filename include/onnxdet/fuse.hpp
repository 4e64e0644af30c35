// The rewrites of `simplify` that change how numbers round.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/fuse/fusions.hpp"
#include "onnxdet/simplify.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
