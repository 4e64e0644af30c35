// Makes functions callable in a builder, and in the bodies that are built under it.
//
// A name stands for one body, but may be defined any number of times. Such variants are written alike, and may yet type
// their calls differently, since symbols and optional inputs are not written. So that it cannot matter which came
// first, each types its own calls; and where they differ, a call by their common name is refused.
#pragma once

#include <cstdint>

#include "onnxdet/builder/call_inference.hpp"
#include "onnxdet/builder/calls/request.hpp"
#include "onnxdet/builder/record/recorder.hpp"

namespace onnxdet::inline v1::detail {

class FunctionTable {
 public:
  explicit FunctionTable(const Target& target) : inference_(target) {}

  /// That of the outermost builder.
  ONNXDET_API static FunctionTable& of(Recorder& recorder);

  /// Registers `function` and all that it calls. An error if one of their names stands for something else.
  ONNXDET_API void make_callable(Recorder& recorder, const SharedFunction& function);
  ONNXDET_API Values call(Recorder& recorder, const SharedFunction& function, const Request& request);

 private:
  /// A definition that was found to have the body of `first`, as have its callees.
  struct Variant {
    SharedFunction function{};  ///< Keeps its address from being used again.
    SharedFunction first{};
    bool types_alike = false;
  };

  ONNXDET_API SharedDefinition with_rule(const SharedFunction& function);

  CallInference inference_;
  HashMap<std::uintptr_t, Variant> variants_;  ///< By address.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/function_table.ipp"
#endif
