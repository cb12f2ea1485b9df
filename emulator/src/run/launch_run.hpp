#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "emulator_core.hpp"
#include "heddle/profile.hpp"
#include "kernel_abi.hpp"
#include "run/finding_log.hpp"
#include "run/group_dispatcher.hpp"
#include "run/observer.hpp"
#include "run/pacer.hpp"
#include "run/resident_group.hpp"
#include "run/schedule.hpp"

namespace heddle::emulation {

class LaunchRun;
struct HostCall;

/// A valid launch, in the engines' terms. What it points to outlives the run.
struct LaunchPlan {
  std::string_view kernelName;
  const Program* program = nullptr;
  const DeviceProfile* profile = nullptr;
  Range range;
  const Launch* launch = nullptr;

  abi::Entry entry = nullptr;
  bool isVectorized = false;
  const std::string* sharedObject = nullptr;  ///< The bytes of the file that has the entry.
  std::span<const std::byte> arguments;
  void* const* symbols = nullptr;
  const HostCall* hostCall = nullptr;  ///< Set for a kernel that the host's compiler built.
  std::size_t localBytes = 0;
  std::size_t stackBytes = 0;

  // As in protocol::NativeReply.
  std::size_t scratchBytes = 0;
  bool takesSeveralGroups = false;
  bool needsToken = false;
  bool readsCurrentWorkItem = false;
  bool hasGlobalAtomics = true;
  bool runsInRounds = false;
  bool showsOrder = false;
  bool hasClusterBarrier = false;

  std::optional<Extent> cluster{};  ///< Its size in groups, if the launch or the kernel names one.

  bool hasParallelLoops = false;  ///< It is a C++ kernel with no `KernelContext`, so it cannot have a barrier.

  std::function<std::unique_ptr<Observer>(LaunchRun&)>
      makeObserver;              ///< Empty unless the launch is checked or analysed.
  unsigned observedWorkers = 1;  ///< How many groups the observer can follow at once.

  /// If set, it is asked before each span of groups, which it may shorten. It gives another plan to run them with, or
  /// null: that of faster code once it has been compiled, or that of plain code outside a sample.
  std::function<const LaunchPlan*(GroupSpan&)> otherPlan{};
};

/// Those of the engine's findings that a launch with no checks reports.
std::vector<Finding> findingsOfUnchecked(std::vector<DatedFinding> dated);

/// Runs every group, and returns when the last has ended.
Outcome runLaunch(EmulatorCore& core, const LaunchPlan& plan);

/// One launch while it runs: which group runs where and when, and the groups that are parked.
class LaunchRun {
 public:
  LaunchRun(EmulatorCore& core, const LaunchPlan& plan);
  ~LaunchRun();

  Outcome run();

  [[nodiscard]] const LaunchPlan& plan() const { return plan_; }
  [[nodiscard]] const EmulatorOptions& options() const { return core_.options; }
  [[nodiscard]] EmulatorCore& core() const { return core_; }
  [[nodiscard]] const DeviceMemory& memory() const { return *core_.memory; }
  [[nodiscard]] const abi::Launch& abiLaunch() const { return abi_; }
  [[nodiscard]] FindingLog& findings() { return findings_; }
  [[nodiscard]] Observer* observer() const { return observer_.get(); }
  [[nodiscard]] std::uint64_t groupCount() const { return groupCount_; }
  [[nodiscard]] abi::Triple groupIdAt(std::uint64_t ordinal) const {
    return unflatten(linearIdAt(ordinal), abi_.groupCount);
  }

  /// A cluster's groups have consecutive ordinals, in the order of their ranks.
  [[nodiscard]] unsigned groupsInCluster() const { return groupsInCluster_; }

  /// Tells the launch's owner of a new finding.
  void announce(Finding finding) const;

  /// The checker has ended a work-item.
  void noteCutShort() { isCutShort_ = true; }
  void noteTrap() { hasTrapped_ = true; }
  [[nodiscard]] bool isCutShort() const { return isCutShort_ || findings_.hasEndedWork(); }

  /// Blocks until the group holds the ordering token. If the group has been cancelled by then, it leaves the guarded
  /// work.
  void awaitToken(ResidentGroup& group);

  /// Only the holder of the ordering token may call it.
  void print(std::string_view text) const;

  /// Ends the launch with the exception that is being handled.
  void failWithCurrentException();

 private:
  /// The group that a worker owns, and the one that it is running, which may be a parked one.
  struct WorkerState {
    unsigned worker;
    std::unique_ptr<ResidentGroup> own;
    ResidentGroup* running = nullptr;
    std::vector<std::unique_ptr<ResidentGroup>> cluster{};  ///< In the place of `own`.
  };

  using StintEnd = std::optional<Pacer::Clock::time_point>;

  void runPaced();
  void runStint(unsigned workers, StintEnd end);
  void guard(WorkerState& self, const std::function<void()>& work);
  void work(WorkerState& self, StintEnd end);
  std::uint64_t runVectorized(WorkerState& self, const LaunchPlan& plan, GroupSpan span);
  void runInRounds(WorkerState& self, const LaunchPlan& plan, std::uint64_t ordinal);
  void runCluster(WorkerState& self, std::uint64_t firstOrdinal);
  [[nodiscard]] std::uint64_t linearIdAt(std::uint64_t ordinal) const;
  Progress resume(ResidentGroup& group);
  void noteStop(ResidentGroup& group, bool hasEnded);
  bool retryParked(WorkerState& self);
  void makeRoom(WorkerState& self, std::size_t mostParked);

  EmulatorCore& core_;
  const LaunchPlan& plan_;
  abi::Launch abi_;
  std::chrono::steady_clock::time_point deadline_;  // Only with a timeout.
  std::uint64_t firstGroup_;
  std::uint64_t groupCount_;
  unsigned groupsInCluster_;
  unsigned workerCount_;
  GroupOrder order_;
  GroupDispatcher dispatcher_;
  FindingLog findings_;
  bool isCutShort_ = false;
  std::atomic<bool> hasTrapped_ = false;
  std::unique_ptr<Observer> observer_;
  std::atomic<std::uint64_t> groupsRun_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> operations_ = 0;
  std::vector<std::unique_ptr<ResidentGroup>> parked_;  // Guarded by the ordering token.
  std::mutex failureMutex_;
  std::exception_ptr failure_;
};

}  // namespace heddle::emulation
