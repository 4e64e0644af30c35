// ONNX's generated classes, as `detail::pb`.
//
// A process can hold only one copy of them, so a host that has its own names it in ONNXDET_PROTO_HEADER and
// ONNXDET_PROTO_NAMESPACE.
#pragma once

#ifdef ONNXDET_PROTO_HEADER
#include ONNXDET_PROTO_HEADER
#else
// ONNX's CMake target defines these; a plain `-lonnx_proto` does not.
#ifndef ONNX_NAMESPACE
#define ONNX_NAMESPACE onnx
#ifndef ONNX_ML
#define ONNX_ML 1
#endif
#endif
#include <onnx/onnx_pb.h>
#endif

namespace onnxdet::inline v1::detail {

#if defined(ONNXDET_PROTO_NAMESPACE)
namespace pb = ::ONNXDET_PROTO_NAMESPACE;
#elif defined(ONNX_NAMESPACE)
namespace pb = ::ONNX_NAMESPACE;
#else
namespace pb = ::onnx;
#endif

}  // namespace onnxdet::inline v1::detail
