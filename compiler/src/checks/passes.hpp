#pragma once

// The steps that put the checks into a kernel. They come before any optimisation, which would move and merge the very
// accesses that are to be judged.

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "check_abi.hpp"
#include "compiler_protocol.hpp"

namespace heddle::compiler {

/// Puts an identifying label before the code of each function whose address is taken. Every variant needs the labels,
/// since a checked kernel may be handed a pointer from unchecked code.
void labelPointedFunctions(llvm::Module& module);

/// Makes the kernel call copies of its helpers directly, even where the source calls through a pointer. Function
/// pointers still lead to the unchecked originals, which any kernel may call.
void callCopiesDirectly(llvm::Function& kernel);

/// Whether it is a function of the built-in library whose accesses the checks would otherwise miss.
bool mustBeLinkedBeforeChecks(const llvm::Function& function);

/// Instruments the kernel, and the helpers that cannot be inlined, for the full checker. Adds the `abi::CheckTable`.
void addFullChecks(llvm::Function& kernel, const protocol::NativeRequest& request);

/// Instruments the kernel for the fast checker, and adds the `abi::CheckTable`.
protocol::FastCode addFastChecks(llvm::Function& kernel, const protocol::NativeRequest& request);

/// `exposeToChecks` for the fast checker. What remains is one function whose accesses are loads, stores and atomics,
/// but for fills of private variables.
void exposeToFastChecks(llvm::Function& kernel, bool watches);

/// The reads of local memory that no write to their array shares a barrier interval with.
llvm::SmallPtrSet<const llvm::Instruction*, 16> findQuietReads(llvm::Function& kernel);

/// Stands for all of a kernel's `extern __shared__` arrays, which are one memory. Any other object stands for itself.
const llvm::Value* memoryOf(const llvm::Value* object);

bool isChecked(const llvm::Function& function);

/// Inlines all but recursion, then runs `exposeAccesses`, `markSubscripts`, `markSource` and `promoteSoundVariables`.
/// Returns the kernel and the functions that it still calls.
llvm::SmallVector<llvm::Function*> exposeToChecks(llvm::Function& kernel);

/// Rewrites each access to cover exactly the bytes that the source accesses.
void exposeAccesses(llvm::Function& function);

/// Adds an `Intrinsic::Subscript` for each index that could leave its vector, member or row without leaving the object.
void markSubscripts(llvm::Function& function);

// What `markSource` notes, as metadata.
constexpr llvm::StringLiteral computesMark = "heddle.computes";    ///< On the user's own arithmetic.
constexpr llvm::StringLiteral unwrittenMark = "heddle.unwritten";  ///< On a variable's first value, with its name.
constexpr llvm::StringLiteral takenMark = "heddle.taken";          ///< On a value that was read from a variable.
constexpr llvm::StringLiteral statementMark = "heddle.statement";  ///< On a store and on the reads that it is made of.
constexpr llvm::StringLiteral updateMark = "heddle.update";        ///< On a store and on a read of the same element.

/// Notes what promoting the variables would lose: their declarations, their reads, and which arithmetic is the user's.
void markSource(llvm::Function& function);

/// Puts in registers each variable whose accesses are all known to be sound. The rest are checked as memory.
void promoteSoundVariables(llvm::Function& function);

/// The part of that which is right for a function that will be inlined. It also deletes what no check will look at.
void shrinkHelper(llvm::Function& function);

/// A load, a store or an atomic as the checker sees it. Its probe is not yet set.
struct ClassifiedAccess {
  abi::Access access;
  abi::AccessContext context{};
};
using Accesses = llvm::MapVector<llvm::Instruction*, ClassifiedAccess>;
Accesses classifyAccesses(llvm::Function& function);

/// For each block that only some of a group may reach, the line of the outermost condition that decides it.
llvm::DenseMap<const llvm::BasicBlock*, unsigned> findDivergentBlocks(llvm::Function& function);

bool hasGroupScope(const llvm::Instruction& atomic);

/// If it loads a pointer from a parameter that is passed by value: that parameter, and the offset there.
std::optional<std::pair<llvm::Argument*, std::uint64_t>> fieldReadBy(llvm::LoadInst& load);

/// Replaces such loads by one for each pointer, at the kernel's start, which has `argumentPointerMark`.
llvm::SmallVector<llvm::LoadInst*> hoistArgumentPointers(llvm::Function& kernel);

}  // namespace heddle::compiler
