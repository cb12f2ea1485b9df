# heddle_add_kernels(TARGET FILE...)
#
# Adds C++ files to a target, and has their kernels go through Heddle's kernel compiler. Clang builds those files, with
# the target's own options. The target's other files stay with the project's compiler.
function(heddle_add_kernels target)
  if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "heddle_add_kernels needs a Makefile or Ninja generator, and this is ${CMAKE_GENERATOR}")
  endif()
  get_property(compiler GLOBAL PROPERTY HEDDLE_KERNEL_COMPILER)

  get_property(launcher TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
  if(NOT compiler IN_LIST launcher)
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER "${compiler}" launch ${launcher})
  endif()
  if(TARGET heddle-compiler)
    add_dependencies(${target} heddle-compiler heddle_device_files)
  endif()

  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    target_sources(${target} PRIVATE "${file}")
    set(source SOURCE "${file}" TARGET_DIRECTORY ${target})
    # Another target may have the same file.
    set_property(${source} APPEND PROPERTY COMPILE_DEFINITIONS
      $<$<STREQUAL:$<TARGET_PROPERTY:NAME>,${target}>:HEDDLE_WITH_KERNELS>)
    set_property(${source} APPEND PROPERTY OBJECT_DEPENDS "${compiler}")
    set_property(${source} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    set_property(${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
endfunction()
