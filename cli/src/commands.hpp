#pragma once

// The verbs. Each returns the exit status, or throws if it could not run.

#include <heddle/error.hpp>
#include <span>
#include <string_view>

#include "exchange/settings.hpp"
#include "launch_options.hpp"

namespace heddle::cli {

constexpr int allIsWell = 0;
constexpr int foundError = 1;
constexpr int couldNotRun = 2;

int devicesCommand(bool json);
int doctorCommand();

/// `words` are the command line, for --break to give to gdb.
int runCommand(LaunchOptions options, const std::vector<std::string>& words);

struct AnalyzeOptions {
  AnalysisOptions analysis;
  std::string html;
  std::string baseline;
  double maxGrowth = 1;
  std::vector<std::string> limits;  ///< Each is NAME=N.
  bool failsOnAdvice = false;
};
int analyzeCommand(LaunchOptions options, const AnalyzeOptions& analyze);

struct DiffOptions {
  unsigned trials = 1;
  std::string html;
};
int diffCommand(LaunchOptions options, const DiffOptions& diff);

struct BenchOptions {
  std::optional<unsigned> runs;  ///< If empty, until the median is stable.
  bool verifies = true;
  bool coldCache = false;
  std::vector<std::string> sweeps;
  std::vector<std::string> restrictions;
  std::string budget;
  std::string resumeFile;
  std::string baseline;
  std::optional<double> maxSlowdown;
  std::string csv;
  std::string html;
};
int benchCommand(const LaunchOptions& options, const BenchOptions& benchOptions);

struct ExecOptions {
  std::vector<std::string> program;
  dropin::Settings settings;
  bool usesGdb = false;
  unsigned explore = 0;  ///< Further runs, each with another schedule.
  bool showsProgress = false;
  std::vector<std::string> diffDevices;
  std::vector<std::string> benchDevices;
  BenchOptions bench;
  bool analyzes = false;
  AnalyzeOptions analyze;
  bool benchesFirstOnly = true;  ///< Of each kernel's launches.
  LaunchOptions replays;         ///< How launches are run on those devices, and how all is reported.
};
int execCommand(ExecOptions options);

/// `words` are those that nvcc or hipcc would get.
int ccCommand(const std::vector<std::string>& words);

/// Becomes the command, with the stand-ins for the vendors' toolkits. With none, it prints their variables.
int envCommand(const std::vector<std::string>& command);

/// Says why the command could not run.
int refuse(std::string_view cause, bool json, ErrorCode code = ErrorCode::Other);

}  // namespace heddle::cli
