#pragma once

// The steps from the normal form to CPU code that both engines take. pipeline/native_stage.cpp has their order.

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <llvm/IR/IRBuilder.h>
#include <llvm/Pass.h>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "common/abi_access.hpp"
#include "compiler_protocol.hpp"

namespace heddle::compiler {

/// What the passes of one native compile share.
struct KernelBuild {
  const protocol::NativeRequest& request;
  llvm::TargetMachine& machine;
  llvm::Function* root = nullptr;  ///< The kernel, or the module's initialiser. An engine's entry may replace it.
  bool callsThroughPointers = false;
  bool recurses = false;
  bool runsInRounds = false;  ///< For the vector engine, after `NeedsRounds`.
  protocol::NativeReply reply;
};

/// Deletes all but the kernel and what it reaches, and returns it. With no symbol, builds the module's initialiser.
llvm::Function& selectRoot(llvm::Module& module, const std::string& symbol);

/// Changes the target from NVPTX to the CPU, and drops the promises to the optimiser that other work-items may break.
void retarget(llvm::Module& module, const llvm::TargetMachine& machine,
              const llvm::SmallPtrSet<const llvm::Function*, 16>& done = {});

/// Replaces the queries whose answers are fixed at compile time: the sub-group size and `__HEDDLE_ONE_TRIP`.
void answerConstantQueries(llvm::Module& module, unsigned subGroupSize, bool oneTrip);

/// Whether the code prints or uses the heap. Those services wait for the ordering token, and need a deep stack.
bool callsOrderedService(llvm::Module& module);

/// Rewrites `blockIdx.x * blockDim.x + threadIdx.x` in terms of the global id. Only for ids that fit in 31 bits.
void recognizeGlobalIds(llvm::Function& kernel);

/// Whether the kernel can tell where a group ends in x. Runs `recognizeGlobalIds` first, unless the ids are wide.
bool seesGroupsInX(llvm::Function& kernel, bool wideIds);

/// Gives one answer to everything that LLVM leaves undefined or that CPUs disagree on.
void defineResults(llvm::Module& module);

/// Makes a work-item stop where the source says that it cannot be, as at `__builtin_unreachable()`.
void stopAtUnreachable(llvm::Module& module);

/// Lowers the alignment that accesses claim: otherwise a misaligned vector faults in some instructions and not in
/// others.
void relaxAlignments(llvm::Module& module);

/// Gives each variable the fill pattern, or what `mark` makes of that pattern, wherever its lifetime begins.
using FillMark = llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&, llvm::Constant*, llvm::AllocaInst&)>;
void fillVariables(llvm::Function& function, FillMark mark = nullptr);

/// The part of `defineResults` that libclc needs too: it indexes tables by conversions that a GPU would saturate.
void saturateConversions(llvm::Module& module);

/// Makes each multiply-add either one operation or two.
void lowerMultiplyAdds(llvm::Module& module, bool fuse);

/// Inlines the helpers that later passes must see in place, and puts variables in registers unless gdb needs them.
void inlineCooperatingHelpers(llvm::Module& module, llvm::Function& kernel, bool debug);

/// In a huge call tree, inlines the functions that are small once their own callees are inlined.
void inlineSmallHelpers(llvm::Function& kernel);

/// Replaces each private array that is only a copy of a constant by that constant.
void shareConstantTables(llvm::Function& function);

/// Makes the control flow reducible: LLVM does not recognise a loop that `goto` enters in the middle.
void makeLoopsNatural(llvm::Function& function);

/// Makes each loop that may wait on another work-item notice when an iteration has changed nothing, and each that polls
/// let the others run now and then.
void instrumentSpinWaits(llvm::Function& function);

/// Gives each promoted variable a copy in memory again, for gdb alone.
void mirrorVariables(llvm::Function& function);

/// Makes the lanes of a sub-group meet at each volatile access.
void keepLanesInStep(llvm::Module& module);

/// Has each group add up its bytes of global memory and its floating-point operations.
void countWork(llvm::Module& module);

/// Those of one work-item. A maths function counts as one, and a multiply-add as two.
std::uint64_t floatOperationsOf(const llvm::Instruction& instruction);

/// The arguments of `Intrinsic::Meter`.
enum MeterArgument : unsigned { MeterNumber, MeterKindArgument, MeterLinearId, MeterIteration, MeterValue };

/// Replaces a call of `Intrinsic::Meter` by the service that gathers a request's lanes one by one.
void meterLaneByLane(llvm::CallInst& meter, llvm::Value* item = nullptr);

/// The sync scope that marks the atomics of `countWork`, which are no part of the kernel's meaning.
constexpr llvm::StringLiteral counterScope = "heddle.counter";

