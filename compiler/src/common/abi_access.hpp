#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstddef>

#include "kernel_abi.hpp"

namespace heddle::compiler {

/// Emits reads and writes of the structures in kernel_abi.hpp, starting from the running work-item.
class AbiAccess {
 public:
  /// If `item` is null, it emits `Intrinsic::WorkItem`, which a later pass resolves.
  explicit AbiAccess(llvm::IRBuilder<>& builder, llvm::Value* item = nullptr);

  [[nodiscard]] llvm::Value* item() const { return item_; }
  llvm::Value* group();
  llvm::Value* launch();

  /// `load` and `loadPointer` are invariant loads: only for members that do not change while the entry runs.
  llvm::LoadInst* load(llvm::Type* type, llvm::Value* base, std::size_t offset);
  llvm::Value* loadPointer(llvm::Value* base, std::size_t offset);

  llvm::LoadInst* loadChanging(llvm::Type* type, llvm::Value* base, std::size_t offset);
  void storeToItem(llvm::Value* value, std::size_t offset);

  /// Calls the member of `abi::Services` at this offset, with the work-item before the arguments.
  llvm::CallInst* callService(std::size_t offset, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments);
  llvm::CallInst* callWithItem(llvm::Value* callee, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments);
  llvm::Value* loadService(std::size_t offset);

 private:
  llvm::IRBuilder<>& builder_;
  llvm::Value* item_;
};

/// Stores a call's arguments, which all have 64 bits, in a new variable, and returns that.
llvm::Value* storeArguments(llvm::IRBuilder<>& builder, llvm::CallInst& call);

/// Whether the pointer leads into the running group's local memory.
llvm::Value* emitIsLocal(llvm::IRBuilder<>& builder, llvm::Value* pointer);

/// The module's `abi::Imports`.
llvm::GlobalVariable& importsOf(llvm::Module& module);

/// Emits `body` before the builder's place, to run only if the condition holds, which it seldom does.
void emitRarely(llvm::IRBuilder<>& builder, llvm::Value* condition, llvm::function_ref<void()> body);

/// The place after the function's allocas.
llvm::BasicBlock::iterator startOf(llvm::Function& function);

}  // namespace heddle::compiler
