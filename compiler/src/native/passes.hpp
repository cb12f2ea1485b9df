#pragma once

// The steps from the normal form to a shared object, in the order that native_stage.cpp takes them.

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <llvm/IR/IRBuilder.h>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "compiler_protocol.hpp"

namespace heddle::compiler {

std::unique_ptr<llvm::TargetMachine> makeTargetMachine(const protocol::NativeRequest& request);

/// Drops all that says NVPTX, and every promise to the optimiser that a kernel's neighbours may break.
void retarget(llvm::Module& module, const llvm::TargetMachine& machine);

/// Those that the variant fixes.
void answerConstantQueries(llvm::Module& module, const protocol::NativeRequest& request);

/// Rewrites `blockIdx.x * blockDim.x + threadIdx.x` in terms of the global id. Only for ids that fit in 31 bits.
void recognizeGlobalIds(llvm::Function& kernel);

/// Gives one answer to everything that LLVM leaves undefined or that CPUs disagree on.
void defineResults(llvm::Module& module);

/// A misaligned vector would fault in some instructions and not in others.
void relaxAlignments(llvm::Module& module);

/// Fills each variable with poison, or with what `mark` makes of that, wherever its life begins.
using PoisonMark = llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&, llvm::Constant*, llvm::AllocaInst&)>;
void poisonVariables(llvm::Function& function, PoisonMark mark = nullptr);

/// The part of that which libclc needs too: it indexes tables by conversions that a GPU would saturate.
void saturateConversions(llvm::Module& module);

/// Makes each multiply-add either one operation or two.
void lowerMultiplyAdds(llvm::Module& module, bool fuse);

/// Inlines the helpers that later passes must see in place, and puts variables in registers unless gdb needs them.
void inlineCooperatingHelpers(llvm::Module& module, llvm::Function& kernel, bool debug);

/// A loop that `goto` enters in the middle is none to LLVM until it has one header.
void makeLoopsNatural(llvm::Function& function);

/// Makes each loop that may wait on another work-item notice when an iteration has changed nothing.
void instrumentFutileWaits(llvm::Function& function);

/// Has each group add up its bytes of global memory and its floating-point operations.
void countWork(llvm::Module& module);

struct AtomicOrder {
  bool takesTurns = false;       ///< The order of groups can be seen.
  bool ordersWorkItems = false;  ///< So may that of the work-items in one.
};

/// Makes a group wait for its turn before whatever would show the order of groups. Checked groups run one by one.
AtomicOrder orderAtomics(llvm::Module& module, bool checked);

/// Stops recursion before it overflows the stack. Returns whether there is any.
bool guardRecursion(llvm::Module& module);

/// Turns waits, printf and stops into calls of `abi::Services`. `kernel` is null in a module's initialiser.
void lowerServiceCalls(llvm::Module& module, llvm::Function* kernel, bool debug);

/// Moves local arrays into the group's memory, and variables into the device's. Returns the static local bytes.
std::uint64_t layOutMemory(llvm::Module& module, bool debug);

/// Lets gdb print the work-item's ids, and variables that `layOutMemory` moves.
void describeIdsToDebugger(llvm::Module& module);
void describeLocalToDebugger(llvm::GlobalVariable& variable, std::uint64_t offset);
void describeSymbolToDebugger(llvm::GlobalVariable& variable, unsigned index);

struct EntryShape {
  bool loops = false;        ///< Else it runs one work-item.
  bool rows = false;         ///< It may be given several groups.
  bool independent = false;  ///< The work-items may run in the lanes of a vector.
  bool wideIds = false;
  bool inlineKernel = true;
};

/// Adds the `abi::Entry`, and answers every query.
void buildEntry(llvm::Function& kernel, const EntryShape& shape);

/// Gives the other functions their work-item. Returns whether any needed it.
bool resolveRemainingWorkItems(llvm::Module& module);

/// Adds the `abi::Initializer`.
llvm::Function& buildInitializer(llvm::Module& module);

/// The loop over independent work-items has this among its properties.
constexpr llvm::StringLiteral independentLoopTag = "heddle.loop.independent";

/// Optimises, generates code and links it. Returns the bytes of all its stack frames.
std::uint64_t emitSharedObject(llvm::Module& module, llvm::TargetMachine& machine, bool optimize,
                               const std::filesystem::path& folder);

}  // namespace heddle::compiler
