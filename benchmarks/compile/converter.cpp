// A converter file: it adds to a builder that another file owns.
#include <onnxdet/converter.hpp>
#include <vector>

using namespace onnxdet;

Value classify(GraphBuilder& g, Value x, const std::vector<float>& weights) {
  const auto scope = g.scope("linear");
  const Value w = g.add_initializer("weight", Tensor::of(weights, {4, 3}));
  return op::Softmax(op::MatMul(x, w) + 0.5, {.axis = 1});
}