/// Whether it is one of the kernel's atomic or volatile accesses.
bool showsOrder(const llvm::Instruction& instruction);

llvm::AtomicOrdering orderingOf(const llvm::Instruction& instruction);
inline bool ordersMemory(const llvm::Instruction& instruction) {
  return llvm::isStrongerThanMonotonic(orderingOf(instruction));
}

/// The vector reduction that combines several operands of this atomic into one. Empty if their order matters.
std::optional<llvm::Intrinsic::ID> combinerOf(const llvm::AtomicRMWInst& update);

/// Whether the accesses leave the same memory in any order: they are all one integer operation, with unused results.
bool commute(llvm::ArrayRef<llvm::Instruction*> accesses);

/// Gives each access its `aliasClassMark`. Returns the parameters that it takes to share no memory, if it may do so.
std::vector<std::uint64_t> markAliasClasses(llvm::ArrayRef<llvm::Instruction*> accesses, const llvm::Function& kernel,
                                            bool buffersOverlap);

/// Splits the instructions by their `aliasClassMark`, with the prints as one more class. An access that has lost its
/// mark may touch anything, and then all accesses are one class.
llvm::SmallVector<llvm::SmallVector<llvm::Instruction*>> byAliasClass(llvm::ArrayRef<llvm::Instruction*> effects);

/// Whether the pointer surely leads to local or private memory.
bool staysInGroup(const llvm::Value* pointer);

/// Makes a group wait for the ordering token before any access that would reveal the order of groups, and says so in
/// the reply. The full checker's groups run one by one, so its code has no such access.
void orderAtomics(llvm::Module& module, KernelBuild& build);

/// Takes `flushesMark` off an atomic on local memory. Call it before the checks hide where the address comes from.
void keepLocalDenormals(llvm::Instruction& access);

/// Turns the atomics that `orderAtomics` found to stay in a group, or to hold the ordering token, into plain accesses,
/// since one thread makes them. Also lowers the additions that flush denormals.
void makeGroupAtomicsPlain(llvm::Module& module);

/// Stops recursion before it overflows the stack. Returns whether there is any.
bool guardRecursion(llvm::Module& module);

/// Turns waits, printf and stops into calls of `abi::Services`. `beforeLowering` may add code, once the iterations of
/// the loops have been counted.
void lowerServiceCalls(llvm::Module& module, bool debug, llvm::function_ref<void()> beforeLowering = nullptr);

/// Marks the service calls that later passes must recognise.
enum class Role {
  Prints,
  Stops,
  ServesAllLanes,  ///< One call does for all the lanes of a vector.
  NeedsOneLane     ///< The work-items must come to it one by one.
};
void giveRole(llvm::CallInst& call, Role role);
bool hasRole(const llvm::Instruction& instruction, Role role);

/// Moves local arrays into the group's memory, and variables into the device's. Returns the static local bytes.
std::uint64_t layOutMemory(llvm::Module& module, bool debug);

/// The address of a member of the `abi::DebugView`, followed by further steps.
llvm::DIExpression* inView(llvm::LLVMContext& context, std::size_t member, llvm::ArrayRef<std::uint64_t> steps = {});

/// Let gdb print the variables that `layOutMemory` moves.
void describeLocalToDebugger(llvm::GlobalVariable& variable, std::uint64_t offset);
void describeSymbolToDebugger(llvm::GlobalVariable& variable, unsigned index);

/// Links the functions of the built-in library that are wanted and called.
void linkLibrary(llvm::Module& module, const llvm::TargetMachine& machine, bool (*isWanted)(const llvm::Function&));

/// Links every built-in that is called, and defines their conversions and multiply-adds alike on every CPU.
void linkBuiltIns(llvm::Module& module, const llvm::TargetMachine& machine);

/// Gives the functions that were not inlined their work-item, through `abi::Imports`. Returns whether there are any.
bool resolveRemainingWorkItems(llvm::Module& module);

/// An `abi::Entry` with no body.
llvm::Function& declareEntry(llvm::Module& module);

/// Inlined code keeps its lines, for perf and gdb, only if the function around it is described too.
llvm::DebugLoc describeEntry(llvm::Function& entry, const llvm::Function& kernel);

/// Calls the kernel with the arguments that are packed in `block`.
void callKernel(llvm::IRBuilder<>& builder, AbiAccess& abi, llvm::Function& kernel, llvm::Value* block);

/// Adds the `abi::Initializer`.
llvm::Function& buildInitializer(llvm::Module& module);

void setCodeAttributes(llvm::Function& function, const llvm::TargetMachine& machine, bool optimize);

}  // namespace heddle::compiler
