// Makes a model smaller without changing its results.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/onnxdet.hpp"
#include "onnxdet/simplify/simplify.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
