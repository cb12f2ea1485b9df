#pragma once

#include "checks/fast_stamps.hpp"

namespace heddle::compiler {

/// Emits the fast checks of a work-item's own asynchronous copies, such as `cp.async`. The target's stamps are
/// `stamp::inFlight` until the wait, which then stamps them as written. Each work-item keeps its copies in a queue.
class FastCopies {
 public:
  FastCopies(llvm::IRBuilder<>& prologue, const FastStamps& stamps);

  /// Whether the access is part of a copy.
  [[nodiscard]] bool makes(const llvm::Instruction& access) const { return accesses_.contains(&access); }

  /// Each takes a call of the kernel's. `places` are the addresses of the target's stamps, `spacing` bytes apart.
  void begin(llvm::CallInst& call, llvm::ArrayRef<llvm::Value*> places, std::uint64_t spacing);
  void takeStep(llvm::CallInst& call) { steps_.push_back(&call); }

  /// Call it when the kernel has been walked, since the queue's layout depends on all of its copies.
  void emit();

 private:
  struct Copy {
    llvm::CallInst* end;
    llvm::SmallVector<llvm::Value*> places;
  };

  static llvm::Value* slot(llvm::IRBuilder<>& builder, llvm::AllocaInst* ring, llvm::Value* count);
  void enqueue(const Copy& copy);
  void commit(llvm::IRBuilder<>& builder);
  void wait(llvm::IRBuilder<>& builder, std::uint64_t spared);

  llvm::IRBuilder<>& prologue_;
  llvm::Function& kernel_;
  const FastStamps& stamps_;
  llvm::DenseMap<const llvm::CallInst*, llvm::CallInst*> ends_;
  llvm::SmallPtrSet<const llvm::Instruction*, 8> accesses_;
  std::vector<Copy> copies_;
  std::vector<llvm::CallInst*> steps_;

  // The work-item's variables. An entry of the queue is the address of the first of `stampsPerEntry_` stamps.
  llvm::AllocaInst* queue_ = nullptr;
  llvm::AllocaInst* batchEnds_ = nullptr;
  llvm::Value* begun_ = nullptr;
  llvm::Value* completed_ = nullptr;
  llvm::Value* commits_ = nullptr;
  std::size_t stampsPerEntry_ = ~0ULL;
  std::uint64_t spacing_ = 0;
};

}  // namespace heddle::compiler
