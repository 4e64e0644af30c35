// Conversions to and from ONNX's protobuf classes. It links with protobuf and onnx_proto.
#pragma once

// <windows.h> defines these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "onnxdet/load.hpp"
#include "onnxdet/proto/append.hpp"
#include "onnxdet/proto/convert.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
