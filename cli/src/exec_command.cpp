// The verb `exec`: runs a program with the emulator as its GPU, and sums up what its processes found.

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>

#include <fmt/ranges.h>
#include <unistd.h>
#include <csignal>
#include <heddle/detail/text.hpp>
#include <heddle/detail/toolchain.hpp>
#include "analysis_report.hpp"
#include "commands.hpp"
#include "debugger.hpp"
#include "exec_devices.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "process.hpp"
#include "progress.hpp"
#include "report.hpp"
#include "sarif.hpp"

namespace heddle::cli {
namespace {

void prepend(const char* variable, const std::string& entry) {
  const std::string others = os::environmentVariable(variable);
  setenv(variable, (others.empty() ? entry : entry + ":" + others).c_str(), 1);
}

/// A Heddle from conda needs its environment's C++ library. A program that the system's compiler built would load the
/// system's first, which may be too old.
void preloadOwnCppLibrary(const std::filesystem::path& folder) {
  Dl_info library{};
  if (dladdr(dlsym(RTLD_NEXT, "__cxa_begin_catch"), &library) == 0) return;
  const std::string path = std::filesystem::canonical(library.dli_fname);
  if (path.starts_with("/usr/lib") || path.starts_with("/lib")) return;
  std::filesystem::create_symlink(path, folder / "libstdc++.so.6");
  prepend("LD_PRELOAD", folder / "libstdc++.so.6");
}

void prepareFolder(const std::filesystem::path& folder, dropin::Settings settings) {
  if (!settings.captureFolder.empty()) {
    std::error_code problem;
    std::filesystem::create_directories(settings.captureFolder, problem);
    if (problem) throw Error(fmt::format("cannot make the folder '{}': {}", settings.captureFolder, problem.message()));
    settings.captureFolder = std::filesystem::absolute(settings.captureFolder);
  }
  dropin::writeSettings(folder, settings);
  os::saveFile(folder / "heddle.icd", {(detail::resourceFolder() / "libheddle-opencl.so").native(), "\n"});
  setenv(dropin::folderVariable, folder.c_str(), 1);
  // Debian's loader and Khronos's both read this one.
  setenv("OCL_ICD_VENDORS", (folder / "").c_str(), 1);
  // The loader splits its lists at blanks and colons, which the installation's path may have.
  for (const char* name : {"bin", "drivers", "pytest"})
    std::filesystem::create_symlink(detail::resourceFolder() / name, folder / name);
  prepend("PATH", folder / "bin");
  prepend("LD_LIBRARY_PATH", folder / "drivers");
  for (const char* name : {"libnvrtc.so.12", "libnvrtc.so.13"}) prepend("LD_PRELOAD", folder / "drivers" / name);
  preloadOwnCppLibrary(folder);
  // AddressSanitizer would refuse to come second.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  if (settings.checks) {
    std::filesystem::create_symlink(detail::resourceFolder() / "libheddle-heap.so", folder / "libheddle-heap.so");
    prepend("LD_PRELOAD", folder / "libheddle-heap.so");
    prepend("PYTHONPATH", folder / "pytest");
  }
  // The settings hold the checks, for the chosen kernels only.
  for (const char* variable : {"OCL_ICD_FILENAMES", "HEDDLE_CHECK"}) unsetenv(variable);
  // Only a CTest that this command starts is to have its tests failed.
  unsetenv(dropin::ctestVariable);
}

int exitStatusOf(int ending) { return WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending); }

struct Rerun {
  int status;
  std::vector<Finding> findings;
};

/// `inputStart` is where standard input stood at first. It is negative if that is no file, and cannot be read again.
Rerun rerun(const ExecOptions& options, const dropin::Settings& settings, off_t inputStart) {
  const os::TemporaryFolder folder;
  dropin::writeSettings(folder.path(), settings);
  setenv(dropin::folderVariable, folder.path().c_str(), 1);
  const bool hasInput = inputStart >= 0 && lseek(STDIN_FILENO, inputStart, SEEK_SET) >= 0;
  const int status = exitStatusOf(
      runToItsEnd(options.program,
                  {.log = folder.path() / "output", .input = hasInput ? STDIN_FILENO : -1, .keepsPreloads = true}));
  if (status == 128 + SIGINT || status == 128 + SIGTERM) throw Error("the exploration was interrupted");
  return {status, dropin::readTallies(folder.path()).findings};
}

