// Nested braces are no matrix, and must not pass for a vector.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

Value shift(Value x) {
#ifdef MISTAKE
  return op::Add(x, {{1}, {2}});
#else
  return op::Add(x, {1, 2});
#endif
}
