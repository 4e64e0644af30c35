# The library as its users get it.
foreach(route installed_and_moved cpack_archive fetch_content subdirectory single_header host_protos)
  add_test(NAME packaging.${route} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${route})
  set_tests_properties(packaging.${route} PROPERTIES LABELS packaging ENVIRONMENT
                       "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endforeach()

# Each header that an umbrella names must compile alone, with its bodies.
set(sources "")
foreach(umbrella converter onnxdet proto)
  set(path ${PROJECT_SOURCE_DIR}/include/onnxdet/${umbrella}.hpp)
  if(NOT EXISTS ${path})
    continue()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(STRINGS ${path} includes REGEX "^#include \"onnxdet/.+/.+\\.hpp\"")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE "^#include \"(.+)\".*" "${CMAKE_CURRENT_BINARY_DIR}/\\1.cpp" source "${include}")
    onnxdet_write_file(${source} "${include}\n")
    list(APPEND sources ${source})
  endforeach()
endforeach()
if(sources)
  list(REMOVE_DUPLICATES sources)
  add_library(headers_alone OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(headers_alone PRIVATE OnnxDetBuilder::OnnxDetBuilder)
  add_test(NAME packaging.headers_alone COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target headers_alone)
  set_tests_properties(packaging.headers_alone PROPERTIES LABELS packaging RUN_SERIAL TRUE)
endif()

# A file that is handed a builder must not compile the rules. Only an optimizer shows it: it follows virtual calls.
add_test(NAME packaging.converter_compiles_no_rule
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -O2 -I${PROJECT_SOURCE_DIR}/include -idirafter ${ONNXDET_XXHASH_DIR}
                 -include onnxdet/onnxdet.hpp -S ${PROJECT_SOURCE_DIR}/benchmarks/compile/converter.cpp -o -)
set_tests_properties(packaging.converter_compiles_no_rule PROPERTIES LABELS packaging PASS_REGULAR_EXPRESSION classify
                     FAIL_REGULAR_EXPRESSION "OperatorCaller;InferenceContext")
