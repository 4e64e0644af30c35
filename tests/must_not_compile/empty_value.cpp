// There is no empty value to fill in later.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

Value copy(Value x) {
#ifdef MISTAKE
  Value result;
  result = x;
  return result;
#else
  return x;
#endif
}
