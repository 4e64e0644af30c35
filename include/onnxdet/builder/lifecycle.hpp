// All of `GraphBuilder`: adds the bodies of its constructor and `finish()`.
//
// Those two need the shape rules, the adapters and the writer, which are most of the library. They stand apart so that
// a file that is handed a builder need not parse them.
#pragma once

#include "onnxdet/builder/graph_builder.hpp"
#include "onnxdet/model/model.hpp"

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/lifecycle.ipp"
#endif
