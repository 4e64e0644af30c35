# The package's tests run on the build tree. test_wheel.py builds it again as pip does, with this build's settings, so
# that the compiler cache has the objects.
if(NOT ONNXDET_BUILD_PYTHON OR NOT ONNXDET_ORACLE_PYTHON)
  return()
endif()

set(environment ONNXDET_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} PYTHONPATH=${PROJECT_BINARY_DIR}/python ORT_DISABLE_TELEMETRY=1)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "python.\\1" name ${script})
  add_test(NAME ${name} COMMAND ${ONNXDET_ORACLE_PYTHON} -m pytest -q -p no:cacheprovider ${script}
                                --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS python ENVIRONMENT "${environment}")
endforeach()
