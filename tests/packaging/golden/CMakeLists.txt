# The golden program as a user's project, for systems on which tools/dev does not run. It needs the installed package.
cmake_minimum_required(VERSION 3.22)
project(Golden LANGUAGES CXX)

find_package(OnnxDetBuilder REQUIRED COMPONENTS Core)
find_package(Threads REQUIRED)

add_executable(golden ../../golden/golden.cpp)
target_include_directories(golden PRIVATE ../..)
target_compile_options(golden PRIVATE $<$<CXX_COMPILER_ID:MSVC>:/utf-8>)
target_link_libraries(golden PRIVATE OnnxDetBuilder::CompiledCore Threads::Threads)

enable_testing()
add_test(NAME golden COMMAND golden)
