# Lays Heddle's folder out as a toolkit of CUDA and of ROCm. cli/src/toolkit.cpp has what its tools answer.

# The script finds the command by a relative path, which is another in an installation.
function(heddle_write_stand_in file folder command_folder)
  file(RELATIVE_PATH to_command ${folder} ${command_folder}/heddle)
  configure_file(stand-in.in ${file} @ONLY)
endfunction()
heddle_write_stand_in(${HEDDLE_RESOURCE_DIR}/bin/stand-in ${HEDDLE_RESOURCE_DIR}/bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
heddle_write_stand_in(stand-in ${CMAKE_INSTALL_FULL_LIBDIR}/heddle/bin ${CMAKE_INSTALL_FULL_BINDIR})
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/stand-in DESTINATION ${CMAKE_INSTALL_LIBDIR}/heddle/bin)
foreach(tool IN ITEMS __nvcc_device_query amdclang++ amdgpu-arch hipcc hipconfig nvcc rocm_agent_enumerator)
  file(CREATE_LINK stand-in ${HEDDLE_RESOURCE_DIR}/bin/${tool} SYMBOLIC)
endforeach()

# Each library is a linker script that leads to Heddle's runtime. So one that the emulator lacks may be named, and fails
# only a program that calls it.
foreach(library IN ITEMS
    amdhip64.so cublas.so cublasLt.so cuda.so cudadevrt.a cudart.so cudart_static.a cufft.so culibos.a curand.so
    cusolver.so cusparse.so hipblas.so hipblaslt.so hipfft.so hiprand.so hiprtc.so hipsparse.so nvToolsExt.so nvidia-ml.so nvrtc.so roctx64.so)
  file(CONFIGURE OUTPUT ${HEDDLE_RESOURCE_DIR}/lib/lib${library} CONTENT "INPUT(../libheddle-cuda.so)\n")
endforeach()
file(CREATE_LINK lib ${HEDDLE_RESOURCE_DIR}/lib64 SYMBOLIC)

# CMake takes no folder for a toolkit unless it has the first. Builds copy the others, for NVRTC to find.
foreach(folder IN ITEMS nvvm/libdevice include/cuda include/nv)
  file(CONFIGURE OUTPUT ${HEDDLE_RESOURCE_DIR}/${folder}/.keep CONTENT "")
endforeach()

include(CMakePackageConfigHelpers)
foreach(package IN ITEMS hip hip-lang)
  set(folder ${HEDDLE_RESOURCE_DIR}/lib/cmake/${package})
  configure_file(${package}-config.cmake ${folder}/${package}-config.cmake COPYONLY)
  write_basic_package_version_file(${folder}/${package}-config-version.cmake
    VERSION 6.2.0 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
endforeach()
foreach(target IN ITEMS hip::hipcub hip::hipfft hip::hiprand roc::hipblas roc::hipblaslt roc::hipsparse roc::rocthrust)
  string(SUBSTRING ${target} 5 -1 package)
  configure_file(library-config.cmake.in ${HEDDLE_RESOURCE_DIR}/lib/cmake/${package}/${package}-config.cmake @ONLY)
endforeach()
