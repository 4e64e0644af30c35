// The two ways to build the library, and the attributes that only some compilers know.
//
// Header-only is the default: every header brings its bodies (the .ipp beside it) as inline functions.
// With ONNXDET_COMPILED the headers only declare, and the one source file that also defines ONNXDET_IMPLEMENTATION
// holds the bodies.
#pragma once

#define ONNXDET_VERSION_MAJOR 0
#define ONNXDET_VERSION_MINOR 3
#define ONNXDET_VERSION_PATCH 0

#if defined(ONNXDET_IMPLEMENTATION)
#define ONNXDET_API
#define ONNXDET_WITH_BODIES 1
#elif defined(ONNXDET_COMPILED)
#define ONNXDET_API
#define ONNXDET_WITH_BODIES 0
#else
#define ONNXDET_API inline
#define ONNXDET_WITH_BODIES 1
#endif

// A compiler warns of an attribute that it does not know. These affect only speed and size.
#if __has_cpp_attribute(gnu::noinline) && __has_cpp_attribute(gnu::cold)
#define ONNXDET_NOINLINE [[gnu::noinline]]
#define ONNXDET_COLD [[gnu::cold]]
#else
#define ONNXDET_NOINLINE
#define ONNXDET_COLD
#endif

#if __has_cpp_attribute(no_unique_address)
#define ONNXDET_NO_UNIQUE_ADDRESS [[no_unique_address]]
#else
#define ONNXDET_NO_UNIQUE_ADDRESS
#endif
