# What `cmake --install` lays down, and the .deb of it. Every path in it is relative, so the prefix may be moved.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/heddle)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(heddle_cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})

install(TARGETS heddle EXPORT heddle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS heddle_cli)
install(DIRECTORY api/include/heddle TYPE INCLUDE)
install(DIRECTORY ${HEDDLE_RESOURCE_DIR} TYPE LIB USE_SOURCE_PERMISSIONS PATTERN stand-in EXCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_package_config_file(cmake/heddleConfig.cmake.in package/heddleConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_LIBDIR)
# A program written against one release works with every later one.
write_basic_package_version_file(package/heddleConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT heddle FILE heddleTargets.cmake NAMESPACE heddle:: DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES cmake/HeddleKernels.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_CONTACT "The Heddle project")
  set(CPACK_PACKAGE_DESCRIPTION
    "It runs and checks OpenCL, CUDA, HIP and C++ kernels with no GPU,\nand compares real GPUs with that reference.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
  # What each compile of a kernel needs, and dpkg-shlibdeps does not see.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, clang-19, libcu++-dev, libcub-dev, libthrust-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, gdb, libomp-19-dev, ocl-icd-libopencl1")
  include(CPack)
endif()
