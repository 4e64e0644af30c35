// The library must compile after <windows.h>, with all its macros, and leave them as they were.
#include <windows.h>

// Microsoft's <windows.h> defines these too; MinGW's does not.
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define small char

#include <onnxdet/onnxdet.hpp>

#if !defined(min) || !defined(max)
#error "min and max were not restored"
#endif

int main() {
  onnxdet::GraphBuilder g("after_windows");
  return g.add_input("x", {onnxdet::DataType::Float, {"N"}}).dtype() == onnxdet::DataType::Float ? 0 : 1;
}
