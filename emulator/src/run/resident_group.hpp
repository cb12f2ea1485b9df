#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include <memory>
#include "memory/mapping.hpp"
#include "run/cluster.hpp"
#include "run/debugger_view.hpp"
#include "run/schedule.hpp"
#include "run/stall_detector.hpp"
#include "run/vector_rounds.hpp"
#include "run/work_item.hpp"

namespace heddle::emulation {

constexpr std::size_t groupGuardBytes = 1 << 20;

class LaunchRun;
class Meters;
struct LaunchPlan;

/// The result of running a group: it ended, or it made way for others: while it polls, or as it stalled after some
/// progress or after none.
enum class Progress { Ended, Polling, Some, None };

/// A group while it is resident: its local memory, its work-items and any fibers that they have. It is used again for
/// one group after another, and so are the fibers.
///
/// On fibers, work-items run in rounds. In a round each released one runs to its next wait and switches straight to the
/// following one. The last switches back here, where the waits are compared and the next round is released.
class ResidentGroup : public abi::Group {
 public:
  ResidentGroup() : abi::Group{} {}
  ResidentGroup(const ResidentGroup&) = delete;
  ResidentGroup& operator=(const ResidentGroup&) = delete;
  ~ResidentGroup();

  static ResidentGroup& of(const abi::WorkItem& item) { return static_cast<ResidentGroup&>(*item.group); }

  /// Becomes the group with this linear id, and this ordinal in the schedule.
  void assign(LaunchRun& run, const LaunchPlan& plan, unsigned worker, std::uint64_t ordinal, std::uint64_t linearId,
              std::shared_ptr<Cluster> cluster = nullptr);

  /// Lets go of the cluster, once the group has ended.
  void leaveCluster() { cluster_.reset(); }

  /// Runs this group and the next ones in x in the vector engine.
  void runVectorized(std::uint64_t groups);

  /// As in `abi::Services`.
  std::uint32_t synchronize(const abi::SyncPoint* table);

  /// Prepares the first round, of fibers or of vector code.
  void startRounds();

  /// Runs until the group has ended, has stalled, or has polled for long enough that other groups should run.
  Progress resume();

  /// The last resort before a deadlock: lanes stop waiting for spinning ones to join an operation without a mask.
  bool releaseHeldLanes();

  /// Ends the group without running its work-items to their ends.
  void abandon();
  void abandonForLongJump();

  /// Calls `action`. In a debug launch it runs on the work-item's own stack, even if the work-item is waiting, so that
  /// gdb shows its frames.
  void visit(const WorkItem& item, const std::function<void()>& action);

  // What a running work-item calls.
  void waitAtBarrier(WorkItem& item);
  void wait(WorkItem& item, WaitState state);
  void yield(WorkItem& item);
  void switchAway(WorkItem& item);
  void stopSpinning(std::size_t linearId);
  void announceToDebugger() const;
  void noteFailure() { failed_ = true; }
  /// Reports a lane that is not in the mask of its own operation, and then returns false.
  bool requireOwnLane(const WorkItem& item);
  [[nodiscard]] bool hasFailed() const { return failed_; }
  [[noreturn]] void dropFiber(WorkItem& item);

  // What only a kernel that the host's compiler built needs.
  [[nodiscard]] bool isUnwinding() const { return unwinding_; }
  const abi::Site* siteFor(const char* file, unsigned line);
  bool agreeOnLocalArray(std::size_t index, std::size_t offset, std::size_t bytes);

  [[nodiscard]] LaunchRun& run() const { return *run_; }
  /// It has faster code than the run's own plan, if that came in time for this group.
  [[nodiscard]] const LaunchPlan& plan() const { return *plan_; }
  [[nodiscard]] unsigned worker() const { return worker_; }
  [[nodiscard]] std::uint64_t ordinal() const { return ordinal_; }
  [[nodiscard]] std::span<const WorkItem> items() const { return items_; }
  [[nodiscard]] std::span<const WorkItem> subGroupOf(const WorkItem& item) const;
  /// Null unless the launch has clusters, or the kernel their barrier.
  [[nodiscard]] Cluster* cluster() const { return cluster_.get(); }
  [[nodiscard]] const Mapping& localPages() const { return cluster_ != nullptr ? cluster_->pages() : localPages_; }
  [[nodiscard]] const Mapping& stackPages() const { return stackPages_; }
  [[nodiscard]] bool isPrivate(const void* address) const {
    return stackPages_.surrounds(address) || scratchPages_.surrounds(address);
  }

  std::vector<ShownWait> shownWaits;  ///< Kept by `DebuggerView`.

  // Kept by `Analyzer`.
  Meters* analysis = nullptr;
  std::uint64_t analysisSerial = 0;

 private:
  void prepareVectors();
  void startVectorRounds();
  void runVectorRounds();
  void takeReleasedItems();
  void describeVectorRound();
  static void noteSpinIteration(WorkItem& item);
  void createFibers(std::size_t stackBytes);
  void destroyFibers();
  void createItems();
  void linkRound();
  void runRound();
  [[nodiscard]] bool areAllAtOneBarrier() const;
  bool releaseNextRound();
  bool releaseBarrier();
  [[nodiscard]] bool areSubGroupsUndivided(const WorkItem& first) const;
  bool hasPolledEnough(unsigned& roundsWithYields);
  void completeSubGroups(bool force);
  void checkStack(const WorkItem& item) const;

  WorkItem host_;  // The worker's own stack, where each round starts and ends.
  LaunchRun* run_ = nullptr;
  const LaunchPlan* plan_ = nullptr;
  unsigned worker_ = 0;
  std::uint64_t ordinal_ = 0;
  std::shared_ptr<Cluster> cluster_;
  Mapping localPages_;
  Mapping stackPages_;
  Mapping scratchPages_;

  std::vector<WorkItem> items_;
  abi::Triple fiberShape_{};
  std::size_t fiberStackBytes_ = 0;
  bool fibersAreReusable_ = false;
  bool inPass_ = false;

  std::vector<std::uint32_t> round_;
  Random random_{0};
  std::size_t live_ = 0;
  std::size_t otherWaits_ = 0;  // In this round, at anything but a barrier.
  std::size_t returns_ = 0;     // In this round.
  bool hasYielded_ = false;     // In this round.
  std::uint64_t allRoundsWithYields_ = 0;
  bool failed_ = false;
  bool warnedOfEarlyReturn_ = false;
  bool unwinding_ = false;
  bool watchesSwitches_ = false;
  const std::function<void()>* visitor_ = nullptr;
  StallDetector stall_;
  VectorRounds vectorRounds_;
  bool itemsAreCurrent_ = false;  // With vector rounds: `items_` have been filled in for this group.

  std::deque<abi::Site> hostSites_;
  std::vector<std::size_t> hostLocalArrays_;
};

}  // namespace heddle::emulation
