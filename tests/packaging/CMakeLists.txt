# The library as its users get it. These tests run the compiler, so each has a COST that starts it early.

set(umbrellas onnxdet/converter.hpp onnxdet/onnxdet.hpp)
set(part_libraries "")
set(part_macros "")
foreach(part IN LISTS ONNXDET_PARTS)
  if(NOT ONNXDET_${part}_LINKS)
    list(APPEND umbrellas onnxdet/${part}.hpp)
    string(APPEND part_macros " -D${ONNXDET_${part}_MACRO}")
  elseif(TARGET ${ONNXDET_${part}_LINKS})
    list(APPEND umbrellas onnxdet/${part}.hpp)
    list(APPEND part_libraries ${ONNXDET_${part}_LINKS})
  endif()
endforeach()

list(JOIN onnxdet_warnings " " warnings)
if(ONNXDET_VERIFY)
  string(APPEND warnings " -DONNXDET_VERIFY") # With the suite's flags, ccache has the objects already.
endif()
list(JOIN ONNXDET_PARTS " " parts)
set(environment "CXX=${CMAKE_CXX_COMPILER}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}" "WARNINGS=${warnings}"
                "PARTS=${parts}" "PART_MACROS=${part_macros}")
foreach(route installed_and_moved cpack_archive fetch_content subdirectory minimal installed_compiled single_header
              host_protos safetensors_component)
  add_test(NAME packaging.${route} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${route})
  set_tests_properties(packaging.${route} PROPERTIES LABELS packaging ENVIRONMENT "${environment}" COST 10)
endforeach()
set_tests_properties(packaging.single_header packaging.host_protos PROPERTIES COST 40)

if(TARGET OnnxDetBuilder::Run)
  list(APPEND environment "onnxruntime_DIR=${onnxruntime_DIR}")
  if(ONNXDET_BUILD_CLI AND ONNXDET_INSTALL)
    list(APPEND environment "COMMAND_BUILD=${PROJECT_BINARY_DIR}")
  endif()
  add_test(NAME packaging.run_component COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh run_component)
  set_tests_properties(packaging.run_component PROPERTIES LABELS packaging ENVIRONMENT "${environment}" COST 20)
endif()

# Adds `target`, which compiles each of the given headers alone and header-only.
function(onnxdet_compile_headers_alone target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL)
  foreach(header IN LISTS ARGN)
    onnxdet_write_file(${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp "#include <${header}>\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
  endforeach()
  target_link_libraries(${target} PRIVATE OnnxDetBuilder::Core ${part_libraries})
endfunction()

# No header defines anything that a second source file would define again. The parts share one file, as each of them
# parses the whole core.
list(TRANSFORM umbrellas REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE includes)
list(REVERSE includes)
list(JOIN includes "" includes)
onnxdet_write_file(${CMAKE_CURRENT_BINARY_DIR}/all_umbrellas.cpp "${includes}")
onnxdet_compile_headers_alone(umbrellas_alone onnxdet/converter.hpp onnxdet/onnxdet.hpp)
target_sources(umbrellas_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/all_umbrellas.cpp)
add_test(NAME packaging.umbrellas_alone
         COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DNM=${CMAKE_NM}
                 "-DOBJECTS=$<TARGET_OBJECTS:umbrellas_alone>" -P ${CMAKE_CURRENT_SOURCE_DIR}/only_inline.cmake)
set_tests_properties(packaging.umbrellas_alone PROPERTIES LABELS packaging COST 40)

# Each umbrella compiles alone, and each header that it names. That takes minutes, so it is a row of `tools/dev matrix`.
set(headers ${umbrellas})
foreach(umbrella IN LISTS umbrellas)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/${umbrella})
  file(STRINGS ${PROJECT_SOURCE_DIR}/include/${umbrella} includes REGEX "^#include \"onnxdet/.+/.+\\.hpp\"")
  list(TRANSFORM includes REPLACE "^#include \"(.+)\".*" "\\1")
  list(APPEND headers ${includes})
endforeach()
list(REMOVE_DUPLICATES headers)
onnxdet_compile_headers_alone(headers_alone ${headers})

# A file that is handed a builder must not compile the rules. Only an optimizer shows it: it follows virtual calls.
set(forbidden RequestHandler InferenceContext)
foreach(class IN LISTS forbidden)
  # This stops compiling if a class is renamed, where the search below would pass in silence.
  string(APPEND mentions "using ${class}Exists = ${class};\n")
endforeach()
onnxdet_write_file(${CMAKE_CURRENT_BINARY_DIR}/forbidden.hpp
                   "#include <onnxdet/onnxdet.hpp>\nnamespace onnxdet::v1::detail {\n${mentions}}\n")
add_test(NAME packaging.converter_compiles_no_rule
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -O2 -I${PROJECT_SOURCE_DIR}/include -idirafter ${ONNXDET_XXHASH_DIR}
                 -include ${CMAKE_CURRENT_BINARY_DIR}/forbidden.hpp
                 -S ${PROJECT_SOURCE_DIR}/benchmarks/compile/converter.cpp -o -)
set_tests_properties(packaging.converter_compiles_no_rule PROPERTIES LABELS packaging COST 20
                     PASS_REGULAR_EXPRESSION "_Z8classify" FAIL_REGULAR_EXPRESSION "${forbidden}")
