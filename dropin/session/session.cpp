#include "session/session.hpp"
#include "os/process.hpp"

#include <fmt/format.h>

#include <dlfcn.h>
#include <heddle/error.hpp>
#include "exchange/launch_channel.hpp"
#include "heap_blocks/heap_blocks.hpp"

namespace heddle::dropin {
namespace {

Session* theSession = nullptr;

/// It runs after the destructors of the program's own static objects.
[[gnu::destructor]] void endSession() {
  if (theSession == nullptr) return;
  if (theSession->atEnd) theSession->atEnd();
  theSession->journal.flush();
}

Settings settingsIn(const std::filesystem::path& folder) {
  if (!folder.empty()) return readSettings(folder);
  Settings settings{.checks = CheckOptions::ofEnvironment()};
  if (settings.checks) settings.checks->echo = false;
  return settings;
}

Device emulatorWith(EmulatorOptions options, std::optional<std::uint64_t> localMemory) {
  if (!options.localMemory) options.localMemory = localMemory;
  return emulator(options);
}

bool pauseHeapBlocks(bool pauses) {
  static const auto pause =
      reinterpret_cast<decltype(&heddlePauseHeapBlocks)>(dlsym(RTLD_DEFAULT, "heddlePauseHeapBlocks"));
  return pause != nullptr && pause(pauses);
}

std::string fileNameFor(std::string kernel) {
  constexpr std::size_t longest = 80;
  std::ranges::replace_if(kernel, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return kernel.substr(0, std::min(kernel.find_last_not_of('_') + 1, longest));
}

}  // namespace

OwnAllocations::OwnAllocations() : wasPaused_(pauseHeapBlocks(true)) {}
OwnAllocations::~OwnAllocations() { pauseHeapBlocks(wasPaused_); }

Session::Session(std::optional<std::uint64_t> localMemory)
    : folder(os::environmentVariable(folderVariable)),
      settings(settingsIn(folder)),
      device(emulatorWith(settings.emulator, localMemory)) {
  theSession = this;
  journal.flush();
}

bool Session::isChosen(const std::string& kernel) const {
  return settings.kernels.empty() || std::ranges::any_of(settings.kernels, [&](const std::string& pattern) {
           return matchesKernel(pattern, kernel);
         });
}

Session::Taken Session::captureIfDue(const Module& module, const Kernel& kernel, const Launch& launch,
                                     const AllocationFinder& allocationAt) {
  const std::string& kernelName = kernel.info().name;
  ++launches_;
  if (!settings.takesLaunches() || !isChosen(kernelName)) return {};
  SentLaunch taken{kernelName, ++launchesByKernel_[kernelName], launches_};
  const bool isSaved = !settings.captureFolder.empty() && taken.number >= settings.firstCaptured &&
                       taken.number <= settings.lastCaptured;
  const bool isSent = taken.number >= settings.firstSent && taken.number <= settings.lastSent;
  if (!isSaved && !isSent) return {};
  const OwnAllocations own;
  try {
    Capture& held = taken.capture.emplace(capture(module, kernel, launch, device, allocationAt));
    held.emulator = settings.emulator;
    held.emulator.localMemory = kernel.info().limits.localMemory;
    std::tie(held.name, held.number, held.sequence) = std::tie(kernelName, taken.number, taken.sequence);
    if (isSaved) save(held, pathForCapture(kernelName, taken.number));
  } catch (const Error& problem) {
    taken.refusal = fmt::format("cannot capture '{}': {}", kernelName, problem.what());
    if (isSaved) journal.fail(taken.refusal);
  }
  const bool isCaptured = isSaved && taken.refusal.empty();
  return {isCaptured, isSent ? std::optional(std::move(taken)) : std::nullopt};
}

void Session::send(SentLaunch launch, const Outcome& outcome) try {
  const OwnAllocations own;
  const auto strays = [](const Finding& finding) {
    return finding.severity == Severity::Error && finding.kind == FindingKind::OutOfBounds;
  };
  if (std::ranges::any_of(outcome.findings, strays)) {
    launch.capture.reset();
    launch.refusal = "it was not tried, since it reaches outside its buffers, and might end the device's process";
  }
  sendLaunch(folder, launch);
} catch (const Error& problem) {
  journal.fail(fmt::format("cannot hand a launch of '{}' to `heddle exec`: {}", launch.kernel, problem.what()));
}

std::filesystem::path Session::pathForCapture(const std::string& kernel, std::uint64_t number) {
  const std::string stem = fmt::format("{}-{}", fileNameFor(kernel), number);
  std::string name = stem;
  // A folder claims the name among all the processes of the run.
  std::error_code problem;
  for (unsigned next = 2; !std::filesystem::create_directory(folder / ("capture-" + name), problem) && !problem; ++next)
    name = fmt::format("{}.{}", stem, next);
  return std::filesystem::path(settings.captureFolder) / name.append(captureExtension);
}

void Session::prepare(const Kernel& kernel, Launch& launch) {
  journal.noteKernel(kernel.info().name);
  bool isDue = isChosen(kernel.info().name);
  if (isDue && settings.limitsChecks) {
    const std::scoped_lock lock(checkedMutex_);
    const std::uint64_t number = ++checkedByKernel_[kernel.info().name];
    isDue = number >= settings.firstCaptured && number <= settings.lastCaptured;
  }
  if (isDue) std::tie(launch.checks, launch.analysis) = std::tie(settings.checks, settings.analysis);
  kernel.prepare(launch);
}

Outcome Session::launch(const Module& module, const Kernel& kernel, Launch& launch,
                        const AllocationFinder& allocationAt) {
  const std::string& name = kernel.info().name;
  const auto nameKernel = [&](Finding& finding) {
    if (finding.kind != FindingKind::Fault && finding.kind != FindingKind::Timeout)
      finding.message += fmt::format(", in kernel '{}'", briefName(name));
  };
  if (launch.checks && !folder.empty()) {
    launch.onFinding = [&](Finding finding) {
      if (!settings.checks->reports(finding)) return;
      journal.breakAt(finding);
      nameKernel(finding);
      journal.addSoFar(name, finding);
    };
  }
  Taken taken = captureIfDue(module, kernel, launch, allocationAt);
  journal.beginLaunch(name);
  Outcome outcome;
  try {
    outcome = queue.launch(kernel, launch).outcome();
  } catch (const CheckerDisagreement& problem) {
    // A program may ignore a failed call, and this must fail the run.
    journal.fail(problem.what());
    throw;
  }
  journal.endLaunch(name, outcome, taken.isSaved);
  if (taken.toSend) send(std::move(*taken.toSend), outcome);
  for (Finding& finding : outcome.findings) {
    nameKernel(finding);
    // The defect is in the arguments, so the launch is part of it, and a comment there can accept it.
    if (finding.kind == FindingKind::Aliasing)
      std::ranges::move(HostStack::here().sites("launched here", 1), std::back_inserter(finding.sites));
  }
  std::erase_if(outcome.findings, [&](const Finding& finding) {
    return finding.kind == FindingKind::Aliasing && !settings.checks->reports(finding);
  });
  if (outcome.isCutShort && folder.empty())
    std::fprintf(stderr, "heddle: an error cut a launch of '%s' short, so it fails\n", briefName(name).c_str());
  return outcome;
}

std::optional<Finding> Session::findHostOverrun(const Region& host, const Extent& size, const char* role) const {
  static const auto blockAt = reinterpret_cast<decltype(&heddleHeapBlockAt)>(dlsym(RTLD_DEFAULT, "heddleHeapBlockAt"));
  if (!settings.checks || blockAt == nullptr) return std::nullopt;
  const HeapBlock block = blockAt(host.start);
  const std::uint64_t offset = host.start - block.start;
  if (block.size == 0 || host.reach(size) <= block.size - offset) return std::nullopt;
  Finding finding{
      .kind = FindingKind::OutOfBounds,
      .message = fmt::format("a copy reaches {} bytes from byte {} of its {}, a block of {} on the host's heap",
                             host.reach(size), offset, role, block.size),
      .sites = HostStack::here().sites("copied here"),
      .help = "sizes and pitches are in bytes; check them against what was allocated"};
  if (!settings.checks->reports(finding)) return std::nullopt;
  finding.sites.clear();
  return finding;
}

void Session::checkFetch(const Region& device, const Extent& size) {
  for (std::uint64_t row = 0; settings.checks && row < size[1] * size[2]; ++row) {
    const std::uint64_t start =
        device.start + offsetOf({0, row % size[1], row / size[1]}, device.rowPitch, device.slicePitch);
    std::optional<Finding> finding = findUnwrittenResults(
        device.buffer->slice(start, size[0]),
        size[1] * size[2] > 1 ? fmt::format("row {} of a buffer", row) : "a buffer", *settings.checks);
    if (finding) return reportAtCaller(std::move(*finding), "fetched here");
  }
}

void Session::followOrder(detail::CommandOrder::Remedies remedies) {
  order.configure(std::move(remedies), [this](Finding race) {
    const OwnAllocations own;
    reportAtCaller(std::move(race), "the host's access");
  });
  const auto observe =
      reinterpret_cast<decltype(&heddleObserveTransfers)>(dlsym(RTLD_DEFAULT, "heddleObserveTransfers"));
  if (observe == nullptr || !checksOrder()) return;
  observe([](std::uint64_t address, std::uint64_t size, bool isWrite) {
    theSession->order.hostTransfers(address, size, isWrite);
  });
}

void Session::noteCommand(detail::CommandClock& clock, detail::Command command, const Footprint& footprint) {
  for (Finding& race : order.add(clock, std::move(command), footprint)) journal.addIfWanted(std::move(race));
}

void Session::reportAtCaller(Finding finding, const std::string& note) {
  const std::vector<FindingSite> callers = HostStack::here().sites(note);
  finding.sites.insert(finding.sites.begin(), callers.begin(), callers.end());
  journal.addIfWanted(std::move(finding));
}

}  // namespace heddle::dropin
