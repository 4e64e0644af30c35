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

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    continue()
  endif()
  if(ONNXDET_UNITY_BUILD)
    onnxdet_unite_tests(sources ${folder})
  endif()
  add_executable(test_${folder} ${sources})
  target_include_directories(test_${folder} PRIVATE ${folder})
  target_link_libraries(test_${folder} PRIVATE onnxdet_catch)
  if(folder STREQUAL "proto")
    target_link_libraries(test_${folder} PRIVATE onnxdet_compiled_proto)
  else()
    target_link_libraries(test_${folder} PRIVATE onnxdet_compiled)
  endif()
  add_test(NAME ${folder} COMMAND test_${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES LABELS unit)
endforeach()

onnxdet_add_program_for_each_file(oracle_programs oracle/programs oracle_ onnxdet_compiled_proto onnxdet_plumbing
                                  onnxdet_test_headers)

set(ONNXDET_ORACLE_PYTHON "" CACHE FILEPATH "A Python with the packages of tools/environment.yml")
if(ONNXDET_ORACLE_PYTHON)
  file(GLOB scripts CONFIGURE_DEPENDS oracle/test_*.py)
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
  target_link_libraries(fuzz_${stem} PRIVATE onnxdet_compiled_proto onnxdet_plumbing onnxdet_test_headers)
  add_dependencies(fuzzers fuzz_${stem})
endforeach()

foreach(program golden golden_proto)
  file(GLOB source CONFIGURE_DEPENDS golden/${program}.cpp)
  if(source)
    add_executable(${program} ${source})
    string(REPLACE golden onnxdet_compiled archive ${program})
    target_link_libraries(${program} PRIVATE ${archive} onnxdet_test_headers)
    add_test(NAME ${program} COMMAND ${program})
    set_tests_properties(${program} PROPERTIES LABELS unit)
  endif()
endforeach()

add_test(NAME layering COMMAND ${CMAKE_COMMAND} "-DROOMS=${ONNXDET_ROOMS}" -DINCLUDE=${PROJECT_SOURCE_DIR}/include
                               -P ${CMAKE_CURRENT_SOURCE_DIR}/layering/check.cmake)
set_tests_properties(layering PROPERTIES LABELS source)

onnxdet_add_extras(${CMAKE_CURRENT_SOURCE_DIR})
