cmake_minimum_required(VERSION 3.25)
project(kernel_tests CXX)

find_package(heddle REQUIRED)
find_package(GTest REQUIRED)

# reverse.cu is not built here: Heddle reads it when the tests run, and needs no CUDA for that.
add_executable(reverse_test reverse_test.cpp)
target_compile_definitions(reverse_test PRIVATE KERNEL_FILE="${PROJECT_SOURCE_DIR}/reverse.cu")
target_link_libraries(reverse_test PRIVATE heddle::heddle GTest::gmock_main)

enable_testing()
add_test(NAME reverse COMMAND reverse_test)
