# Each file here must compile as it is, which the build shows, and fail to compile with MISTAKE defined, which a test
# shows. As nothing else differs, the failure is the mistake's. Warnings count, since [[nodiscard]] gives no more.
add_compile_options(-Werror)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  add_library(correct_${stem} OBJECT ${source})
  target_link_libraries(correct_${stem} PRIVATE OnnxDetBuilder::Compiled)
  onnxdet_use_precompiled_headers(onnxdet_program_headers correct_${stem})

  # The compiler is called directly: a test that ran the build tool could not run beside another.
  set(folders $<TARGET_PROPERTY:correct_${stem},INCLUDE_DIRECTORIES>)
  add_test(
    NAME must_not_compile.${stem}
    COMMAND ${CMAKE_COMMAND} "-DSOURCE=${source}"
            "-DCOMPILE=${CMAKE_CXX_COMPILER};-std=c++20;-DONNXDET_COMPILED;-I$<JOIN:${folders},;-I>"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
  set_tests_properties(must_not_compile.${stem} PROPERTIES LABELS source)
endforeach()
