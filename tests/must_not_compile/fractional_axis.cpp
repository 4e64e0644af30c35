// An integer attribute takes no fraction.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

Value softmax(Value x) {
#ifdef MISTAKE
  return op::Softmax(x, {.axis = 0.5});
#else
  return op::Softmax(x, {.axis = 1});
#endif
}
