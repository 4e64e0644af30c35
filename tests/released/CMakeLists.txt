# The guard for the release: see README.md.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(released ${sources})
target_link_libraries(released PRIVATE OnnxDetBuilder::Compiled)

add_test(NAME released.program COMMAND ${here}/check.sh ${here}/program.txt $<TARGET_FILE:released> ${here}/files .)
set_tests_properties(released.program PROPERTIES LABELS unit)
if(TARGET onnxdet_cli)
  add_test(NAME released.command_line COMMAND ${here}/check.sh ${here}/command_line.txt ${here}/command_line.sh
                                              $<TARGET_FILE:onnxdet_cli> ${here}/files)
  set_tests_properties(released.command_line PROPERTIES LABELS unit)
endif()
