#pragma once

// Uniformity analysis: how each value differs among work-items that run together, and where they may diverge.

#include <llvm/ADT/DenseSet.h>

#include "vector/flow.hpp"

namespace heddle::compiler {

/// Unless it is varying, lane i has the value `first + i * stride`. The first lane need not be active.
struct VectorShape {
  static VectorShape varying() { return {.isVarying = true}; }

  [[nodiscard]] bool isUniform() const { return !isVarying && stride == 0; }

  /// Whether the first lane's value determines all the others.
  [[nodiscard]] bool isKnown() const { return !isVarying && isExact; }

  /// Whether the lanes differ only in the low bits, which hold the lane number.
  [[nodiscard]] bool isAligned(unsigned lanes) const {
    return isKnown() && stride == 1 && zeroBits >= llvm::Log2_32(lanes);
  }

  bool operator==(const VectorShape&) const = default;

  std::int64_t stride = 0;
  unsigned zeroBits = 0;  ///< The low bits of `first` that are 0.
  bool isExact = true;    ///< If false, the stride holds only for the low 32 bits, which may have wrapped.
  bool isVarying = false;
};

/// The work-items that the analysis compares, and what it may assume of them.
struct UniformityScope {
  unsigned lanes = 0;             ///< Neighbours in x, from a multiple of this. 0 stands for a whole group.
  bool loadsAgree = true;         ///< Loads from a uniform address are uniform.
  bool ignoresReturning = false;  ///< A branch is not divergent if one of its paths only returns.
  bool isHelper = false;          ///< The function is no region, and all of its parameters are varying.
};

class Uniformity {
 public:
  /// Unless it is a helper, the function has the parameters of `ItemParameter`.
  Uniformity(const Flow& flow, UniformityScope scope);

  [[nodiscard]] VectorShape of(const llvm::Value* value) const;
  [[nodiscard]] const Flow& flow() const { return flow_; }

  /// Whether the node may run for only some of the work-items that entered its level together.
  [[nodiscard]] bool isMasked(const Level::Node& node) const { return masked_.contains(&node); }

  /// Whether some work-items may leave the loop while others go on.
  [[nodiscard]] bool isDivergent(const Level& level) const { return isMasked(level.nodes[level.again()]); }

  /// Whether work-items may reach the block by different paths, or in different iterations.
  [[nodiscard]] bool isJoin(const llvm::BasicBlock* block) const { return joins_.contains(block); }

  /// Whether either all work-items reach the block or none does.
  [[nodiscard]] bool isConverged(const llvm::BasicBlock* block) const;

 private:
  bool update(llvm::Instruction& instruction);
  void propagateDivergence(const llvm::BasicBlock& block);
  [[nodiscard]] VectorShape derive(const llvm::Instruction& instruction) const;
  [[nodiscard]] VectorShape ofPhi(const llvm::PHINode& phi) const;
  [[nodiscard]] VectorShape ofLaneOperation(const llvm::CallInst& call) const;

  const Flow& flow_;
  UniformityScope scope_;
  llvm::DenseMap<const llvm::Value*, VectorShape> shapes_;
  llvm::DenseSet<const llvm::Instruction*> divergent_;
  llvm::DenseSet<const Level::Node*> masked_;
  llvm::DenseSet<const llvm::BasicBlock*> joins_;
};

/// The shape of a value that a uniform condition picks from two: their join in the lattice.
VectorShape either(const VectorShape& left, const VectorShape& right);

/// The shape of an instruction that has no varying operand, and at least one with a stride.
VectorShape strideOf(const llvm::Instruction& instruction, const Uniformity& uniformity, unsigned lanes);

}  // namespace heddle::compiler
