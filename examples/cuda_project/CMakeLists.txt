# An ordinary CUDA project, which knows nothing of Heddle. docs/guides/cuda-project.md finds its bug.
cmake_minimum_required(VERSION 3.25)
project(sum LANGUAGES CXX CUDA)

add_executable(sum sum.cu)

enable_testing()
add_test(NAME sum COMMAND sum)
