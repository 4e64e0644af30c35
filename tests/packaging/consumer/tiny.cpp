// The least that shows a header-only target at work: its headers, C++20, xxHash, and protobuf where that is wanted.
#include <onnxdet/names/name_generator.hpp>
#if WITH_PROTOBUF
#include <onnx/onnx_pb.h>
#endif

#ifdef ONNXDET_COMPILED
#error "a header-only target must not turn on the compiled mode"
#endif

int main() {
  onnxdet::NameGenerator names;
  names.reserve("x");
#if WITH_PROTOBUF
  onnx::NodeProto node;
  node.set_name("x");
  if (node.SerializeAsString().empty()) return 1;
#endif
  return names.create("x") == "x_0" ? 0 : 1;
}
