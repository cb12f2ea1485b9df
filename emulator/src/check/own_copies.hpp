#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "check/record.hpp"

namespace heddle::emulation {

/// An asynchronous copy that one work-item makes and waits for, as with PTX's `cp.async`.
struct OwnCopy {
  unsigned probe;
  const abi::Object* object;  ///< Null if the target cannot race.
  std::byte* target;
  std::uint64_t bytes;
  Time time = 0;
  std::uint64_t batch = 0;  ///< How many commits its work-item had made before it.
};

/// One group's own copies that are in flight. A copy's time identifies it.
class OwnCopies {
 public:
  void clear();
  void begin(unsigned item, OwnCopy copy);
  void commit(unsigned item) { ++byItem_[item].commits; }

  /// Completes the work-item's committed copies but for the `spared` newest batches, and returns them.
  std::vector<OwnCopy> wait(unsigned item, std::uint64_t spared);

  /// The work-item's copies so far complete with the next `completeAttached` of this key.
  void attach(unsigned item, std::uint64_t key);
  void completeAttached(std::uint64_t key);

  /// The probes of the copies in flight, but for those that a pipeline fetched ahead: it committed them, and has waited
  /// for earlier ones. They fill stages that nobody reads, and CUTLASS's own kernels end with some.
  [[nodiscard]] std::vector<unsigned> forgotten() const;

  /// With their probes.
  [[nodiscard]] const std::map<Time, unsigned>& inFlight() const { return inFlight_; }
  [[nodiscard]] bool hasHadAny() const { return !byItem_.empty(); }

 private:
  struct OfItem {
    std::deque<OwnCopy> copies;
    std::uint64_t commits = 0;
    bool hasCompletedAny = false;
  };

  std::unordered_map<unsigned, OfItem> byItem_;
  std::unordered_map<std::uint64_t, std::vector<Time>> attached_;
  std::map<Time, unsigned> inFlight_;
};

}  // namespace heddle::emulation
