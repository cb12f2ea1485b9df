#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <span>

#include "check/object.hpp"
#include "compiler_protocol.hpp"
#include "emulator_core.hpp"
#include "heddle/footprint.hpp"

namespace heddle::emulation {

/// One allocation with the fast checker's stamps. A chunk of them is prepared when the kernel first comes to it, and
/// its memory is then saved for a bail-out. So the cost follows the bytes that the launch touches.
class StampedMemory {
 public:
  /// `whole` is the allocation's object. If the launch is likely to touch most of it, it `isDense`.
  StampedMemory(EmulatorCore& core, const abi::Object& whole, const protocol::FastCode& code, bool isDense);
  ~StampedMemory();

  /// The kernel may write this object, which lies in the allocation. No chunk may be prepared yet.
  void allowWrites(const abi::Object& object);

  [[nodiscard]] abi::Stamp* stampsOf(const abi::Object& object) const {
    return stamps_.data() + (object.begin - whole_.begin) / granule_;
  }

  [[nodiscard]] bool holds(const abi::Stamp* stamp) const {
    return stamp >= stamps_.data() && stamp < stamps_.data() + stamps_.size();
  }

  /// As in `abi::FastCheckState`. Any worker may call it.
  abi::Stamp prepare(abi::Stamp* stamp);

  // No group may be running during the rest.

  /// Gives every accessor the number 1, which frees all higher numbers.
  void renumber();

  /// Adds the accesses to an object.
  void addTo(Footprint& footprint, const abi::Object& object, const abi::Variable& variable);

  /// Ends a run, and returns the number of stamps that have an accessor. Only `undo` or `keep` may follow.
  std::uint64_t finishRun();

  /// Restores the contents, or records what is now written. Either leaves all chunks unprepared, for another run.
  void undo();
  void keep();

 private:
  static constexpr std::uint64_t stampsPerChunk = 1024;

  /// So many neighbours are in one stripe, so that a pass over its chunks reads long runs of memory.
  static constexpr std::uint64_t chunksPerRun = 16;

  struct Chunk {
    std::uint64_t first;  ///< Its first stamp.
    const std::byte* copy = nullptr;
    std::byte fill{};           ///< If there is no copy, every byte that may be written was this.
    bool hadUnwritten = false;  ///< And may be written.
    bool isCleared = false;     ///< `finishRun` has left its stamps unprepared, and none was `unwritten`.
  };

  [[nodiscard]] std::span<abi::Stamp> stampsOf(const Chunk& chunk) const;
  [[nodiscard]] std::span<std::byte> writableOf(const Chunk& chunk) const;
  void initialize(Chunk& chunk) const;
  void noteWritten(const Chunk& chunk) const;
  void forEachChunk(const std::function<void(Chunk&)>& work);
  void clear(const Chunk& chunk) const;

  EmulatorCore& core_;
  abi::Object whole_;
  std::uint64_t granule_;
  std::uint64_t step_;
  ShadowPool::Pages pages_;
  std::span<abi::Stamp> stamps_;
  std::byte* writableBegin_;
  std::byte* writableEnd_;
  std::atomic<std::uint64_t> copiedBytes_ = 0;

  /// A chunk is prepared under the lock of one stripe, which then lists it.
  struct alignas(64) Stripe {
    std::mutex mutex;
    std::vector<Chunk> chunks;
    std::atomic<unsigned> copies = 0;  ///< Counted for the ordering alone, since ThreadSanitizer takes no fences.
  };
  std::array<Stripe, 61> stripes_;
};

}  // namespace heddle::emulation
