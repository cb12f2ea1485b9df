heddle_hide_symbols()

add_library(heddle_emulator OBJECT
  src/analysed_launch.cpp
  src/analysis/analyzer.cpp
  src/analysis/memory_rules.cpp
  src/analysis/meters.cpp
  src/analysis/touched_bytes.cpp
  src/compiled_kernel.cpp
  src/compiled_module.cpp
  src/checked_launch.cpp
  src/code_choice.cpp
  src/explanation.cpp
  src/tiered_code.cpp
  src/emulator_device.cpp
  src/host_built_kernel.cpp
  src/immediate_queue.cpp
  src/native_code.cpp
  src/order/closed_pages.cpp
  src/order/command_order.cpp
  src/order/host_stack.cpp
  src/check/access_history.cpp
  src/check/alias_detector.cpp
  src/check/async_checks.cpp
  src/check/check_services.cpp
  src/check/checker_choice.cpp
  src/check/defect_log.cpp
  src/check/describe_async.cpp
  src/check/describe_race.cpp
  src/check/describe_arithmetic.cpp
  src/check/describer.cpp
  src/check/fast_checker.cpp
  src/check/stamped_memory.cpp
  src/check/shadow_pool.cpp
  src/check/stamped_objects.cpp
  src/check/full_checker.cpp
  src/check/group_calls.cpp
  src/check/happens_before.cpp
  src/check/matrix_checks.cpp
  src/check/objects.cpp
  src/check/origins.cpp
  src/check/own_copies.cpp
  src/check/proxy_fences.cpp
  src/check/race_detector.cpp
  src/check/timeline.cpp
  src/check/unwritten_values.cpp
  src/check/vector_clock.cpp
  src/matrix/amd_arithmetic.cpp
  src/matrix/elements.cpp
  src/matrix/fragments.cpp
  src/matrix/nvidia_arithmetic.cpp
  src/matrix/products.cpp
  src/memory/definedness.cpp
  src/memory/device_memory.cpp
  src/memory/kernel_heap.cpp
  src/memory/mapping.cpp
  src/memory/page_protection.cpp
  src/run/alarm.cpp
  src/run/bulk_copies.cpp
  src/run/cluster.cpp
  src/run/collectives.cpp
  src/run/debugger_view.cpp
  src/run/fault_guard.cpp
  src/run/fiber.cpp
  src/run/finding_log.cpp
  src/run/group_dispatcher.cpp
  src/run/pacer.cpp
  src/run/heap_services.cpp
  src/run/helpers.cpp
  src/run/host_work_item.cpp
  src/run/kernel_printf.cpp
  src/run/kernel_services.cpp
  src/run/launch_run.cpp
  src/run/matrix_operations.cpp
  src/run/reports.cpp
  src/run/resident_group.cpp
  src/run/schedule.cpp
  src/run/stall_detector.cpp
  src/run/terms.cpp
  src/run/thread_pool.cpp
  src/run/vector_group.cpp
  src/run/vector_rounds.cpp
  src/run/workers.cpp)
set_source_files_properties(src/run/helpers.cpp src/run/thread_pool.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fno-sanitize=thread)
# Their loops are written for the compiler to vectorise.
set_source_files_properties(src/matrix/elements.cpp src/matrix/nvidia_arithmetic.cpp src/matrix/products.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-fno-trapping-math;$<$<CONFIG:Release>:-O3>")
target_include_directories(heddle_emulator PUBLIC include PRIVATE src)
target_link_libraries(heddle_emulator
  PUBLIC heddle_device_headers PRIVATE heddle_device heddle_toolchain heddle_os Boost::context TBB::tbb fmt::fmt ${CMAKE_DL_LIBS})
heddle_check_layer(heddle_emulator heddle_toolchain heddle_device)

foreach(part conditions gdb printers selection view)
  configure_file(gdb/heddle_${part}.py ${HEDDLE_RESOURCE_DIR}/heddle_${part}.py COPYONLY)
endforeach()
