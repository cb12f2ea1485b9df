cmake_minimum_required(VERSION 3.25)
project(solver CXX)

find_package(heddle REQUIRED)
find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

add_library(solver STATIC)
heddle_add_kernels(solver solver.cpp)
target_link_libraries(solver PUBLIC heddle::heddle)

add_executable(solver_test solver_test.cpp)
target_link_libraries(solver_test PRIVATE solver GTest::gmock_main)

add_executable(solver_benchmark solver_benchmark.cpp)
target_link_libraries(solver_benchmark PRIVATE solver benchmark::benchmark)

enable_testing()
add_test(NAME solver_test COMMAND solver_test)
add_test(NAME solver_benchmark COMMAND solver_benchmark --benchmark_min_time=0 --benchmark_filter=/64/)
set_tests_properties(solver_benchmark PROPERTIES FAIL_REGULAR_EXPRESSION ERROR)
