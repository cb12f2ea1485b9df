#pragma once

#include <span>
#include <vector>

#include <string>
#include "heddle/queue.hpp"
#include "run/finding_log.hpp"
#include "run/work_item.hpp"

namespace heddle::emulation {

class Fragments;
class ResidentGroup;

/// All that the engines know of the checkers and of the analysis. Groups run one at a time, unless
/// `LaunchPlan::observedWorkers` allows more.
class Observer {
 public:
  virtual ~Observer() = default;

  /// What the kernel's own code calls, if anything.
  [[nodiscard]] virtual const abi::CheckServices* services() const { return nullptr; }

  /// `groupStarts` and `groupResumes` name the group that all events up to `groupStops` are about.
  virtual void groupStarts(ResidentGroup& group) = 0;
  virtual void groupResumes(ResidentGroup& /*group*/) {}
  virtual void groupStops(bool /*hasEnded*/) {}

  /// A work-item lets others run, without having come to a barrier or to its end.
  virtual void itemPauses() {}

  /// Called at a sync point, before a collective's operands are replaced by its results.
  virtual void groupSynchronizes(std::span<const WorkItem> /*items*/) {}
  virtual void lanesSynchronize(std::span<const WorkItem> /*lanes*/, std::uint64_t /*members*/) {}

  /// Called before the operation. `words` are those of all lanes, as `Fragments` takes them.
  virtual void lanesMakeMatrixOperation(std::span<const WorkItem> /*lanes*/, const Fragments& /*fragments*/,
                                        const std::uint32_t* /*words*/) {}

  /// For a deadlock: the barrier that a spinning work-item waits at, and what that still lacks. Empty if not known.
  [[nodiscard]] virtual std::string describeWait(const WorkItem& /*item*/) const { return ""; }

  /// The kernel has freed the block of its heap that starts here.
  virtual void blockIsFreed(const std::byte* /*start*/) {}

  /// The engine has found an error, new or not.
  virtual void engineFails(FindingKind /*kind*/) {}

  /// Merges the engine's findings with the observer's own into the launch's outcome.
  virtual Outcome conclude(std::vector<DatedFinding> ofEngine) = 0;
};

}  // namespace heddle::emulation
