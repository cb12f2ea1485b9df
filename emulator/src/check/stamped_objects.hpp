#pragma once

#include <deque>
#include <map>
#include <shared_mutex>

#include "check/fast_checker.hpp"
#include "check/stamped_memory.hpp"

namespace heddle::emulation {

/// A launch's objects as the fast checks see them: what is done to the stamps of each, and where those are.
class StampedObjects {
 public:
  StampedObjects(EmulatorCore& core, const LaunchPlan& plan, const FastRequest& request);

  /// Why the code could miss a defect with these arguments. Unless the reason is empty, nothing else may be called.
  [[nodiscard]] const FastVerdict& objection() const { return objection_; }

  /// One for each variable, for a worker with these stamps of local memory.
  [[nodiscard]] std::vector<abi::FastCheckedObject> describe(abi::Stamp* localStamps) const;

  // As in `abi::FastCheckState`, for any worker.
  const abi::FastCheckedObject& find(const std::byte* pointer);
  StampedMemory& memoryOf(const abi::Stamp* stamp);

  /// Whether `find` gives this object for every address in it. An allocation with pieces has other objects inside.
  [[nodiscard]] bool isWholeAnswer(const abi::FastCheckedObject& object) const;

  /// Empty if it is no variable's index.
  [[nodiscard]] std::string nameOf(std::size_t variable) const {
    return variable < variables_.size() ? variables_[variable].name->name : "";
  }

  /// No group may be running.
  [[nodiscard]] std::deque<StampedMemory>& memories() { return memories_; }
  [[nodiscard]] Footprint footprint();

 private:
  [[nodiscard]] const abi::Variable& variableOf(const abi::Object& object) const;
  [[nodiscard]] abi::Stamping stampingOf(const abi::Object& object, bool isVariable) const;
  [[nodiscard]] std::string objectionTo(const abi::Object& object, abi::Stamping stamping) const;
  [[nodiscard]] std::string objectionToStamps(const abi::Object& object) const;
  abi::FastCheckedObject place(const abi::Object& object, abi::Stamping stamping, bool mayBeWritten);

  EmulatorCore& core_;
  const FastRequest& request_;
  bool findsFootprint_;
  std::uint64_t items_;
  HappensBefore unusedOrder_{true, 1, 1, false};
  LaunchObjects objects_;
  std::span<const abi::Object> variables_;
  FastVerdict objection_;
  std::vector<abi::FastCheckedObject> described_;

  std::shared_mutex mutex_;  // For the rest, while groups run.
  std::deque<StampedMemory> memories_;
  std::map<const void*, StampedMemory*> byOwner_;  // By the allocation's start; for a footprint, by the object.
  std::map<const abi::Stamp*, StampedMemory*, std::greater<>> byStamps_;
  std::map<const abi::Object*, abi::FastCheckedObject> found_;
};

}  // namespace heddle::emulation
