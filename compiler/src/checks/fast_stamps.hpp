#pragma once

#include "checks/stamp_plan.hpp"
#include "common/collective_call.hpp"

namespace heddle::compiler {

/// Emits the fast checks' use of stamps: the numbers that barriers advance, and each access's update.
class FastStamps {
 public:
  FastStamps(llvm::IRBuilder<>& prologue, llvm::Value* state, const StampPlan& plan,
             const protocol::NativeRequest& request);

  /// The builder's place is the access, which is to local or global memory. It stays there.
  void stamp(llvm::IRBuilder<>& builder, const MemoryAccess& access, abi::AccessKind kind, const Pointees& pointees,
             const FastObjects::Location& location);

  /// The addresses of the stamps of `bytes` of local memory, which a copy writes.
  llvm::SmallVector<llvm::Value*> stampsOfCopy(llvm::IRBuilder<>& builder, const Pointees& pointees,
                                               const FastObjects::Location& location, std::uint64_t bytes);

  /// The stamp of local memory that nobody but this work-item has accessed, with a write just now.
  llvm::Value* freshWrite(llvm::IRBuilder<>& builder) const;

  /// The builder's place is the barrier.
  void passBarrier(llvm::IRBuilder<>& builder, std::uint64_t spaces);

  /// The builder's place is a sub-group barrier on local memory. `isWhole` says that every lane is at it.
  void passSubGroupBarrier(llvm::IRBuilder<>& builder, llvm::Value* isWhole);

  /// A barrier that no access to stamped global memory can come before orders none, and needs no new numbers. So the
  /// loop of a tiled product uses up none. Call it last.
  void spareIntervals();

 private:
  struct Granules {
    llvm::Value* stamps;
    llvm::Value* offset;
    std::uint64_t granule;
    std::uint64_t step;
    std::uint64_t bytes;
  };

  void forEachStamp(llvm::IRBuilder<>& builder, const Granules& granules, llvm::function_ref<void(llvm::Value*)> use);
  void stampLocal(llvm::IRBuilder<>& builder, const Granules& granules, abi::Stamp kinds, llvm::Value* doubt);
  void stampGlobal(llvm::IRBuilder<>& builder, const Granules& granules, abi::Stamp kinds, llvm::Value* doubt);
  llvm::Value* member(llvm::IRBuilder<>& builder, std::size_t offset) const;

  llvm::Value* state_;
  const StampPlan& plan_;
  llvm::SmallPtrSet<const llvm::Instruction*, 16> quietReads_;
  bool hasEpochs_;
  bool hasCopies_;
  abi::Stamp globalStep_;
  abi::Stamp localStep_;  // A power of two, so that a number's low bits are its linear id.
  abi::Stamp subGroupStep_;
  llvm::Value* number_;
  llvm::Value* groupStart_;
  llvm::Value* firstTouches_;

  // The work-item's variables.
  llvm::Value* globalInterval_;
  llvm::Value* localInterval_;
  llvm::Value* epoch_;
  llvm::Value* turn_;

  llvm::SmallPtrSet<llvm::BasicBlock*, 8> globalUpdates_;
  llvm::SmallVector<llvm::Instruction*> globalAdvances_;
  std::size_t updates_ = 0;
};

}  // namespace heddle::compiler
