add_library(heddle_api OBJECT
  src/argument_validation.cpp
  src/comparison.cpp
  src/data_type.cpp
  src/device.cpp
  src/elements.cpp
  src/execution_plan.cpp
  src/finding.cpp
  src/module.cpp
  src/program.cpp
  src/queue.cpp
  src/range_validation.cpp
  src/task_graph.cpp
  src/wording.cpp
  src/worker_grid.cpp)
target_include_directories(heddle_api PUBLIC include)
target_include_directories(heddle_api SYSTEM PRIVATE ${HEDDLE_XXHASH_INCLUDE_DIR})
target_link_libraries(heddle_api PRIVATE fmt::fmt Boost::headers)
