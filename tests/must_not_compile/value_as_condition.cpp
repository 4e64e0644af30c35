// A comparison of values is decided when the model runs, not when it is built.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

Value smaller(Value a, Value b) {
#ifdef MISTAKE
  if (a < b) return a;
  return b;
#else
  return op::Where(a < b, a, b);
#endif
}