/// Runs the program again under other schedules: the reverse one, and then random ones. Adds what they find to the
/// tally, and returns the flags of those under which the program ends otherwise.
std::vector<std::string> explore(const ExecOptions& options, int firstStatus, off_t inputStart, dropin::Tally& tally) {
  std::vector<std::string> differing;
  for (unsigned run = 0; run < options.explore; ++run) {
    dropin::Settings settings = options.settings;
    settings.emulator.schedule = run == 0 ? Schedule::Reverse : Schedule::Random;
    settings.emulator.seed = run;
    const std::string flags = run == 0 ? "--schedule reverse" : fmt::format("--schedule random --seed {}", run);
    const auto [status, findings] = rerun(options, settings, inputStart);
    if (status != firstStatus && differing.empty() &&
        rerun(options, options.settings, inputStart).status != firstStatus) {
      tally.failure =
          "--explore cannot judge a program whose exit status changes under the same schedule. If it reads "
          "standard input, redirect that from a file: a pipe or a terminal is read only once";
      break;
    }
    for (Finding finding : findings) {
      if (!isNew(finding, tally.findings)) continue;
      finding.message += ", with " + flags;
      tally.add(finding);
    }
    if (status == firstStatus) continue;
    differing.push_back(flags);
    printToStandardError(
        fmt::format("error: the program depends on the schedule: it exits with {}, and not {}\n  replay with: {}\n",
                    status, firstStatus, flags));
  }
  return differing;
}

std::string whyNoneChecked(const dropin::Tally& tally, const dropin::Settings& settings) {
  if (tally.processes == 0)
    return "the program never called the emulator. Did it fail first? A CUDA or HIP program must be built with `heddle "
           "env` or `heddle cc`. A script that uses `import heddle` checks its own launches, so run it without `heddle "
           "exec`";
  if (!tally.running.empty()) return "the program ended during its first";
  if (tally.kernels.empty()) return "the program ended without launching a kernel";
  if (tally.launches > 0 && (settings.limitsChecks || settings.lastSent > 0) && settings.firstCaptured > 1)
    return fmt::format("--launches begins at {}, and no chosen kernel ran so often", settings.firstCaptured);
  if (tally.launches == 0 || settings.kernels.empty())
    return fmt::format("the program ended before any launch of '{}' had run", fmt::join(tally.kernels, "', '"));
  return fmt::format("--kernel '{}' matches no kernel that ran; the program has launched '{}'",
                     fmt::join(settings.kernels, "', '"), fmt::join(tally.kernels, "', '"));
}

void printSummary(const dropin::Tally& tally, const ExecOptions& options) {
  for (const Finding& finding : tally.findings) printToStandardError(toString(finding, options.replays.usesColor()));
  const dropin::Settings& settings = options.settings;
  if (!settings.captureFolder.empty())
    printToStandardError(
        fmt::format("{} captured in '{}'\n", detail::plural(tally.captured, "launch", "es"), settings.captureFolder));
  for (const std::string& pattern : settings.kernels) {
    const auto matches = [&](const std::string& kernel) { return dropin::matchesKernel(pattern, kernel); };
    if (settings.kernels.size() > 1 && std::ranges::none_of(tally.kernels, matches))
      printToStandardError(fmt::format("note: --kernel '{}' matches no kernel that ran\n", pattern));
  }
  if (tally.cutShort > 0)
    printToStandardError(fmt::format("note: an error cut {} short, which then failed\n",
                                     detail::plural(tally.cutShort, "launch", "es")));
  if (!tally.running.empty())
    printToStandardError(fmt::format("note: a launch of '{}' had not ended when the program did\n", tally.running));
  if (!settings.checks) return;
  for (const std::string& test : tally.failedTests)
    printToStandardError(fmt::format("note: an error has failed the test '{}'\n", test));
  const auto errors = std::ranges::count(tally.findings, Severity::Error, &Finding::severity);
  printToStandardError(fmt::format("{}, {}; {} of {} checked\n", detail::plural(errors, "error"),
                                   detail::plural(tally.findings.size() - errors, "warning"), tally.checked,
                                   detail::plural(tally.launches, "launch", "es")));
  if (tally.checked == 0)
    printToStandardError(fmt::format("heddle: error: no launch was checked: {}\n", whyNoneChecked(tally, settings)));
}

