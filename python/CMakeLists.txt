# pytest finds the plugin by this entry point. `heddle exec --check` puts the first folder on Python's path.
set(python_dir ${PROJECT_BINARY_DIR}/python)
foreach(folder IN ITEMS ${HEDDLE_RESOURCE_DIR}/pytest ${python_dir})
  configure_file(pytest_heddle.py ${folder}/pytest_heddle.py COPYONLY)
  file(CONFIGURE OUTPUT ${folder}/pytest_heddle.dist-info/entry_points.txt
    CONTENT "[pytest11]\npytest_heddle = pytest_heddle\n")
  file(CONFIGURE OUTPUT ${folder}/pytest_heddle.dist-info/METADATA
    CONTENT "Metadata-Version: 2.1\nName: pytest-heddle\nVersion: ${PROJECT_VERSION}\n")
endforeach()

# A project that fetches Heddle may have a Python of its own.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(Python_EXECUTABLE ${HEDDLE_PYTHON})
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
find_path(HEDDLE_PYBIND11_INCLUDE_DIR pybind11/pybind11.h)
find_path(HEDDLE_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
# Python could not load a library that has sanitizers.
if(NOT Python_FOUND OR NOT HEDDLE_PYBIND11_INCLUDE_DIR OR NOT HEDDLE_DLPACK_INCLUDE_DIR OR HEDDLE_SANITIZE)
  message(STATUS "The Python package is left out: it needs Python's headers, pybind11 and DLPack, and no sanitizer")
  return()
endif()

heddle_optimise_lightly()
heddle_hide_symbols()
Python_add_library(heddle-python MODULE WITH_SOABI
  native/arguments.cpp native/bindings.cpp native/built_program.cpp native/host_array.cpp)
target_include_directories(heddle-python SYSTEM PRIVATE ${HEDDLE_PYBIND11_INCLUDE_DIR} ${HEDDLE_DLPACK_INCLUDE_DIR})
target_link_libraries(heddle-python PRIVATE heddle_session)
target_compile_definitions(heddle-python PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
add_dependencies(heddle-python heddle_cli)
set_target_properties(heddle-python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${python_dir}/heddle INSTALL_RPATH $ORIGIN/_runtime/lib)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} heddle/*.py heddle/*.pyi heddle/py.typed)
foreach(file IN LISTS files)
  configure_file(${file} ${python_dir}/${file} COPYONLY)
endforeach()

# The wheel has this component, with an installation of the rest in heddle/_runtime.
install(TARGETS heddle-python DESTINATION heddle COMPONENT wheel EXCLUDE_FROM_ALL)
install(FILES ${files} DESTINATION heddle COMPONENT wheel EXCLUDE_FROM_ALL)
install(FILES pytest_heddle.py DESTINATION . COMPONENT wheel EXCLUDE_FROM_ALL)
