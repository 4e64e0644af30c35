// TopK has two required results, so neither stands for both.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

Value best(Value x) {
#ifdef MISTAKE
  return op::TopK(x, 3);
#else
  return op::TopK(x, 3).values;
#endif
}
