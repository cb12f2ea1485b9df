#pragma once

// The full checker. It runs a launch's groups one by one, in the schedule's order, so its findings are deterministic.

#include <memory>
#include <unordered_map>

#include <unordered_set>
#include "check/defect_log.hpp"
#include "check/describer.hpp"
#include "check/matrix_checks.hpp"
#include "check/objects.hpp"
#include "check/unwritten_values.hpp"
#include "run/observer.hpp"

namespace heddle::emulation {

class FullChecker;

/// What the checks keep for a resident group.
struct CheckedGroup : abi::CheckedGroup {
  CheckedGroup(FullChecker& owner, LaunchObjects& shared, std::byte* localMemory, std::size_t size)
      : abi::CheckedGroup{},
        checker(owner),
        own(shared, localMemory),
        operandTaints(size),
        matrixTaints(size),
        calls(size) {
    objects = own.slots();
  }

  static CheckedGroup& of(const abi::WorkItem& item) { return static_cast<CheckedGroup&>(*item.group->checked); }

  FullChecker& checker;
  GroupObjects own;
  GroupClock clock;
  std::vector<OperandTaint> operandTaints;
  std::vector<MatrixTaints> matrixTaints;
  AsyncGroup async;
  GroupCalls calls;
  std::unordered_map<std::uint64_t, std::uint64_t> undefinedBranches;  ///< How many each work-item has taken.
};

/// The checker's state for one launch. The kernel's calls are handled in check_services.cpp, and the engine's events in
/// full_checker.cpp.
class FullChecker : public Observer {
 public:
  FullChecker(LaunchRun& run, EmulatorCore& core, const abi::CheckTable& table, const VariableBindings& bindings,
              const CheckOptions& options);

  [[nodiscard]] const abi::CheckServices* services() const override;
  void groupStarts(ResidentGroup& group) override;
  void groupResumes(ResidentGroup& group) override;
  void groupStops(bool hasEnded) override;
  void itemPauses() override { order.pause(); }
  void groupSynchronizes(std::span<const WorkItem> items) override;
  void lanesSynchronize(std::span<const WorkItem> lanes, std::uint64_t members) override;
  void lanesMakeMatrixOperation(std::span<const WorkItem> lanes, const Fragments& fragments,
                                const std::uint32_t* words) override {
    checking::checkMatrixOperation(lanes, fragments, words);
  }
  [[nodiscard]] std::string describeWait(const WorkItem& item) const override;
  void blockIsFreed(const std::byte* start) override { objects.emptyPiece(start); }
  void engineFails(FindingKind kind) override { log.noteFailure(kind); }
  Outcome conclude(std::vector<DatedFinding> ofEngine) override;

  /// The part of `groupSynchronizes` that concerns races.
  void passBarrier(CheckedGroup& group);

  void report(const abi::Group& group, const CallMismatch& mismatch);
  void report(const Race& race);

  /// The group that owns the memory may not have started, or may have ended.
  void report(const RemoteAccess& visit, bool isEarly);

  CheckedGroup& groupWith(const std::byte* localMemory) { return residents_.at(localMemory); }

  const bool hasFences;
  HappensBefore order;
  RaceDetector races;
  Describer describer;
  DefectLog log;
  UnwrittenValues unwritten;
  LaunchObjects objects;
  AliasDetector aliases;
  std::unordered_set<unsigned> probesOfOwnCopies;

  /// Refused accesses, such as those out of bounds, are redirected here.
  alignas(abi::maxAccessBytes) std::array<std::byte, abi::maxAccessBytes> sink{};

 private:
  void requireAgreement(std::span<const WorkItem> lanes, const WorkItem& first, std::uint64_t members);
  std::optional<FindingSite> lastWriterOf(const std::byte* address);

  const ResidentGroup* running_ = nullptr;
  std::unordered_map<const std::byte*, CheckedGroup> residents_;  // By their local memory.
  unsigned groupSize_;
  std::uint64_t tracedAddress_;
  bool findsFootprint_;
};

}  // namespace heddle::emulation
