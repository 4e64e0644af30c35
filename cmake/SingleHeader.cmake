# Joins the library and xxHash into one header that needs only the standard library:
#
#   cmake -DOUTPUT=onnxdet.hpp [-DXXHASH_DIR=<folder of xxhash.h>] -P cmake/SingleHeader.cmake
#
# All declarations come first, each header after those it includes, and then all bodies. The same follows for proto/,
# behind ONNXDET_WITH_PROTOBUF. Text is only ever handled in quotes, since C++ is full of CMake's list separator.
cmake_policy(VERSION 3.22)

# Appends `header` to the list `ordered`, after every header that it needs.
function(onnxdet_order_header header)
  if(header IN_LIST ordered OR header IN_LIST open_headers)
    return()
  endif()
  list(APPEND open_headers ${header})
  file(STRINGS ${include_dir}/${header} lines REGEX "^#include \"onnxdet/.*\\.hpp\"")
  foreach(line IN LISTS lines)
    if(line MATCHES "^#include \"([^\"]+)\"")
      onnxdet_order_header(${CMAKE_MATCH_1})
    endif()
  endforeach()
  set(ordered ${ordered} ${header} PARENT_SCOPE)
endfunction()

# Sets `result` to the text of the given files, less their includes of each other. Any other file of the library that
# they include (a table) is pasted in place.
function(onnxdet_join_files result)
  set(joined "")
  foreach(file IN LISTS ARGN)
    file(READ ${include_dir}/${file} text)
    string(REPLACE "#pragma once\n" "" text "${text}")
    string(REGEX REPLACE "#include \"onnxdet/[^\"]+\\.[hi]pp\"[^\n]*\n" "" text "${text}")
    string(REPLACE "#if ONNXDET_WITH_BODIES\n#endif\n" "" text "${text}")
    while(text MATCHES "#include \"(onnxdet/[^\"]+)\"")
      set(table ${CMAKE_MATCH_1})
      onnxdet_join_files(table_text ${table})
      string(REPLACE "#include \"${table}\"" "${table_text}" text "${text}")
    endwhile()
    string(APPEND joined "\n// ---- ${file}\n${text}")
  endforeach()
  string(REGEX REPLACE "\n\n\n+" "\n\n" joined "${joined}")
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

# Sets `result` to the declarations and then the bodies among the given files. Headers in `ordered` are there already.
function(onnxdet_join_part result)
  set(earlier ${ordered})
  foreach(file IN LISTS ARGN)
    if(file MATCHES "\\.hpp$")
      onnxdet_order_header(${file})
    endif()
  endforeach()
  set(headers ${ordered})
  list(REMOVE_ITEM headers ${earlier})
  set(bodies ${ARGN})
  list(FILTER bodies INCLUDE REGEX "\\.ipp$")
  onnxdet_join_files(declarations ${headers})
  onnxdet_join_files(definitions ${bodies})
  set(${result} "${declarations}\n#if ONNXDET_WITH_BODIES\n${definitions}\n#endif  // ONNXDET_WITH_BODIES\n" PARENT_SCOPE)
  set(ordered ${ordered} PARENT_SCOPE)
endfunction()

# Replaces the include of xxhash.h in the variable `text_name` by that file, whose head is its licence. It is no longer
# a system header there, so the warnings that users turn on for their own code are turned off around it.
function(onnxdet_embed_xxhash text_name xxhash_dir)
  file(READ ${xxhash_dir}/xxhash.h xxhash)
  set(quiet "")
  foreach(warning conversion sign-conversion old-style-cast cast-align cast-qual unused-function
                  zero-as-null-pointer-constant)
    string(APPEND quiet "#pragma GCC diagnostic ignored \"-W${warning}\"\n")
  endforeach()
  set(embedded "#ifdef __GNUC__\n#pragma GCC diagnostic push\n${quiet}#endif\n${xxhash}\n")
  string(APPEND embedded "#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif")

  string(REGEX MATCHALL "#include <xxhash.h>" includes "${${text_name}}")
  list(LENGTH includes count)
  if(NOT count EQUAL 1)
    message(FATAL_ERROR "the library must include <xxhash.h> in one place, not ${count}")
  endif()
  string(REPLACE "#include <xxhash.h>" "${embedded}" text "${${text_name}}")
  set(${text_name} "${text}" PARENT_SCOPE)
endfunction()

function(onnxdet_write_single_header output xxhash_dir)
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  set(include_dir ${root}/include)
  file(GLOB_RECURSE core_files RELATIVE ${include_dir} ${include_dir}/onnxdet/*.[hi]pp)
  # The umbrella headers only include others and guard against <windows.h>, which the template does too.
  list(FILTER core_files INCLUDE REGEX "^onnxdet/[^/]+/")
  set(proto_files ${core_files})
  list(FILTER core_files EXCLUDE REGEX "^onnxdet/proto/")
  list(FILTER proto_files INCLUDE REGEX "^onnxdet/proto/")

  set(ordered "")
  set(open_headers "")
  onnxdet_join_part(core ${core_files})
  onnxdet_join_part(proto ${proto_files})
  onnxdet_embed_xxhash(core ${xxhash_dir})
  file(READ ${root}/LICENSE licence)
  configure_file(${root}/cmake/single_header.hpp.in ${output} @ONLY)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  find_path(XXHASH_DIR xxhash.h PATHS /usr/local /usr /opt/homebrew ENV CONDA_PREFIX PATH_SUFFIXES include)
  if(NOT EXISTS "${XXHASH_DIR}/xxhash.h")
    message(FATAL_ERROR "xxhash.h was not found: install libxxhash-dev, or pass -DXXHASH_DIR=<folder> before -P")
  endif()
  if(NOT OUTPUT)
    set(OUTPUT onnxdet.hpp)
  endif()
  onnxdet_write_single_header(${OUTPUT} ${XXHASH_DIR})
  message(STATUS "Wrote ${OUTPUT}")
endif()
