#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "heddle/backend.hpp"
#include "heddle/detail/command_order.hpp"
#include "memory/definedness.hpp"
#include "memory/mapping.hpp"
#include "memory/page_protection.hpp"

namespace heddle::emulation {

/// An address as an offset from the allocation that it is in or near.
struct AllocationOffset {
  std::string label;
  std::uint64_t serial;  ///< Allocations are numbered from 1 in the order that they were made.
  std::int64_t offset;
  std::size_t size;
};

class DeviceMemory;

class Allocation : public backend::Memory, public std::enable_shared_from_this<Allocation> {
 public:
  Allocation(std::shared_ptr<DeviceMemory> owner, std::size_t bytes, std::string label, std::uint64_t serial,
             bool guarded);

  /// For memory of the host's, which counts as written.
  Allocation(std::shared_ptr<DeviceMemory> owner, std::span<std::byte> bytes, std::uint64_t serial);
  ~Allocation() override;

  static Allocation& of(const Buffer& buffer) { return static_cast<Allocation&>(buffer.memory()); }

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] std::uint64_t address() const override { return reinterpret_cast<std::uintptr_t>(data_); }
  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::vector<ByteRun> unwrittenBytes(std::size_t offset, std::size_t size) override;
  [[nodiscard]] std::vector<ByteRun> unwrittenElements(std::size_t offset, std::size_t size) override;
  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] std::optional<AllocationOffset> locate(const void* pointer) const;

  /// The caller must hold `DeviceMemory::definednessMutex`.
  [[nodiscard]] Definedness& written();

  /// Notes a transfer into it: from the host if `source` is null.
  void receive(std::uint64_t at, std::uint64_t bytes, const Buffer* source);

  /// An unchecked kernel may have written any of it.
  void assumeWritten() override { receive(0, size_, nullptr); }
  void markWritten(ByteRun bytes) override { receive(bytes.offset, bytes.size, nullptr); }

  /// A part that a pool allocator has handed out, or has taken back.
  struct Piece {
    ByteRun bytes;
    bool isLive;
  };
  void markPiece(ByteRun piece, bool isLive) override;

  /// For these four the caller must hold `DeviceMemory::definednessMutex`. The first gives null outside every piece.
  [[nodiscard]] const Piece* pieceAt(const std::byte* address) const;
  [[nodiscard]] bool hasPieces() const { return !pieces_.empty(); }
  void setPiece(ByteRun piece, bool isLive);
  void noteElementBytes(std::uint64_t bytes) { elementBytes_ = bytes; }

  void protect(const HostAccessHandler& onAccess) override;
  void revoke(const HostAccessHandler& onAccess) override;
  [[nodiscard]] std::shared_ptr<void> keepOpen() override;

 private:
  friend class DeviceMemory;

  void joinOwner();
  void leaveOwner();

  std::shared_ptr<DeviceMemory> owner_;
  Mapping mapping_;
  std::byte* data_;
  std::size_t size_;
  std::string label_;
  std::uint64_t serial_;
  Definedness written_;
  std::uint64_t elementBytes_ = 0;                       // As the last checked launch declared them; 0 if none has.
  std::map<std::size_t, Piece, std::greater<>> pieces_;  // By offset.
  std::optional<PageProtection> protection_;
  std::atomic<bool> mayHaveUnwritten_ = true;  // Lets unchecked work skip `definednessMutex`.
};

/// The global memory of one emulator. Its allocations keep it alive.
class DeviceMemory : public std::enable_shared_from_this<DeviceMemory> {
 public:
  /// The bytes start unwritten, and hold the fill pattern.
  std::shared_ptr<Allocation> allocate(std::size_t bytes, const std::string& label);

  std::shared_ptr<Allocation> adopt(std::span<std::byte> bytes);

  [[nodiscard]] std::optional<AllocationOffset> locate(const void* address) const;

  /// The allocation that holds the address, or null.
  [[nodiscard]] Allocation* find(const void* address) const;

  /// Below this, with a margin, 32 bits hold the distance between any two bytes of an allocation.
  static constexpr std::uint64_t largeBytes = (1ULL << 31) - (1 << 20);
  [[nodiscard]] bool hasLargeAllocation() const { return largeAllocations_ > 0; }

  [[nodiscard]] bool hasProtectedAllocation() const { return protectedAllocations_ > 0; }

  /// `Allocation::keepOpen` for each that is protected.
  [[nodiscard]] std::vector<std::shared_ptr<void>> keepAllOpen() const;

  /// An unchecked kernel may have written anything.
  void assumeAllWritten();

  /// Guards every allocation's `Definedness`. A checked launch holds it throughout.
  std::mutex definednessMutex;

  detail::CommandOrder order;
  std::atomic<unsigned> queues = 0;
  std::optional<CheckOptions> checks;  ///< Of the last launch that `order` followed. It is under `definednessMutex`.

 private:
  friend class Allocation;

  mutable std::mutex mutex_;
  std::map<const void*, Allocation*, std::greater<>> live_;  // By first byte.
  std::atomic<bool> mayHaveUnwritten_ = false;
  std::uint64_t allocationsMade_ = 0;
  std::atomic<unsigned> largeAllocations_ = 0;
  std::atomic<unsigned> protectedAllocations_ = 0;
};

/// The emulator's device addresses are pointers of this process.
inline std::byte* toPointer(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace heddle::emulation
