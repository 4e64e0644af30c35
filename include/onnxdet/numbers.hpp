// What goes into a run and comes out of one: named tensors, seeded random inputs, and comparing within tolerances.
// It needs no runtime.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/numbers/agreement.hpp"
#include "onnxdet/numbers/datum.hpp"
#include "onnxdet/numbers/random_inputs.hpp"
#include "onnxdet/numbers/value_ranges.hpp"
#include "onnxdet/onnxdet.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
