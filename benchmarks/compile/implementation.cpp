// The one file of a program in the compiled mode that holds the library's bodies.
#define ONNXDET_IMPLEMENTATION
#include <onnxdet/onnxdet.hpp>
