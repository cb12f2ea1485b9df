#pragma once

// The bulk copies of sm_90: runs of bytes, and boxes of tensors.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "run/work_item.hpp"

namespace heddle::emulation {

/// One bulk copy, as the runs of bytes that it moves.
class BulkTransfer {
 public:
  /// Bytes that are neighbours on both sides. They have no source if they lie past the edge of a tensor.
  struct Run {
    std::byte* to;
    std::byte* from;
    std::uint64_t bytes;
  };

  /// If a GPU would fault on the copy, this reports it and ends the work-item. `map` is null unless it is of a tensor.
  BulkTransfer(WorkItem& item, const abi::BulkCopy& copy, const std::byte* map);

  /// Null unless the copy is of a tensor.
  static std::byte* mapOf(const abi::BulkCopy& copy);

  /// Where its bytes in global memory start, or those of its whole tensor.
  [[nodiscard]] std::byte* global() const { return global_; }

  /// Returns the bytes that an mbarrier counts.
  std::uint32_t forEachRun(const std::function<void(const Run&)>& visit) const;

  /// Copies, fills or reduces.
  void move(const Run& run) const;

 private:
  void validate(WorkItem& item) const;
  void visitRow(std::byte* global, std::byte* shared, const std::function<void(const Run&)>& visit) const;
  [[nodiscard]] std::uint64_t sizeOf(unsigned axis) const;

  const abi::BulkCopy& copy_;
  abi::TensorMap map_{};
  bool stores_;
  std::byte* global_;
  std::byte* shared_;
};

/// As `abi::Services::bulkCopy`.
std::uint32_t copyInBulk(abi::WorkItem* caller, const abi::BulkCopy* copy);

}  // namespace heddle::emulation
