# The guard for the releases: see README.md.
set(here ${CMAKE_CURRENT_SOURCE_DIR})

# Adds the test `released.<release>.<name>`: the command that follows must print that release's `<name>.txt`.
function(onnxdet_add_released_test release name)
  add_test(NAME released.${release}.${name} COMMAND ${here}/check.sh ${here}/${release}/${name}.txt ${ARGN})
  set_tests_properties(released.${release}.${name} PROPERTIES LABELS unit)
endfunction()

foreach(release 0.1.0 0.2.0)
  set(folder ${here}/${release})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(released_${release} ${sources})
  target_link_libraries(released_${release} PRIVATE OnnxDetBuilder::Compiled)
  onnxdet_add_released_test(${release} program $<TARGET_FILE:released_${release}> ${folder}/files .)
  if(TARGET onnxdet_cli)
    onnxdet_add_released_test(${release} command_line ${folder}/command_line.sh $<TARGET_FILE:onnxdet_cli> ${folder}/files)
  endif()

  if(TARGET OnnxDetBuilder::Run AND EXISTS ${folder}/run)
    add_executable(released_${release}_run ${folder}/run/main.cpp)
    target_link_libraries(released_${release}_run PRIVATE OnnxDetBuilder::Compiled OnnxDetBuilder::Run)
    onnxdet_add_released_test(${release}/run program $<TARGET_FILE:released_${release}_run> ${folder}/files)
    if(TARGET onnxdet_cli)
      onnxdet_add_released_test(${release}/run command_line ${folder}/run/command_line.sh $<TARGET_FILE:onnxdet_cli>
                                ${folder}/files)
    endif()
  endif()
endforeach()
