#pragma once

// The calls that the normal form has beside LLVM's own. heddle_intrinsics.h declares those that headers use.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <array>
#include <cstdint>
#include <optional>

#include "heddle_intrinsics.h"

namespace heddle::compiler {

/// Each has a row in the table of intrinsics.cpp.
enum class Intrinsic {
  Query,
  Barrier,
  Fence,
  GroupCollective,
  SubGroupCollective,
  Print,  ///< (format, ...)
  Stop,   ///< (abi::StopReason, text)
  Sleep,
  Clock,
  Allocate,  ///< (bytes)
  Free,
  SpaceOf,
  LocalMemory,  ///< That of the first group of the cluster.
  DynamicLocalBytes,
  Matrix,          ///< See `MatrixCall`.
  BulkCopy,        ///< (the members of abi::BulkCopy), and gives the bytes moved.
  ClusterSize,     ///< (an axis, or abi::isClusterExplicit)
  ClusterBarrier,  ///< (whether it waits, or else arrives), and gives the barrier's key.

  // Hints for the checkers.
  BeginCopy,
  EndCopy,
  AwaitCopies,
  BeginOwnCopy,  ///< (the target, its bytes). It is the work-item's alone, and `EndCopy` follows.
  CopyStep,      ///< (a __heddle_step of copies, its value)
  BarrierStep,   ///< (a __heddle_step of barriers, its key)
  AsyncStep,     ///< (any other __heddle_step, its value)
  GroupArgument,
  Bound,      ///< (a Span's data, an index, its size), and gives the index.
  Subscript,  ///< (an array, an index, its size, an abi::Indexed), and gives the index.

  // The native stage adds these, and takes them out again.
  Spin,       ///< (whether a loop's last iteration changed nothing, whether its spin wait has just ended)
  LeaveLoop,  ///< (whether the loop was spinning)
  Yield,      ///< (whether a loop has polled often enough to let others run)
  WorkItem,   ///< The running abi::WorkItem.

  // The vectoriser adds and removes these. vector/passes.hpp names their arguments.
  Sync,
  Leave,
  Lanes,
  MatrixLanes,

  /// (a meter of an analysed launch, its abi::MeterKind, the linear id, a hash of the iterations, the value)
  Meter,

  // The fast checks are made of these.
  BailOutIf,  ///< (whether the launch may have a defect, the doubt for `abi::FastCheckState::bailOut`)
  /// Each begins with an abi::Stamp* and the access's kinds. Then: (the abi::FastCheckState)
  AddKinds,
  /// (the doubt, the work-item's number, its interval's first, its epoch's first, the bits of a sub-group's number or
  /// -1)
  StampLocal,
  /// (the doubt, the work-item's number, its interval's first, its group's first, how many numbers its group has taken,
  /// its count of first touches, the abi::FastCheckState)
  StampGlobal,
};

/// The parts of the compiler that must know what each intrinsic means.
enum class Consumer { Fibers, Vectorizer, FullChecker, FastChecker, Translator };

/// `Refused` is first, so that a row which leaves a consumer out refuses.
enum class Treatment {
  Refused,  ///< The vectoriser and the fast checker decline the kernel. For the others the compile fails.
  Handled,
  Ignored,  ///< A checker adds nothing to the call, and the others delete it.
};

enum class MemoryEffect {
  None,
  Private,  ///< It touches only the runtime's state, so the kernel's loads and stores may move across it.
  Any
};

/// Whom a work-item waits for in the call. Others may run meanwhile.
enum class Wait { Nobody, SubGroup, Group, Anybody };

struct IntrinsicInfo {
  Intrinsic intrinsic;
  llvm::StringLiteral name;  ///< Without "__heddle_".
  /// The result, and then the parameters: v is void, b i1, i i32, l i64, p any pointer, w an array of i32, and a dot
  /// further arguments.
  llvm::StringLiteral type;
  MemoryEffect memory;
  Wait wait;
  std::array<Treatment, 5> treatments;  ///< By `Consumer`.
  llvm::StringLiteral description;      ///< Completes "the kernel has ...".
  int passesOn = -1;                    ///< The argument that replaces the result when a call is deleted.

  [[nodiscard]] Treatment treatmentBy(Consumer consumer) const {
    return treatments.at(static_cast<std::size_t>(consumer));
  }
};

const IntrinsicInfo& infoOf(Intrinsic intrinsic);

/// Throws `Declined` for the vectoriser and the fast checker, and `Refusal` for the other consumers.
[[noreturn]] void refuse(Consumer consumer, const llvm::Instruction& place, const llvm::Twine& what);

/// Like `refuse`, with the intrinsic's description as the reason.
[[noreturn]] void refuseIntrinsic(Consumer consumer, const llvm::CallInst& call);

/// Refuses the first call in the module that the table does not let the consumer take.
void admitIntrinsics(llvm::Module& module, Consumer consumer);

void deleteIgnoredIntrinsics(llvm::Module& module, Consumer consumer);

/// Whether the function is declared with the type in its row.
bool hasRightType(const llvm::Function& function, Intrinsic intrinsic);

/// Tells the optimiser that it may move, merge and delete the calls, if the function is an intrinsic with no effect.
void markIfPure(llvm::Function& function);

/// NVPTX's address spaces, which the normal form keeps. CPUs treat them all alike.
enum AddressSpace : unsigned { Generic = 0, Global = 1, Local = 3, Constant = 4 };

/// `resultWords` is for an intrinsic that gives an array. Each length has a function of its own.
llvm::CallInst* callIntrinsic(llvm::IRBuilder<>& builder, Intrinsic intrinsic, llvm::ArrayRef<llvm::Value*> arguments,
                              unsigned resultWords = 0);

std::optional<Intrinsic> intrinsicOf(const llvm::Function& function);
std::optional<Intrinsic> intrinsicOf(const llvm::Value& value);

llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Module& module, Intrinsic intrinsic);
llvm::SmallVector<llvm::CallInst*> callsIn(llvm::Function& function, Intrinsic intrinsic);

void bailOutIf(llvm::IRBuilder<>& builder, llvm::Value* fails, llvm::Value* doubt = nullptr);

llvm::Value* emitQuery(llvm::IRBuilder<>& builder, unsigned what, unsigned dimension);

/// Past the third dimension a size is 1, and an id is 0.
inline bool asksForSize(std::uint64_t what) {
  return what == __HEDDLE_LOCAL_SIZE || what == __HEDDLE_FULL_LOCAL_SIZE || what == __HEDDLE_GROUP_COUNT ||
         what == __HEDDLE_GLOBAL_SIZE;
}

inline bool isWait(Intrinsic intrinsic) { return infoOf(intrinsic).wait != Wait::Nobody; }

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
  llvm::AtomicOrdering order = llvm::AtomicOrdering::Monotonic;
};

/// For `__HEDDLE_SCOPE_GROUP` and its kin.
llvm::SyncScope::ID syncScopeOf(llvm::LLVMContext& context, unsigned scope);

/// Returns the old value. `expected` is used only by a compare-and-exchange.
llvm::Value* emitAtomic(llvm::IRBuilder<>& builder, AtomicOperation operation, llvm::Value* pointer,
                        llvm::Value* operand, llvm::Value* expected);

/// Marks a global as the module's variable with this index, which lives in device memory.
void setSymbolIndex(llvm::GlobalVariable& variable, unsigned index);
std::optional<unsigned> symbolIndexOf(const llvm::GlobalVariable& variable);

}  // namespace heddle::compiler
