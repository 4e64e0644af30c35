// Options take designators only: in byte order, these bounds would be the wrong way round.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

Value clip(Value x) {
#ifdef MISTAKE
  return op::Clip(x, {0, 6});
#else
  return op::Clip(x, {.max = 6, .min = 0});
#endif
}
