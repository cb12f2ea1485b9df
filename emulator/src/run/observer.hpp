#pragma once

#include <span>
#include <vector>

#include "heddle/queue.hpp"
#include "run/finding_log.hpp"
#include "run/work_item.hpp"

namespace heddle::emulation {

class ResidentGroup;

/// All that the engines know of the checkers. Groups run one at a time, unless `LaunchPlan::observedWorkers` allows
/// more.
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

  /// The kernel has freed the block of its heap that starts here.
  virtual void blockIsFreed(const std::byte* /*start*/) {}

  /// The engine has found an error, new or not.
  virtual void engineFails(FindingKind /*kind*/) {}

  /// Merges the engine's findings with the observer's own into the launch's outcome.
  virtual Outcome conclude(std::vector<DatedFinding> ofEngine) = 0;
};

}  // namespace heddle::emulation
