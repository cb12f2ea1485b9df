# All but main, so that tests can use its reports.
add_library(heddle_command STATIC
  src/analysis_report.cpp
  src/analyze_command.cpp
  src/baseline.cpp
  src/bench_command.cpp
  src/bench_page.cpp
  src/bench_results.cpp
  src/bench_session.cpp
  src/cc_command.cpp
  src/curve.cpp
  src/debugger.cpp
  src/devices_command.cpp
  src/diff_command.cpp
  src/doctor_command.cpp
  src/exec_command.cpp
  src/exec_devices.cpp
  src/expectations.cpp
  src/experiment.cpp
  src/exploration.cpp
  src/gpu_timeout.cpp
  src/idle_options.cpp
  src/launch_options.cpp
  src/process.cpp
  src/progress.cpp
  src/report.cpp
  src/resume_file.cpp
  src/run_command.cpp
  src/sarif.cpp
  src/search.cpp
  src/series.cpp
  src/series_diff.cpp
  src/sweep.cpp
  src/terminal.cpp
  src/timing.cpp
  src/toolkit.cpp
  src/tuning.cpp
  src/verification.cpp)
target_include_directories(heddle_command PUBLIC src)
target_compile_definitions(heddle_command PUBLIC HEDDLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(heddle_command PUBLIC heddle heddle_exchange fmt::fmt PRIVATE Boost::headers nlohmann_json::nlohmann_json)

add_executable(heddle_cli src/main.cpp src/shell_help.cpp)
target_link_libraries(heddle_cli PRIVATE heddle_command CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(heddle_cli heddle-cuda heddle-driver heddle-nvrtc-12 heddle-nvrtc-13 heddle-opencl)

set_target_properties(heddle_cli PROPERTIES OUTPUT_NAME heddle)
heddle_optimise_barely(heddle_command heddle_cli)

# The command writes these itself, so a cross build has none.
if(NOT CMAKE_CROSSCOMPILING AND NOT HEDDLE_SANITIZE)
  set(share ${PROJECT_BINARY_DIR}/share)
  file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions)
  add_custom_command(TARGET heddle_cli POST_BUILD VERBATIM
    COMMAND heddle_cli man > ${share}/man/man1/heddle.1
    COMMAND heddle_cli completion > ${share}/bash-completion/completions/heddle)
  install(DIRECTORY ${share}/ TYPE DATA)
endif()

add_subdirectory(toolkit)
