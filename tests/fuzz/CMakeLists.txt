# The mutator is not under test: its coverage would only mislead the fuzzer.
add_library(onnxdet_model_mutator OBJECT mutator/mutator.cpp)
target_link_libraries(onnxdet_model_mutator PRIVATE OnnxDetBuilder::OnnxDetBuilder)
if(ONNXDET_BUILD_FUZZERS)
  target_compile_options(onnxdet_model_mutator PRIVATE -fno-sanitize=all)
  foreach(name check infer inline diff print edit simplify precision target)
    target_link_libraries(fuzz_${name} PRIVATE onnxdet_model_mutator)
  endforeach()
endif()

target_link_libraries(fuzz_safetensors PRIVATE OnnxDetBuilder::CompiledSafetensors)
