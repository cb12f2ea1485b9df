#pragma once

// The checks of sm_90's asynchronous operations and of clusters. An operation is made at once, and its accesses are
// recorded as a copy's. They happen before another access only through the operation's wait.

#include <map>
#include <vector>

#include "check/object.hpp"
#include "check/proxy_fences.hpp"
#include "run/work_item.hpp"

namespace heddle::emulation {

/// A thread's operations that complete in order, in the batches that it commits.
struct Batches {
  void commit() { ends.push_back(next); }

  /// The time below which operations are complete once all batches are but the `spared` newest.
  [[nodiscard]] Time doneBelow(std::uint64_t spared) const {
    return ends.size() > spared ? ends[ends.size() - spared - 1] : 0;
  }

  Time next = 0;  ///< Past that of its last operation.
  std::vector<Time> ends;
};

struct AsyncThread {
  Batches stores;
  unsigned lastStore = 0;  ///< Its probe.
  Time sourcesRead = 0;

  Batches products;
  Time productsDone = 0;
  bool hasFencedRegisters = false;  ///< It has made a `wgmma.fence`, and used no accumulator since.
  bool hasEverFenced = false;

  std::uint64_t polled = 0;  ///< What `__HEDDLE_POLL` said, until it departs.
};

/// An access of another group's, to this one's local memory.
struct RemoteAccess {
  Record record;
  std::uint64_t clusterArrivals;  ///< Those that its work-item had made.
  const abi::Object* object;
  const std::byte* address;
  std::uint64_t bytes;
};

/// What these checks keep for a resident group.
struct AsyncGroup {
  void start(std::size_t size);
  AsyncThread& thread(std::size_t item) {
    threads.resize(size);
    return threads[item];
  }

  std::size_t size = 0;
  std::vector<AsyncThread> threads;  ///< Empty until one is asked for.
  ProxyFences fences;
  std::map<std::uint64_t, unsigned>
      unawaited;  ///< By an mbarrier's key, the probe of a copy that nobody has waited for.
  std::map<std::pair<const void*, unsigned>, RemoteAccess> visitors;  ///< The latest of each group's work-item.
  std::uint64_t clusterPhasesPassed = 0;
  bool hasEnded = false;
};

class ResidentGroup;

namespace checking {

/// The steps from `__HEDDLE_ARRIVE` on.
void takeAsyncStep(abi::WorkItem* item, std::uint32_t probe, __heddle_step step, std::uint64_t value);

/// As in `abi::CheckServices`.
std::uint32_t bulkCopy(abi::WorkItem* item, std::uint32_t probe, const abi::Object* target, const abi::Object* source,
                       const abi::BulkCopy* copy);

/// Call it before an asynchronous read is observed.
void requireProxyFence(abi::WorkItem* item, const abi::Object& object, const std::byte* address, std::uint64_t bytes,
                       unsigned probe);

/// For an access to the local memory of another group of the cluster: that group's object. Otherwise `object`.
const abi::Object* visitPeer(abi::WorkItem* item, const abi::Object* object, const std::byte* address,
                             std::uint64_t bytes, abi::Access access);

/// Reports what may still use the local memory of a group that has ended.
void endAsyncGroup(const ResidentGroup& group);

}  // namespace checking
}  // namespace heddle::emulation
