// Tree ensembles from a plain description, at any version of ai.onnx.ml.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/forest/description.hpp"
#include "onnxdet/forest/predict.hpp"
#include "onnxdet/onnxdet.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
