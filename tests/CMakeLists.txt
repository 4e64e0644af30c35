# Tests are found by where they lie; docs/development.md has the conventions. They run from the repository's root.

find_package(Catch2 REQUIRED)
include(support/UnitySource.cmake)

# Puts tests/ on the include path, for "support/...".
add_library(onnxdet_test_headers INTERFACE)
target_include_directories(onnxdet_test_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

add_library(onnxdet_catch STATIC support/main.cpp)
target_compile_features(onnxdet_catch PUBLIC cxx_std_20)
target_compile_definitions(onnxdet_catch PUBLIC ONNXDET_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_link_libraries(onnxdet_catch PUBLIC Catch2::Catch2 onnxdet_test_headers)

# Adds `target`, whose precompiled HEADERS other targets can share. They must link at least what it LINKS.
function(onnxdet_add_precompiled_headers target)
  cmake_parse_arguments(arg "" "" "HEADERS;LINKS" ${ARGN})
  if(ONNXDET_PRECOMPILE_HEADERS)
    onnxdet_write_file(${CMAKE_CURRENT_BINARY_DIR}/empty.cpp "")
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${target} PRIVATE ${arg_LINKS})
    target_precompile_headers(${target} PRIVATE ${arg_HEADERS})
    # A precompiled header holds absolute paths, so a compiler cache must not hand it to another checkout.
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
  endif()
endfunction()

# Makes the targets that follow start from the precompiled headers of `owner`.
function(onnxdet_use_precompiled_headers owner)
  if(ONNXDET_PRECOMPILE_HEADERS)
    foreach(target IN LISTS ARGN)
      target_precompile_headers(${target} REUSE_FROM ${owner})
      set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
    endforeach()
  endif()
endfunction()

onnxdet_add_precompiled_headers(onnxdet_unit_headers HEADERS <onnxdet/onnxdet.hpp> <support/catch.hpp>
                                LINKS OnnxDetBuilder::CompiledCore onnxdet_catch)
onnxdet_add_precompiled_headers(onnxdet_program_headers HEADERS <iostream> <onnxdet/proto.hpp>
                                LINKS OnnxDetBuilder::Compiled)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources OR (ONNXDET_${folder}_LINKS AND NOT TARGET "${ONNXDET_${folder}_LINKS}"))
    continue()
  endif()
  if(ONNXDET_UNITY_BUILD)
    onnxdet_unite_tests(sources ${folder})
  endif()
  add_executable(test_${folder} ${sources})
  target_include_directories(test_${folder} PRIVATE ${folder})
  target_link_libraries(test_${folder} PRIVATE onnxdet_catch)
  # The tests of a folder with an outside library link that folder; no other test needs it.
  target_link_libraries(test_${folder} PRIVATE $<TARGET_NAME_IF_EXISTS:onnxdet_compiled_${folder}>
                                               OnnxDetBuilder::CompiledCore)
  onnxdet_use_precompiled_headers(onnxdet_unit_headers test_${folder})
  add_test(NAME ${folder} COMMAND test_${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES LABELS unit)
endforeach()

onnxdet_add_program_for_each_file(oracle_programs oracle/programs oracle_ OnnxDetBuilder::Compiled onnxdet_plumbing
                                  onnxdet_test_headers)
onnxdet_use_precompiled_headers(onnxdet_program_headers ${oracle_programs})

set(ONNXDET_ORACLE_PYTHON "" CACHE FILEPATH "A Python with the packages of tools/environment.yml")
if(ONNXDET_ORACLE_PYTHON)
  file(GLOB scripts CONFIGURE_DEPENDS oracle/test_*.py)
  if(NOT TARGET OnnxDetBuilder::Run)
    list(FILTER scripts EXCLUDE REGEX "/test_run(_comparison)?\\.py$")
  endif()
  foreach(script IN LISTS scripts)
    string(REGEX REPLACE ".*/test_(.*)\\.py" "oracle.\\1" name ${script})
    add_test(NAME ${name} COMMAND ${ONNXDET_ORACLE_PYTHON} -m pytest -q -p no:cacheprovider ${script}
                                  --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS oracle ENVIRONMENT ONNXDET_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()
else()
  message(STATUS "ONNXDET_ORACLE_PYTHON is not set: the tests against onnx and onnxruntime will not run")
endif()

# Without libFuzzer the targets are still compiled, so that they keep up with the library.
option(ONNXDET_BUILD_FUZZERS "Link tests/fuzz with libFuzzer" OFF)
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  if(ONNXDET_BUILD_FUZZERS)
    add_executable(fuzz_${stem} ${source})
    target_link_options(fuzz_${stem} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${stem} OBJECT ${source})
  endif()
  target_link_libraries(fuzz_${stem} PRIVATE OnnxDetBuilder::Compiled onnxdet_plumbing onnxdet_test_headers)
  onnxdet_use_precompiled_headers(onnxdet_program_headers fuzz_${stem})
  add_dependencies(fuzzers fuzz_${stem})
endforeach()

foreach(program golden golden_proto)
  add_executable(${program} golden/${program}.cpp)
  target_link_libraries(${program} PRIVATE onnxdet_test_headers)
  add_test(NAME ${program} COMMAND ${program})
  set_tests_properties(${program} PROPERTIES LABELS unit)
endforeach()
target_link_libraries(golden PRIVATE OnnxDetBuilder::CompiledCore)
target_link_libraries(golden_proto PRIVATE OnnxDetBuilder::Compiled)

add_test(NAME layering COMMAND ${CMAKE_COMMAND} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
                               -P ${CMAKE_CURRENT_SOURCE_DIR}/layering/check.cmake)
set_tests_properties(layering PROPERTIES LABELS source)

onnxdet_add_extras(${CMAKE_CURRENT_SOURCE_DIR})
