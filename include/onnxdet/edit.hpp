// Changing a finished or loaded model: `Editor` and `extract`.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/edit/batch.hpp"
#include "onnxdet/edit/editor.hpp"
#include "onnxdet/edit/extract.hpp"
#include "onnxdet/edit/join.hpp"
#include "onnxdet/edit/layer_costs.hpp"
#include "onnxdet/edit/strip.hpp"
#include "onnxdet/onnxdet.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
