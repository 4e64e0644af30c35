// The library must compile after <windows.h>, with all its macros, and leave them as they were.

// MinGW's standard library turns min and max off; Microsoft's does not.
#include <version>
#undef NOMINMAX
#include <windows.h>

#include <onnxdet/onnxdet.hpp>

#if !defined(min) || !defined(max)
#error "min and max were not restored"
#endif

int main() {
  onnxdet::GraphBuilder g("after_windows");
  return g.add_input("x", {onnxdet::DataType::Float, {"N"}}).dtype() == onnxdet::DataType::Float ? 0 : 1;
}
