#pragma once

// The calls that the normal form has beside LLVM's own. heddle_intrinsics.h declares those that headers use.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <optional>

#include "heddle_intrinsics.h"

namespace heddle::compiler {

enum class Intrinsic {
  Query,
  Barrier,
  Fence,
  GroupCollective,
  SubGroupCollective,
  Print,  ///< (format, ...)
  Stop,   ///< (abi::StopReason, text)

  // Only the checks heed these.
  BeginCopy,
  EndCopy,
  AwaitCopies,
  Bound,  ///< (a Span's data, an index, its size), and gives the index.

  // The native stage adds these, and takes them out again.
  Lap,        ///< (whether a loop's last iteration was futile, whether its wait has just ended)
  LeaveLoop,  ///< (whether its last iteration was futile)
  WorkItem,   ///< The running abi::WorkItem.

  // So does the vector engine, whose passes.hpp names their arguments.
  Meet,
  Leave,
  Lanes,

  // A screen has these.
  Doubt,  ///< (whether to give up)
  Touch,  ///< (an abi::Stamp, the kinds of access, the work-item's number, its epoch's first, its group's first)
};

/// NVPTX's address spaces, which the normal form keeps. CPUs treat them all alike.
enum AddressSpace : unsigned { Generic = 0, Global = 1, Local = 3, Constant = 4 };

llvm::CallInst* callIntrinsic(llvm::IRBuilder<>& builder, Intrinsic intrinsic, llvm::ArrayRef<llvm::Value*> arguments);

std::optional<Intrinsic> intrinsicOf(const llvm::Function& function);
std::optional<Intrinsic> intrinsicOf(const llvm::Value& value);

llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Module& module, Intrinsic intrinsic);
llvm::SmallVector<llvm::CallInst*> callsIn(llvm::Function& function, Intrinsic intrinsic);

llvm::Value* emitQuery(llvm::IRBuilder<>& builder, unsigned what, unsigned dimension);

/// Whether other work-items may run during the call.
bool isWait(Intrinsic intrinsic);

/// Takes out the intrinsics that only the checks heed.
void dropCheckHints(llvm::Module& module);

std::uint64_t constantArgument(const llvm::CallInst& call, unsigned index);

/// Calls `__heddle_<name>` in the built-in library.
llvm::CallInst* callLibrary(llvm::IRBuilder<>& builder, const llvm::Twine& name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments);

/// Whether the function is an intrinsic or one of the library's.
bool isHeddles(const llvm::Function& function);

struct AtomicOperation {
  unsigned op;  ///< __HEDDLE_ADD and its kin.
  bool isSigned;
  unsigned scope;
};

/// Returns the old value. `expected` is used only by a compare-and-exchange.
llvm::Value* emitAtomic(llvm::IRBuilder<>& builder, AtomicOperation operation, llvm::Value* pointer,
                        llvm::Value* operand, llvm::Value* expected);

/// Marks a global as the module's variable with this index, which lives in device memory.
void setSymbolIndex(llvm::GlobalVariable& variable, unsigned index);
std::optional<unsigned> symbolIndexOf(const llvm::GlobalVariable& variable);

}  // namespace heddle::compiler
