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

onnxdet_add_program_for_each_file(oracle/programs oracle_ onnxdet_compiled_proto onnxdet_plumbing onnxdet_test_headers)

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
