// Targets for runtimes that the library does not know, such as a chip with a short list of operators.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/onnxdet.hpp"
#include "onnxdet/targeting/description.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
