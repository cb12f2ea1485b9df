#pragma once

#include <llvm/ADT/MapVector.h>

#include "vector/widening.hpp"

namespace heddle::compiler {

/// The widest stride, in elements, that one contiguous access covers. Beyond it, most of the bytes moved would be gaps.
constexpr std::int64_t widestPitch = 4;

/// An address as a pointer that all lanes have in common, and a sum of indices.
class SplitAddress {
 public:
  /// Empty if the lanes have no common base.
  static std::optional<SplitAddress> of(Widening& to, llvm::Value* address);

  /// Whether the root is one of the kernel's buffer arguments.
  [[nodiscard]] bool isInBuffer() const;

  /// A power of two that divides the distance between any two lanes' addresses.
  [[nodiscard]] std::uint64_t leastDistance() const;

  /// Lane i has the address `base + indices[i] * scale`. The indices are signed, and have 32 bits where that is exact.
  struct Indexed {
    llvm::Value* base;
    llvm::Value* indices;
    std::uint64_t scale = 1;

    /// `index` is one of the indices, or a vector of them.
    llvm::Value* at(llvm::IRBuilder<>& builder, llvm::Value* index) const {
      return builder.CreateGEP(builder.getIntNTy(8 * scale), base, index);
    }
  };
  [[nodiscard]] Indexed indexed() const;

  /// A contiguous access with permuted lanes, as in a butterfly: lane i accesses element i ^ `flips` from `start`.
  struct Butterfly {
    llvm::Value* start;
    llvm::Value* flips;
  };
  std::optional<Butterfly> asButterfly(std::uint64_t elementBytes) const;

 private:
  explicit SplitAddress(Widening& to) : to_(to) {}

  using Term = std::pair<llvm::Value*, llvm::APInt>;

  [[nodiscard]] llvm::SmallVector<Term> ownTerms() const;
  [[nodiscard]] bool isNearRoot() const;
  [[nodiscard]] llvm::Value* sharedPart() const;
  llvm::Value* sumOf(bool uniformTerms, llvm::Type* type) const;

  Widening& to_;
  llvm::Value* root_ = nullptr;
  llvm::MapVector<llvm::Value*, llvm::APInt> terms_;
  llvm::APInt fixed_{64, 0};
};

/// Computes one lane of a value. Scalar code is cheaper than making the vector and extracting it.
llvm::Value* computeInLane(Widening& to, llvm::Value* value, llvm::Value* lane, unsigned depth = 0);

/// The address that lane 0 would have if it kept the stride of the active lanes. The address must not be varying.
llvm::Value* startOfLanes(Widening& to, llvm::Value* address);

}  // namespace heddle::compiler
