// OnnxDetBuilder: typed, checked ONNX graphs with the same bytes on every machine.
//
// This header needs no protobuf; <onnxdet/load.hpp> adds loading, and <onnxdet/proto.hpp> ONNX's protobuf classes.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/base/limits.hpp"
#include "onnxdet/builder/embed.hpp"
#include "onnxdet/builder/function.hpp"
#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/compare/canonicalize.hpp"
#include "onnxdet/compare/diff.hpp"
#include "onnxdet/compare/draw.hpp"
#include "onnxdet/compare/fingerprint.hpp"
#include "onnxdet/model/model_files.hpp"
#include "onnxdet/model/operator_list.hpp"
#include "onnxdet/names/name_generator.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/print/print.hpp"
#include "onnxdet/print/view_text.hpp"
#include "onnxdet/transform/convert.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/inference.hpp"
#include "onnxdet/transform/inline.hpp"
#include "onnxdet/transform/repair.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
