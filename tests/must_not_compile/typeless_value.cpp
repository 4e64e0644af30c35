// A value cannot exist without a type.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

Value variable(GraphBuilder& g) {
#ifdef MISTAKE
  return g.add_intermediate_variable("v", {});
#else
  return g.add_intermediate_variable("v", {DataType::Float, {}});
#endif
}
