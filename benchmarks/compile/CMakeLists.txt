# The quickstart as a user builds it, for budgets.py to time. SOURCE is a copy that may be edited.
cmake_minimum_required(VERSION 3.22)
project(Quickstart LANGUAGES CXX)

add_subdirectory(../.. onnxdet)
add_executable(quickstart ${SOURCE})
target_link_libraries(quickstart PRIVATE OnnxDetBuilder::Compiled)
