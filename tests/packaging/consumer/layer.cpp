// A second source file that includes the library: a body that is not inline would be defined twice.
#if __has_include(<onnxdet/converter.hpp>)
#include <onnxdet/converter.hpp>
#else  // The single header is one file.
#include <onnxdet/onnxdet.hpp>
#endif

onnxdet::Value add_layer(onnxdet::GraphBuilder& g, onnxdet::Value x) {
  auto scope = g.scope("layer");
  const onnxdet::Value activation = g.add_intermediate_variable("activation", x.type());
  g.add_node("Relu", {x}, {activation});
  return activation;
}
