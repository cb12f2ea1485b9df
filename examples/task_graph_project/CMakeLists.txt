# A project that uses Heddle as a library. docs/guides/tornadovm.md builds it.
cmake_minimum_required(VERSION 3.25)
project(dot CXX)

find_package(heddle REQUIRED)

add_executable(dot)
heddle_add_kernels(dot dot.cpp)
target_link_libraries(dot PRIVATE heddle::heddle)
