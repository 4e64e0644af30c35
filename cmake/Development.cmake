# How this repository builds its own programs. They all use the library's compiled mode and link one of two archives,
# `onnxdet_compiled` (every room but proto/) or `onnxdet_compiled_proto` (all rooms), so a body is compiled once.

option(ONNXDET_WARNINGS_AS_ERRORS "Fail on a warning in this repository's code" OFF)
option(ONNXDET_UNITY_BUILD "Compile each room, and each room's tests, as one file: quicker from cold" OFF)
option(ONNXDET_USE_SINGLE_HEADER "Build everything on the single header instead of include/" OFF)

# A room may include only those before it.
set(ONNXDET_ROOMS base files dims core names ir schema infer opset io model analysis transform inspect record calls builder
                  ops proto)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion $<$<BOOL:${ONNXDET_WARNINGS_AS_ERRORS}>:-Werror>)
endif()
find_package(Threads REQUIRED)

# Writes a file of the build tree, keeping its time stamp when the text is the same.
function(onnxdet_write_file path text)
  file(CONFIGURE OUTPUT "${path}" CONTENT "@text@" @ONLY)
endfunction()

# Sets `result` to generated sources for the bodies of the given rooms: one for each .ipp, or for each room.
function(onnxdet_body_sources result)
  set(sources "")
  foreach(room IN LISTS ARGN)
    file(GLOB_RECURSE bodies CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include include/onnxdet/${room}/*.ipp)
    list(TRANSFORM bodies REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
    if(ONNXDET_UNITY_BUILD)
      list(JOIN includes "" includes)
      set(bodies onnxdet/${room})
    endif()
    foreach(body text IN ZIP_LISTS bodies includes)
      onnxdet_write_file(${PROJECT_BINARY_DIR}/bodies/${body}.cpp "${text}")
      list(APPEND sources ${PROJECT_BINARY_DIR}/bodies/${body}.cpp)
    endforeach()
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

function(onnxdet_add_archives_from_rooms)
  set(rooms ${ONNXDET_ROOMS})
  list(REMOVE_ITEM rooms proto)
  onnxdet_body_sources(core_sources ${rooms})
  onnxdet_body_sources(proto_sources proto)
  onnxdet_write_file(${PROJECT_BINARY_DIR}/bodies/empty.cpp "")
  add_library(onnxdet_compiled STATIC ${core_sources} ${PROJECT_BINARY_DIR}/bodies/empty.cpp)
  add_library(onnxdet_compiled_proto STATIC ${proto_sources} ${PROJECT_BINARY_DIR}/bodies/empty.cpp)
  target_compile_definitions(onnxdet_compiled PUBLIC ONNXDET_COMPILED)
  target_link_libraries(onnxdet_compiled PUBLIC OnnxDetBuilder::Core Threads::Threads)
  target_link_libraries(onnxdet_compiled_proto PUBLIC onnxdet_compiled OnnxDetBuilder::OnnxDetBuilder)
endfunction()

# Every header of include/ is replaced by one that forwards to the single header, so no source has to change.
function(onnxdet_add_archives_from_single_header)
  set(root ${PROJECT_BINARY_DIR}/single_header)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include include/*.[hi]pp)
  foreach(header IN LISTS headers)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/${header})
    onnxdet_write_file(${root}/${header} "#include <onnxdet.hpp>\n")
  endforeach()
  onnxdet_write_single_header(${root}/onnxdet.hpp ${ONNXDET_XXHASH_DIR})
  onnxdet_write_file(${root}/bodies.cpp "#define ONNXDET_IMPLEMENTATION\n#include <onnxdet.hpp>\n")
  foreach(archive onnxdet_compiled onnxdet_compiled_proto)
    add_library(${archive} STATIC ${root}/bodies.cpp)
    target_compile_features(${archive} PUBLIC cxx_std_20)
    target_compile_definitions(${archive} PUBLIC ONNXDET_COMPILED)
    target_include_directories(${archive} PUBLIC ${root})
    target_link_libraries(${archive} PUBLIC Threads::Threads)
  endforeach()
  target_compile_definitions(onnxdet_compiled_proto PUBLIC ONNXDET_WITH_PROTOBUF)
  target_link_libraries(onnxdet_compiled_proto PUBLIC ${onnx_proto_targets})
endfunction()

if(ONNXDET_USE_SINGLE_HEADER)
  onnxdet_add_archives_from_single_header()
else()
  onnxdet_add_archives_from_rooms()
endif()

# Adds the executable `<prefix><stem>`, linked to the given libraries, for each .cpp file in `folder`, and the target
# `group` that builds them all.
function(onnxdet_add_program_for_each_file group folder prefix)
  add_custom_target(${group})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM stem)
    add_executable(${prefix}${stem} ${source})
    target_link_libraries(${prefix}${stem} PRIVATE ${ARGN})
    add_dependencies(${group} ${prefix}${stem})
  endforeach()
endfunction()

# Adds each folder below `parent` that has a CMakeLists.txt of its own, for what the conventions do not cover.
function(onnxdet_add_extras parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
