// Empty braces cannot step over the member that guards an options struct.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

Value clip(Value x) {
#ifdef MISTAKE
  return op::Clip(x, {{}, 6, 0});
#else
  return op::Clip(x, {});
#endif
}
