add_library(heddle_api OBJECT
  src/argument_validation.cpp
  src/checks.cpp
  src/comparison.cpp
  src/data_type.cpp
  src/device.cpp
  src/diagnosis.cpp
  src/differential.cpp
  src/elements.cpp
  src/execution_plan.cpp
  src/finding.cpp
  src/kernel.cpp
  src/kernel_images.cpp
  src/module.cpp
  src/plan/array_table.cpp
  src/plan/batch.cpp
  src/plan/device_array.cpp
  src/plan/observation.cpp
  src/plan/plan.cpp
  src/plan/planned_graph.cpp
  src/plan/planned_task.cpp
  src/plan/port.cpp
  src/plan/preparation.cpp
  src/plan/transfer_watch.cpp
  src/primitives.cpp
  src/profiler.cpp
  src/program.cpp
  src/queue.cpp
  src/range_validation.cpp
  src/reduction.cpp
  src/task_arguments.cpp
  src/task_graph.cpp
  src/wording.cpp
  src/worker_grid.cpp)
target_include_directories(heddle_api PUBLIC include PRIVATE src)
target_include_directories(heddle_api SYSTEM PRIVATE ${HEDDLE_XXHASH_INCLUDE_DIR})
target_link_libraries(heddle_api PRIVATE fmt::fmt Boost::headers nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
