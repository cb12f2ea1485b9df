#pragma once

#include "checks/check_table.hpp"
#include "checks/passes.hpp"

namespace heddle::compiler {

/// For fast checks with watched variables: tells the full checker's race detector of their accesses, and of all that
/// may order them. In each call the builder's place is the instruction.
class Watches {
 public:
  explicit Watches(CheckTableBuilder& table);

  void access(llvm::IRBuilder<>& builder, const MemoryAccess& access, ClassifiedAccess classified,
              llvm::Value* variable);
  void fence(llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope);
  void barrier(llvm::IRBuilder<>& builder, std::uint64_t spaces);

  /// The detector is not told of sub-group operations, which order more than it then knows.
  void omitSubGroupOperation() { isExact_ = false; }

  /// As `protocol::FastCode::watchesExactly`.
  [[nodiscard]] bool isExact() const { return isExact_; }

 private:
  void callFence(llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope);

  CheckTableBuilder& table_;
  llvm::SmallPtrSet<const llvm::Instruction*, 4> groupFences_;
  bool isExact_;
};

}  // namespace heddle::compiler
