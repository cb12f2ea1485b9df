heddle_hide_symbols()
set(public ${CMAKE_CURRENT_SOURCE_DIR}/include)

heddle_share_headers(heddle_error_headers ${public} heddle/error.hpp heddle/finding.hpp)

# The device layer: devices, buffers, queues, launches and their validation.
heddle_share_headers(heddle_device_headers ${public}
  heddle/analysis.hpp
  heddle/backend.hpp
  heddle/buffer.hpp
  heddle/checks.hpp
  heddle/data_type.hpp
  heddle/detail/command_order.hpp
  heddle/detail/host_stack.hpp
  heddle/device.hpp
  heddle/footprint.hpp
  heddle/image.hpp
  heddle/emulator.hpp
  heddle/error.hpp
  heddle/finding.hpp
  heddle/half.hpp
  heddle/host_kernel.hpp
  heddle/kernel_context.hpp
  heddle/launch.hpp
  heddle/module.hpp
  heddle/profile.hpp
  heddle/program.hpp
  heddle/queue.hpp
  heddle/range.hpp
  heddle/reduce.hpp
  heddle/signature.hpp
  heddle/span.hpp
  heddle/vector_types.hpp
  heddle/detail/parameters.hpp
  heddle/detail/primitives.hpp
  heddle/detail/toolchain.hpp
  heddle/detail/work_item.hpp)
add_library(heddle_device OBJECT
  device/analysis.cpp
  device/argument_validation.cpp
  device/checks.cpp
  device/data_type.cpp
  device/device.cpp
  device/embedded_kernels.cpp
  device/finding.cpp
  device/image.cpp
  device/kernel.cpp
  device/module.cpp
  device/primitives.cpp
  device/program.cpp
  device/queue.cpp
  device/range_validation.cpp
  device/reduction.cpp
  device/wording.cpp)
target_include_directories(heddle_device PUBLIC device/include)
target_link_libraries(heddle_device PUBLIC heddle_device_headers PRIVATE heddle_os fmt::fmt Boost::headers ${CMAKE_DL_LIBS})
heddle_check_layer(heddle_device)

# The upper layer: graphs, plans, comparison, and launches that are described in text.
add_library(heddle_upper OBJECT
  upper/compare/comparison.cpp
  upper/compare/diagnosis.cpp
  upper/compare/differential.cpp
  upper/compare/elements.cpp
  upper/compare/observation.cpp
  upper/graph/task_arguments.cpp
  upper/graph/task_graph.cpp
  upper/graph/worker_grid.cpp
  upper/plan/aliasing.cpp
  upper/plan/array_table.cpp
  upper/plan/batch.cpp
  upper/plan/device_array.cpp
  upper/plan/execution_plan.cpp
  upper/plan/pending_execution.cpp
  upper/plan/plan.cpp
  upper/plan/plan_comparison.cpp
  upper/plan/planned_graph.cpp
  upper/plan/planned_task.cpp
  upper/plan/port.cpp
  upper/plan/preparation.cpp
  upper/plan/profiler.cpp
  upper/plan/storage.cpp
  upper/plan/task_snapshot.cpp
  upper/plan/transfer_watch.cpp)
add_library(heddle_workload OBJECT
  upper/analysis/advice.cpp
  upper/analysis/page.cpp
  upper/analysis/table.cpp
  upper/report/diff_page.cpp
  upper/report/diff_text.cpp
  upper/report/html.cpp
  upper/workload/arithmetic.cpp
  upper/workload/build_store.cpp
  upper/workload/data_spec.cpp
  upper/workload/fill.cpp
  upper/workload/launch_description.cpp
  upper/workload/npy.cpp
  upper/workload/replay.cpp
  upper/workload/text.cpp
  upper/workload/workload.cpp)
# A launch's data and its report are made once, so this may be optimised lightly.
target_compile_options(heddle_workload PRIVATE $<$<CONFIG:Release>:-O1>)
foreach(part heddle_upper heddle_workload)
  target_include_directories(${part} PRIVATE include upper)
  target_include_directories(${part} SYSTEM PRIVATE ${HEDDLE_XXHASH_INCLUDE_DIR})
  target_link_libraries(${part} PRIVATE heddle_device heddle_os fmt::fmt Boost::headers)
endforeach()
target_link_libraries(heddle_upper PRIVATE nlohmann_json::nlohmann_json)
