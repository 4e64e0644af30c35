# Builds the OBJECTS of `umbrellas_alone` in BUILD, and fails if one defines a symbol that is not inline.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD} --target umbrellas_alone --parallel 1 COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${NM} --demangle ${OBJECTS} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [BDRT] [^\n]*\n" strong "${symbols}")
if(strong)
  message(FATAL_ERROR "two files that include the library would both define:\n" ${strong})
endif()
