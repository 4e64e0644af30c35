# The compiled targets. Each is a static library: the one that ONNXDET_INSTALL_COMPILED installed, or else one in the
# user's own build, made from generated sources that include the bodies (the .ipp files) only when something links it.
#
#   OnnxDetBuilder::CompiledMinimal  <onnxdet/onnxdet.hpp>, and no optional part
#   OnnxDetBuilder::CompiledCore     also every optional part that needs no outside library
#   OnnxDetBuilder::Compiled<Part>   also a part that does, such as CompiledProto
#   OnnxDetBuilder::Compiled         CompiledProto where there is one, and otherwise CompiledCore
#
# The names are imported targets in front of the libraries, so that a user can export a target that links them.
cmake_policy(VERSION 3.22)

# Writes a file of the build tree, keeping its time stamp when the text is the same.
function(onnxdet_write_file path text)
  file(CONFIGURE OUTPUT "${path}" CONTENT "@text@" @ONLY)
endfunction()

# Adds the static library `target` with the bodies of the given folders. Each folder is one source, so that they compile
# in parallel; with `file_by_file`, each body is.
function(onnxdet_add_bodies target include_dir file_by_file)
  set(units "")
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE bodies CONFIGURE_DEPENDS RELATIVE "${include_dir}" "${include_dir}/onnxdet/${folder}/*.ipp")
    foreach(body IN LISTS bodies)
      set(unit ${body})
      if(NOT file_by_file)
        cmake_path(GET body PARENT_PATH unit)
      endif()
      list(APPEND units ${unit})
      string(APPEND text_of_${unit} "#include \"${body}\"\n")
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES units)

  add_library(${target} STATIC EXCLUDE_FROM_ALL)
  foreach(unit IN LISTS units)
    set(source "${CMAKE_BINARY_DIR}/onnxdet_bodies/${unit}.cpp")
    onnxdet_write_file("${source}" "${text_of_${unit}}")
    target_sources(${target} PRIVATE "${source}")
  endforeach()
  target_compile_definitions(${target} PUBLIC ONNXDET_COMPILED)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF CXX_SCAN_FOR_MODULES OFF)
  # Unless the user has chosen, it may go into a shared library. The option lets GCC inline as it does in a program.
  if(NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  endif()
endfunction()

#   onnxdet_add_library(<target> <include folder> <file by file> FOLDERS <folder>... LINKS <target>...)
#
# Imports the library `target` if it was installed with the package, and otherwise adds it to the build.
function(onnxdet_add_library target include_dir file_by_file)
  cmake_parse_arguments(arg "" "" "FOLDERS;LINKS" ${ARGN})
  # After an earlier find_package, the library is there already.
  if(TARGET ${target})
    return()
  endif()
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${target}.cmake" OPTIONAL RESULT_VARIABLE installed)
  if(installed)
    target_link_libraries(${target} INTERFACE ${arg_LINKS})
  else()
    onnxdet_add_bodies(${target} "${include_dir}" ${file_by_file} ${arg_FOLDERS})
    # The links are not exported, since the package finds its dependencies again and links them above.
    target_link_libraries(${target} PUBLIC "$<BUILD_INTERFACE:${arg_LINKS}>")
  endif()
endfunction()

function(onnxdet_add_public_name name target scope)
  if(NOT TARGET OnnxDetBuilder::${name})
    add_library(OnnxDetBuilder::${name} INTERFACE IMPORTED ${scope})
  endif()
  set_target_properties(OnnxDetBuilder::${name} PROPERTIES INTERFACE_LINK_LIBRARIES ${target})
endfunction()

#   onnxdet_add_compiled_targets(<include folder> [GLOBAL] [FILE_BY_FILE] [WITHOUT <part>...])
#
# Call it once the header-only targets exist. GLOBAL makes the names visible in every directory.
function(onnxdet_add_compiled_targets include_dir)
  cmake_parse_arguments(arg "GLOBAL;FILE_BY_FILE" "" WITHOUT ${ARGN})
  # A project without C++ may still look for the package.
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    return()
  endif()
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/OnnxDetBuilderFolders.cmake")
  set(scope "")
  if(arg_GLOBAL)
    set(scope GLOBAL)
  endif()

  set(minimal_folders "")
  set(core_folders "")
  set(linked_folders "")
  foreach(folder IN LISTS ONNXDET_FOLDERS)
    if(NOT folder IN_LIST ONNXDET_PARTS)
      list(APPEND minimal_folders ${folder})
    elseif(NOT ONNXDET_${folder}_LINKS)
      list(APPEND core_folders ${folder})
    elseif(TARGET ${ONNXDET_${folder}_LINKS} AND NOT folder IN_LIST arg_WITHOUT)
      list(APPEND linked_folders ${folder})
    endif()
  endforeach()

  onnxdet_add_library(onnxdet_compiled_minimal "${include_dir}" ${arg_FILE_BY_FILE} FOLDERS ${minimal_folders}
                      LINKS OnnxDetBuilder::Core)
  onnxdet_add_library(onnxdet_compiled "${include_dir}" ${arg_FILE_BY_FILE} FOLDERS ${core_folders}
                      LINKS onnxdet_compiled_minimal)
  onnxdet_add_public_name(CompiledMinimal onnxdet_compiled_minimal "${scope}")
  onnxdet_add_public_name(CompiledCore onnxdet_compiled "${scope}")
  onnxdet_add_public_name(Compiled onnxdet_compiled "${scope}")

  foreach(folder IN LISTS linked_folders)
    set(target onnxdet_compiled_${folder})
    list(TRANSFORM ONNXDET_${folder}_USES REPLACE ".+" "$<TARGET_NAME_IF_EXISTS:onnxdet_compiled_\\0>" OUTPUT_VARIABLE used)
    onnxdet_add_library(${target} "${include_dir}" ${arg_FILE_BY_FILE} FOLDERS ${folder}
                        LINKS onnxdet_compiled ${ONNXDET_${folder}_LINKS} ${used})
    string(SUBSTRING ${folder} 0 1 initial)
    string(SUBSTRING ${folder} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    onnxdet_add_public_name(Compiled${initial}${rest} ${target} "${scope}")
  endforeach()
  if("proto" IN_LIST linked_folders)
    onnxdet_add_public_name(Compiled onnxdet_compiled_proto "${scope}")
  endif()
  # A program that links Compiled sees no bodies in any header, so if it also links a part's header-only target, such as
  # Run, it needs the bodies of that part.
  foreach(folder IN LISTS linked_folders)
    set(is_linked $<IN_LIST:${ONNXDET_${folder}_LINKS},$<TARGET_PROPERTY:LINK_LIBRARIES>>)
    target_link_libraries(OnnxDetBuilder::Compiled INTERFACE $<${is_linked}:onnxdet_compiled_${folder}>)
  endforeach()
endfunction()
