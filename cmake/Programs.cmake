# The examples, the benchmarks and the command line. Sources are found by where they lie, so none is listed here.

if(ONNXDET_BUILD_EXAMPLES OR ONNXDET_BUILD_CLI OR ONNXDET_BUILD_TESTS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json 3 REQUIRED)
  add_library(onnxdet_plumbing INTERFACE)
  target_link_libraries(onnxdet_plumbing INTERFACE CLI11::CLI11 nlohmann_json::nlohmann_json)
endif()

if(ONNXDET_BUILD_EXAMPLES)
  file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/examples examples/*)
  foreach(example IN LISTS examples)
    file(GLOB sources CONFIGURE_DEPENDS examples/${example}/*.cpp)
    if(sources)
      add_executable(example_${example} ${sources})
      target_link_libraries(example_${example} PRIVATE OnnxDetBuilder::Compiled onnxdet_plumbing)
    endif()
  endforeach()
  onnxdet_add_extras(examples)
endif()

if(ONNXDET_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
  # The baselines use ONNX's checker, inference and inliner, which live in libonnx beside the protos.
  string(REPLACE onnx_proto onnx libonnx_targets "${onnx_proto_targets}")
  onnxdet_add_program_for_each_file(benchmarks benchmarks benchmark_ OnnxDetBuilder::Compiled benchmark::benchmark
                                    benchmark::benchmark_main ${libonnx_targets})
endif()

file(GLOB sources CONFIGURE_DEPENDS tools/cli/*.cpp)
if(ONNXDET_BUILD_CLI AND sources)
  add_executable(onnxdet_cli ${sources})
  set_target_properties(onnxdet_cli PROPERTIES OUTPUT_NAME onnxdet)
  target_compile_definitions(onnxdet_cli PRIVATE ONNXDET_PROJECT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(onnxdet_cli PRIVATE OnnxDetBuilder::Compiled onnxdet_plumbing)
  if(ONNXDET_INSTALL)
    install(TARGETS onnxdet_cli)
  endif()
endif()
