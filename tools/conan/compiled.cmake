# Conan writes a package file of its own, which includes this one to get the compiled targets.
include("${CMAKE_CURRENT_LIST_DIR}/OnnxDetBuilderCompiled.cmake")
if(TARGET OnnxDetBuilder::Proto)
  onnxdet_add_compiled_targets("${CMAKE_CURRENT_LIST_DIR}/../include")
else()
  onnxdet_add_compiled_targets("${CMAKE_CURRENT_LIST_DIR}/../include" WITHOUT proto)
endif()
