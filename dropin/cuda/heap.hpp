#pragma once

#include <deque>
#include <heddle/backend.hpp>
#include <map>

#include "cuda/failure.hpp"
#include "session/regions.hpp"
#include "session/session.hpp"

namespace heddle::dropin {

/// A part of a block that a pool allocator has handed out.
struct Piece {
  Buffer buffer;
  HostStack made;
  std::optional<HostStack> freed;

  [[nodiscard]] bool isLive() const { return !freed; }
};

/// The bytes that are allocated, and the most that have been.
struct Usage {
  std::uint64_t now = 0;
  std::uint64_t most = 0;
};

/// What the blocks of one of the runtime's pools share, or those of a device's graphs.
struct Pooling {
  Usage usage;
  std::map<int, cudaMemAccessFlags> access;  ///< Of other devices.
};

/// What a program has said of managed memory.
struct Hints {
  bool isReadMostly = false;
  int preferred = cudaInvalidDeviceId;
  int lastPrefetch = cudaInvalidDeviceId;
  std::set<int> accessors;
};

struct Block {
  /// A `Variable` is the runtime's to free: also a texture object, or a graph's condition.
  enum class Kind { Device, Managed, Pinned, Variable, Registered };

  Buffer buffer;
  Kind kind;
  int device;
  HostStack made;
  std::shared_ptr<Pooling> pooling;
  unsigned flags = 0;
  Hints hints;
  bool isOfGraph = false;
  bool isPitched = false;
  const void* owner = nullptr;                            ///< A context of the driver's.
  std::map<std::uint64_t, Piece, std::greater<>> pieces;  ///< By address.

  /// The piece that holds the address, or that is live and ends there; or null.
  [[nodiscard]] const Piece* pieceAt(std::uint64_t address) const;

  [[nodiscard]] bool isForHostToo() const { return kind != Kind::Device && kind != Kind::Variable; }
};

/// The program's allocations, live and lately freed. Under the checks, a host that touches device memory faults, and
/// the heap reports that and lets it go on.
class Heap {
 public:
  /// `mutex` guards the heap. The handler of a host access's fault takes it too.
  Heap(Session& session, std::recursive_mutex& mutex);

  void* allocate(std::size_t bytes, Block::Kind kind, int device, std::shared_ptr<Pooling> pooling = nullptr);
  void addVariable(const Buffer& buffer, int device);
  void removeVariable(std::uint64_t address);
  Block& addRegistered(std::span<std::byte> bytes, int device);

  /// A graph's memory keeps its address, and is live only from a `revive` to the next `free`.
  void* reserveForGraph(std::size_t bytes, int device, std::shared_ptr<Pooling> pooling);
  const Block& revive(std::uint64_t address);
  [[nodiscard]] bool isOfGraph(std::uint64_t address) const;

  /// Frees the live block that starts here, of whatever kind.
  void release(std::uint64_t address);

  /// Throws `CallFailure` unless the address is the start of a live block that this way of freeing takes.
  void free(std::uint64_t address, bool isPinned);

  /// As in <heddle/pool.h>. They throw `CallFailure`.
  void markAllocated(std::uint64_t address, std::size_t bytes);
  void markFreed(std::uint64_t address);
  [[nodiscard]] bool isInFreedPiece(std::uint64_t address) const;

  /// Frees every live block of the device. Under the checks, each is reported as a leak.
  void freeAll(int device);
  void freeOwnedBy(const void* owner);
  void reportLeaks(std::optional<int> device = std::nullopt);

  /// The block that holds the address, or that is within `margin` of it; or null.
  Block* find(std::uint64_t address, std::uint64_t margin = 0);

  /// The sites of the free and of the allocation, if the address is in freed memory.
  [[nodiscard]] std::optional<std::vector<FindingSite>> historyOfFreed(std::uint64_t address) const;

  [[nodiscard]] std::uint64_t bytesInUse() const { return bytesInUse_; }

  [[nodiscard]] bool hasManaged() const { return managedCount_ > 0; }

  /// Tells the checks that the host may have written all that it can reach.
  void assumeHostWrites();

 private:
  struct Freed {
    Buffer revoked;  ///< It keeps the addresses reserved.
    HostStack made;
    HostStack freed;
  };

  [[nodiscard]] const Piece* pieceAt(std::uint64_t address) const;
  Block& makeLive(Block block);
  void reportHostAccess(std::uint64_t address);

  Session& session_;
  std::recursive_mutex& mutex_;
  std::map<std::uint64_t, Block> live_;
  std::map<std::uint64_t, Freed, std::greater<>> freed_;
  std::map<std::uint64_t, std::pair<Block, HostStack>, std::greater<>> dormant_;  // Of graphs, with their last frees.
  std::deque<std::uint64_t> freedInOrder_;
  std::set<std::uint64_t> forHostToo_;
  std::uint64_t managedCount_ = 0;
  std::uint64_t bytesInUse_ = 0;
  std::uint64_t bytesRemembered_ = 0;
};

Finding useAfterFree(std::string message, std::vector<FindingSite> history);

}  // namespace heddle::dropin
