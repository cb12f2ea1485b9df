#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "heddle/backend.hpp"

namespace heddle::emulation {

/// Where an address lies, seen from the allocation in or beside which it is.
struct Whereabouts {
  std::string label;
  std::uint64_t serial;  ///< Allocations are numbered from 1 in the order that they were made.
  std::int64_t offset;
  std::size_t size;
};

/// The global memory of one emulator. Its allocations keep it alive.
class DeviceMemory : public std::enable_shared_from_this<DeviceMemory> {
 public:
  /// The bytes start as poison.
  std::shared_ptr<backend::Memory> allocate(std::size_t bytes, const std::string& label);

  [[nodiscard]] std::optional<Whereabouts> locate(const void* address) const;

 private:
  class Allocation;

  mutable std::mutex mutex_;
  std::set<const Allocation*> live_;
  std::uint64_t allocationsMade_ = 0;
};

/// The emulator's device addresses are pointers of this process.
inline std::byte* toPointer(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace heddle::emulation
