#define ONNXDET_IMPLEMENTATION
#include <onnxdet/onnxdet.hpp>
#if WITH_PROTOBUF
#include <onnxdet/proto.hpp>
#endif
