#pragma once

// `heddle exec` names a folder in the variable HEDDLE_EXEC. It leaves its settings there, and each process its tally.

#include <heddle/analysis.hpp>
#include <heddle/checks.hpp>
#include <heddle/emulator.hpp>
#include <set>

namespace heddle::dropin {

constexpr const char* folderVariable = "HEDDLE_EXEC";

/// CTest sets it for its tests.
constexpr const char* ctestVariable = "CTEST_INTERACTIVE_DEBUG_MODE";

struct Settings {
  EmulatorOptions emulator;
  std::optional<CheckOptions> checks;
  std::vector<std::string> kernels;  ///< Shell patterns for those to check, capture and send. If empty, all.
  std::string captureFolder;
  std::uint64_t firstCaptured = 1;  ///< Each kernel's launches are counted from 1.
  std::uint64_t lastCaptured = 1;
  bool breaks = false;
  unsigned devices = 1;       ///< Of CUDA and HIP.
  bool limitsChecks = false;  ///< The range of launches is for the checks too.

  /// The launches of each kernel that the command is sent, to compare or to time. There are none if the last is 0.
  std::uint64_t firstSent = 1;
  std::uint64_t lastSent = 0;

  std::optional<AnalysisOptions> analysis{};
  std::string architecture{};  ///< What the GPU says that it is, unless the program was built for another.

  [[nodiscard]] bool takesLaunches() const { return !captureFolder.empty() || lastSent > 0; }
};

struct Tally {
  std::uint64_t processes = 0;  ///< Set only in a sum of tallies.
  std::uint64_t launches = 0;
  std::uint64_t checked = 0;
  std::uint64_t checkedFast = 0;  ///< The launches that the fast checker proved clean.
  std::string fullCheckerReason;  ///< For the first launch that the full checker took.
  std::uint64_t captured = 0;
  std::vector<Finding> findings;
  std::string failure;            ///< Why something that was asked for could not be done.
  std::set<std::string> kernels;  ///< Those that the program has tried to launch.
  std::map<std::string, std::uint64_t> launchesByKernel;
  std::uint64_t cutShort = 0;         ///< The launches in which an error ended work-items early.
  std::set<std::string> failedTests;  ///< Of GoogleTest by their names, and of CTest by their commands.

  /// The kernel of a launch that has begun and not ended, and what it has found so far. Only a first launch, and one
  /// that finds something, is sure to be named.
  std::string running;
  std::vector<Finding> findingsSoFar;

  std::vector<Analysis> analyses;  ///< By kernel.

  /// Counts a repeat with the first of its kind. Returns whether it is new.
  bool add(const Finding& finding);
};

void writeSettings(const std::filesystem::path& folder, const Settings& settings);
Settings readSettings(const std::filesystem::path& folder);

/// A kernel's name for a message. One that would fill the screen loses its template arguments.
std::string briefName(const std::string& kernel);

/// Whether a shell pattern matches the kernel's name, with or without its namespaces and template arguments.
bool matchesKernel(const std::string& pattern, const std::string& kernel);

void writeTally(const std::filesystem::path& folder, const std::string& name, const Tally& tally);

/// Of all processes together, in the order of their names.
Tally readTallies(const std::filesystem::path& folder);

}  // namespace heddle::dropin