Json describeRun(const dropin::Tally& tally, const dropin::Settings& settings, int status) {
  Json answer{{"findings", Json::array()},
              {"status", status},
              {"launches", tally.launches},
              {"checked", tally.checked},
              {"captured", tally.captured}};
  if (!tally.failedTests.empty()) answer["failed_tests"] = tally.failedTests;
  if (tally.cutShort > 0 || !tally.running.empty()) answer["cut_short"] = true;
  if (settings.checks && tally.checked == 0) answer["unchecked_reason"] = whyNoneChecked(tally, settings);
  // An older drop-in does not say which checker ran.
  if (tally.checkedFast > 0 || !tally.fullCheckerReason.empty()) {
    addChecker(answer, tally.checkedFast == tally.checked ? "fast" : "full", tally.fullCheckerReason);
    answer["checked_fast"] = tally.checkedFast;
  }
  for (const Finding& finding : tally.findings) answer["findings"].push_back(toJson(finding));
  return answer;
}

}  // namespace

int execCommand(ExecOptions options) {
  if (options.program.empty()) throw Error("name a program, as in `heddle exec --check -- ./app`");
  dropin::Settings& settings = options.settings;
  const bool debugs = options.usesGdb || settings.breaks;
  settings.emulator.debug = settings.emulator.debug || debugs;
  std::ignore = emulator(settings.emulator);  // It refuses bad options now.
  if (!settings.architecture.empty() && !settings.architecture.starts_with("sm_") &&
      !settings.architecture.starts_with("gfx"))
    throw Error(fmt::format("--arch '{}' is no architecture, such as sm_90 or gfx1100", settings.architecture));
  for (const Language language : {Language::Cuda, Language::Hip})
    std::ignore = profileFor(language, {.architecture = settings.architecture});
  std::optional<AnalysisReport> analysisReport;
  if (options.analyzes) {
    std::tie(options.analyze.html, options.analyze.baseline) = std::tie(options.bench.html, options.bench.baseline);
    options.replays.file = options.program.front();
    analysisReport.emplace(options.analyze, options.replays);
  }
  const os::TemporaryFolder folder;
  std::optional<DeviceRuns> deviceRuns;
  if (settings.lastSent > 0) deviceRuns.emplace(options, folder.path());
  prepareFolder(folder.path(), settings);
  if (deviceRuns) deviceRuns->start();
  const bool showsProgress =
      options.showsProgress || ((settings.checks || deviceRuns) && !debugs && isatty(STDERR_FILENO) != 0);
  std::jthread progress = showsProgress ? reportProgress(folder.path()) : std::jthread();
  const off_t inputStart = isatty(STDIN_FILENO) != 0 ? -1 : lseek(STDIN_FILENO, 0, SEEK_CUR);
  const int ending =
      runToItsEnd(debugs ? underGdb(options.program, settings.breaks) : options.program, {options.replays.json});
  progress = {};
  const int status = exitStatusOf(ending);
  if (WIFSIGNALED(ending))
    printToStandardError(fmt::format("heddle: the program was ended by SIG{}\n", sigabbrev_np(WTERMSIG(ending))));

  dropin::Tally tally = dropin::readTallies(folder.path());
  const bool wasInterrupted = status == 128 + SIGINT || status == 128 + SIGTERM;
  const std::vector<std::string> differing =
      wasInterrupted ? std::vector<std::string>() : explore(options, status, inputStart, tally);
  printSummary(tally, options);
  if (deviceRuns && wasInterrupted) deviceRuns->exitIfBusy(status);
  Json answer = describeRun(tally, settings, status);
  if (options.explore > 0) answer["differing_schedules"] = differing;
  std::vector<Finding> findings = tally.findings;
  const int onDevices = deviceRuns ? deviceRuns->conclude(tally, answer, findings) : allIsWell;
  if (deviceRuns && !deviceRuns->gotAny()) {
    answer["unchecked_reason"] = whyNoneChecked(tally, settings);
    printToStandardError(
        fmt::format("heddle: error: no launch ran on a device: {}\n", whyNoneChecked(tally, settings)));
  }
  const bool exceeds = analysisReport && analysisReport->conclude(tally.analyses, findings, answer);
  if (analysisReport && tally.analyses.empty())
    printToStandardError(fmt::format("heddle: error: no launch was analysed: {}\n", whyNoneChecked(tally, settings)));
  if (!analysisReport && !options.replays.sarif.empty())
    writeSarif(options.replays.sarif, findings, options.program.front());
  if (!tally.failure.empty()) throw Error(tally.failure);
  if (options.replays.json) printJson(answer);
  if (hasError(tally.findings) || !differing.empty() || onDevices == foundError || exceeds) return foundError;
  const bool didNothing = (settings.checks && tally.checked == 0) || (analysisReport && tally.analyses.empty()) ||
                          (!settings.captureFolder.empty() && tally.captured == 0);
  return status == 0 && (didNothing || onDevices == couldNotRun) ? couldNotRun : status;
}

}  // namespace heddle::cli
