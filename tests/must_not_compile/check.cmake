# Fails unless COMPILE, given -DMISTAKE, refuses SOURCE with a message that points into it.
execute_process(COMMAND ${COMPILE} -fsyntax-only -Werror=unused-result -DMISTAKE ${SOURCE} RESULT_VARIABLE status
                ERROR_VARIABLE messages)
cmake_path(GET SOURCE FILENAME name)
if(status EQUAL 0)
  message(FATAL_ERROR "the mistake in ${name} compiled")
elseif(NOT messages MATCHES "${name}:[0-9]+" OR messages MATCHES "No such file|file not found")
  message(FATAL_ERROR "${name} failed for a reason other than its mistake (${status}):\n${messages}")
endif()
