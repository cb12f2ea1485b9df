# What the emulator and the kernel compiler agree on, and all of the emulator that the compiler and the fronts may see.
add_library(heddle_abi INTERFACE)
target_include_directories(heddle_abi INTERFACE abi)
target_link_libraries(heddle_abi INTERFACE nlohmann_json::nlohmann_json)
target_compile_definitions(heddle_abi INTERFACE HEDDLE_VERSION="${PROJECT_VERSION}")

add_library(heddle_emulator OBJECT
  src/build/compiler_driver.cpp
  src/build/kernel_cache.cpp
  src/build/native_code.cpp
  src/check/access_history.cpp
  src/check/check_services.cpp
  src/check/checker.cpp
  src/check/defect_log.cpp
  src/check/describe_race.cpp
  src/check/describer.cpp
  src/check/knowledge.cpp
  src/check/objects.cpp
  src/check/ordering.cpp
  src/check/origins.cpp
  src/check/race_detector.cpp
  src/check/screening.cpp
  src/check/timeline.cpp
  src/check/unwritten_values.cpp
  src/compiled_kernel.cpp
  src/compiled_module.cpp
  src/described_kernel.cpp
  src/device_model.cpp
  src/emulator_device.cpp
  src/formula.cpp
  src/host_built_kernel.cpp
  src/memory/definedness.cpp
  src/memory/device_memory.cpp
  src/memory/mapping.cpp
  src/normal_form.cpp
  src/run/alarm.cpp
  src/run/collectives.cpp
  src/run/debugger_view.cpp
  src/run/fault_guard.cpp
  src/run/fiber.cpp
  src/run/finding_log.cpp
  src/run/helpers.cpp
  src/run/host_work_item.cpp
  src/run/kernel_printf.cpp
  src/run/kernel_services.cpp
  src/run/launch_run.cpp
  src/run/reports.cpp
  src/run/resident_group.cpp
  src/run/schedule.cpp
  src/run/stall_detector.cpp
  src/run/thread_pool.cpp
  src/run/turns.cpp
  src/run/vector_group.cpp
  src/run/workers.cpp)
set_source_files_properties(src/run/helpers.cpp src/run/thread_pool.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-sanitize=thread)
target_include_directories(heddle_emulator PUBLIC include PRIVATE src)
target_include_directories(heddle_emulator SYSTEM PRIVATE ${HEDDLE_XXHASH_INCLUDE_DIR})
target_link_libraries(heddle_emulator
  PRIVATE heddle_api heddle_abi heddle_os Boost::context TBB::tbb fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(heddle_emulator PRIVATE HEDDLE_CLANG="${HEDDLE_CLANG}")

configure_file(gdb/heddle_gdb.py ${HEDDLE_RESOURCE_DIR}/heddle_gdb.py COPYONLY)
