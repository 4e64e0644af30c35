cmake_minimum_required(VERSION 3.22...3.31)

file(STRINGS include/onnxdet/base/config.hpp version_macros REGEX "^#define ONNXDET_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_macros}")
list(JOIN version_parts . version)
project(
  OnnxDetBuilder
  VERSION ${version}
  DESCRIPTION "A header-only C++20 library that builds ONNX models with the same bytes every time"
  LANGUAGES CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)
include(cmake/OnnxDetBuilderCompiled.cmake)
include(cmake/OnnxDetBuilderDependencies.cmake)

option(ONNXDET_INSTALL "Generate the install and CPack rules" ${PROJECT_IS_TOP_LEVEL})
option(ONNXDET_VERIFY "Check the invariants of every model that is made, and the index into every table" OFF)
if(ONNXDET_VERIFY)
  add_compile_definitions(ONNXDET_VERIFY)
endif()
cmake_dependent_option(ONNXDET_INSTALL_COMPILED "Build and install the compiled libraries too" OFF ONNXDET_INSTALL OFF)
# Every user of the package gets these binaries, so they must not be unoptimized by oversight.
if(ONNXDET_INSTALL_COMPILED AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
endif()
# All of these are off in a subproject, whatever the host's BUILD_TESTING says.
cmake_dependent_option(ONNXDET_BUILD_TESTS "Build the tests" ON "PROJECT_IS_TOP_LEVEL;BUILD_TESTING" OFF)
cmake_dependent_option(ONNXDET_BUILD_EXAMPLES "Build the examples" "${BUILD_TESTING}" "PROJECT_IS_TOP_LEVEL" OFF)
cmake_dependent_option(ONNXDET_BUILD_BENCHMARKS "Build the benchmarks" "${BUILD_TESTING}" "PROJECT_IS_TOP_LEVEL" OFF)
cmake_dependent_option(ONNXDET_BUILD_CLI "Build the onnxdet command" "${BUILD_TESTING}" "PROJECT_IS_TOP_LEVEL" OFF)
cmake_dependent_option(ONNXDET_BUILD_PYTHON "Build the Python package; pip turns it on" OFF "PROJECT_IS_TOP_LEVEL" OFF)

add_library(onnxdet_core INTERFACE)
add_library(OnnxDetBuilder::Core ALIAS onnxdet_core)
set_target_properties(onnxdet_core PROPERTIES EXPORT_NAME Core)
target_compile_features(onnxdet_core INTERFACE cxx_std_20)
# Unoptimized and header-only, a file has more functions than a plain Windows object has sections for.
target_compile_options(onnxdet_core INTERFACE $<$<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wa,-mbig-obj>
                                              $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj>)
target_include_directories(onnxdet_core INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

onnxdet_find_xxhash(xxhash_problem)
if(xxhash_problem)
  message(FATAL_ERROR "${xxhash_problem}")
endif()
target_link_libraries(onnxdet_core INTERFACE OnnxDetBuilder::xxHash)

onnxdet_find_onnx_proto(onnx_proto_targets onnx_problem)
if(onnx_proto_targets)
  add_library(onnxdet_with_protobuf INTERFACE)
  add_library(OnnxDetBuilder::OnnxDetBuilder ALIAS onnxdet_with_protobuf)
  target_link_libraries(onnxdet_with_protobuf INTERFACE OnnxDetBuilder::Core ${onnx_proto_targets})
else()
  message(STATUS "OnnxDetBuilder: only OnnxDetBuilder::Core is available. ${onnx_problem}")
endif()

onnxdet_add_run_target(onnxruntime_problem GLOBAL)
if(onnxruntime_problem AND PROJECT_IS_TOP_LEVEL)
  message(STATUS "OnnxDetBuilder: OnnxDetBuilder::Run is not available. ${onnxruntime_problem}")
endif()

onnxdet_add_safetensors_target(json_problem GLOBAL)
if(json_problem AND PROJECT_IS_TOP_LEVEL)
  message(STATUS "OnnxDetBuilder: OnnxDetBuilder::Safetensors is not available. ${json_problem}")
endif()

include(cmake/SingleHeader.cmake)

if(ONNXDET_BUILD_TESTS OR ONNXDET_BUILD_EXAMPLES OR ONNXDET_BUILD_BENCHMARKS OR ONNXDET_BUILD_CLI OR ONNXDET_BUILD_PYTHON)
  if(NOT onnx_proto_targets AND (ONNXDET_BUILD_TESTS OR ONNXDET_BUILD_BENCHMARKS))
    message(FATAL_ERROR "${onnx_problem} To install the headers alone, pass -DBUILD_TESTING=OFF.")
  endif()
  enable_testing()
  include(cmake/Development.cmake)
  include(cmake/Programs.cmake)
else()
  onnxdet_add_compiled_targets(${PROJECT_SOURCE_DIR}/include GLOBAL)
endif()
if(ONNXDET_BUILD_TESTS)
  add_subdirectory(tests)
endif()

if(ONNXDET_INSTALL)
  include(cmake/Install.cmake)
endif()
