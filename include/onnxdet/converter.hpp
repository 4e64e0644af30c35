// For a file that is handed a `GraphBuilder&`: the builder's methods and the operators, and quicker to compile.
//
// To construct or finish a builder, define a function or work on a `Model`, include <onnxdet/onnxdet.hpp>.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/base/limits.hpp"
#include "onnxdet/builder/graph_builder.hpp"
#include "onnxdet/ops/operators.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
