// `op::X`: one typed function for each of ONNX's operators.
//
// Each means the operator's newest version that is not deprecated as of opset 27, for good, and is lowered at the call
// to the builder's opset. Required inputs and then required attributes are positional. All else is in an options
// struct, under ONNX's name in lower case and in byte order.
#pragma once

#include "onnxdet/ops/arithmetic.hpp"
#include "onnxdet/ops/control_flow.hpp"
#include "onnxdet/ops/generated/functions.hpp"
#include "onnxdet/ops/indexing.hpp"
#include "onnxdet/ops/logic.hpp"
#include "onnxdet/ops/padding.hpp"
