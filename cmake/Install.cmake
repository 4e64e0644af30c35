# Install rules and the CPack archive. The package is relocatable and, without binaries, architecture-neutral.
include(CMakePackageConfigHelpers)
include(cmake/OnnxDetBuilderFolders.cmake)

if(ONNXDET_INSTALL_COMPILED)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/OnnxDetBuilder)
  set(architecture "")
  list(TRANSFORM ONNXDET_PARTS PREPEND onnxdet_compiled_ OUTPUT_VARIABLE part_libraries)
  # Each library has an export file of its own, because a user may lack the dependencies of some.
  foreach(library onnxdet_compiled_minimal onnxdet_compiled ${part_libraries})
    if(TARGET ${library})
      set_target_properties(${library} PROPERTIES EXCLUDE_FROM_ALL OFF DEBUG_POSTFIX d)
      install(TARGETS ${library} EXPORT ${library})
      install(EXPORT ${library} DESTINATION ${package_dir})
    endif()
  endforeach()
else()
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/OnnxDetBuilder)
  set(architecture ARCH_INDEPENDENT)
endif()

configure_package_config_file(cmake/OnnxDetBuilderConfig.cmake.in OnnxDetBuilderConfig.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(OnnxDetBuilderConfigVersion.cmake COMPATIBILITY SameMajorVersion ${architecture})

install(DIRECTORY include/onnxdet TYPE INCLUDE)
install(TARGETS onnxdet_core EXPORT OnnxDetBuilderTargets)
install(EXPORT OnnxDetBuilderTargets NAMESPACE OnnxDetBuilder:: DESTINATION ${package_dir})
install(FILES cmake/OnnxDetBuilderCompiled.cmake cmake/OnnxDetBuilderDependencies.cmake cmake/OnnxDetBuilderFolders.cmake
              ${PROJECT_BINARY_DIR}/OnnxDetBuilderConfig.cmake ${PROJECT_BINARY_DIR}/OnnxDetBuilderConfigVersion.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/onnxdet)

# The single header is made while installing, so that installing needs no build.
install(CODE "
  include([[${PROJECT_SOURCE_DIR}/cmake/SingleHeader.cmake]])
  onnxdet_write_single_header([[${PROJECT_BINARY_DIR}/single_header/onnxdet.hpp]] [[${ONNXDET_XXHASH_DIR}]])")
install(FILES ${PROJECT_BINARY_DIR}/single_header/onnxdet.hpp DESTINATION ${CMAKE_INSTALL_DATADIR}/onnxdet)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/build/" "/\\.[a-z_]*cache/" "/__pycache__/")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  include(CPack)
endif()
