#pragma once

#include <llvm/ADT/MapVector.h>

#include "vector/widening.hpp"

namespace heddle::compiler {

/// Beyond this many elements from one lane to the next, most of what is moved would be gaps.
constexpr std::int64_t widestPitch = 4;

/// An address as a pointer that all lanes have in common, and a sum of indices.
class SplitAddress {
 public:
  /// Empty if they have none, or may lie 2 GiB or more from it.
  static std::optional<SplitAddress> of(Widening& to, llvm::Value* address);

  llvm::Value* root() const { return to_.first(root_); }

  /// Whether the root is one of the kernel's buffer arguments.
  [[nodiscard]] bool isInBuffer() const;

  /// Each lane's distance from the root. It has 32 bits unless an index is wild enough for more.
  llvm::Value* offsets() const;

  /// The lanes are a row of elements in another order, as in a butterfly: lane i has the place i ^ `flips`.
  struct Butterfly {
    llvm::Value* row;
    llvm::Value* flips;
  };
  std::optional<Butterfly> asButterfly(std::uint64_t elementBytes) const;

 private:
  explicit SplitAddress(Widening& to) : to_(to) {}

  llvm::Value* sumOf(bool uniformTerms, llvm::Type* type) const;

  Widening& to_;
  llvm::Value* root_ = nullptr;
  llvm::MapVector<llvm::Value*, llvm::APInt> terms_;
  llvm::APInt fixed_{64, 0};
};

}  // namespace heddle::compiler
