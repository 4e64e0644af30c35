# The extension module `onnxdet._core`. The build tree's `python` folder holds the whole package, for PYTHONPATH.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 2.12 CONFIG REQUIRED)

# The bodies of run/ but for those that call onnxruntime's C++ library, which src/session.cpp stands in for.
file(GLOB bodies CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/onnxdet/run/*.ipp)
list(FILTER bodies EXCLUDE REGEX "/(session|ort_values)\\.ipp$")
list(TRANSFORM bodies REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" text ${bodies})
onnxdet_write_file(${CMAKE_CURRENT_BINARY_DIR}/run_bodies.cpp "${text}")
set(run_sources ${CMAKE_CURRENT_BINARY_DIR}/run_bodies.cpp ${PROJECT_SOURCE_DIR}/tools/cli/run.cpp)
set_source_files_properties(${run_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE ${sources} ${run_sources})
target_compile_definitions(_core PRIVATE ONNXDET_HAS_ONNXRUNTIME)
target_link_libraries(_core PRIVATE onnxdet_verbs OnnxDetBuilder::CompiledSafetensors)
set_target_properties(onnxdet_verbs PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/onnxdet
                                       UNITY_BUILD ${ONNXDET_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 6)
# nanobind's own sources are not held to this project's warnings.
set_target_properties(nanobind-static PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(nanobind-static PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-w>)
# It exports its entry alone, so that no other library in the process can take the place of one of its functions.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  onnxdet_write_file(${CMAKE_CURRENT_BINARY_DIR}/exports.map "{ global: PyInit__core; local: *; };\n")
  target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endif()

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION onnxdet)
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} onnxdet/*.py*)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/onnxdet)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC COPY_ON_ERROR)
  endforeach()
endif()
