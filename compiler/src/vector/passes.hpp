#pragma once

// The vector engine's passes, in the order that vectorizer.cpp runs them. A kernel becomes a function of one
// work-item's ids, which is cut into regions at its barriers. Each region is widened to run neighbouring work-items in
// the lanes of vectors, and the entry loops over the group, one region after another.

#include <llvm/IR/IRBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include <array>
#include <vector>

#include "common/intrinsics.hpp"
#include "common/pass_manager.hpp"
#include "common/refusal.hpp"
#include "common/sites.hpp"
#include "compiler_protocol.hpp"
#include "kernel_abi.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {

/// The parameters of the item function and of each region.
enum ItemParameter : unsigned {
  ItemHost,         ///< The `abi::WorkItem` that stands for the whole group.
  ItemArguments,    ///< `abi::Launch::arguments`.
  ItemUniformsIn,   ///< The group's uniform values, as the previous region left them.
  ItemUniformsOut,  ///< Where this region stores the uniform values for the next.
  ItemGroupX,
  ItemRowLength,
  ItemZ,
  ItemY,
  ItemX
};

/// The arguments of `Intrinsic::Sync`. `Intrinsic::Leave` has the first. At a sync point that only rounds have, the
/// value is `abi::goesOnBit` or 0.
enum SyncArgument : unsigned { SyncCode, SyncIteration, SyncValue, SyncSource };

/// `Intrinsic::Lanes` has the arguments of a `CollectiveCall`, and then this one.
constexpr unsigned laneIterationArgument = 4;

/// How the entry loops over a group, and where it keeps each work-item's private state.
struct Geometry {
  /// The work-item's index in the group, if each row had `pitch` work-items.
  llvm::Value* numberOf(llvm::IRBuilder<>& builder, std::uint64_t pitch) const;
  llvm::Value* linearId(llvm::IRBuilder<>& builder) const { return numberOf(builder, size[0]); }

  /// The work-item's slot in the group's scratch memory. Without barriers, every vector reuses the same slots.
  llvm::Value* slot(llvm::IRBuilder<>& builder) const;

  /// Reserves `bytes` for each slot. Returns the array's offset in the scratch memory.
  std::uint64_t reserve(std::uint64_t bytes);

  std::array<std::uint64_t, 3> size;  ///< The extents of the work-item loops. A flat group is one row.
  bool isFlat = false;
  bool hasBarriers = false;
  bool hasLocalMemory = false;
  bool joinsGroups = false;   ///< A row goes on through all of the groups that the entry is given.
  bool runsInRounds = false;  ///< Sub-group operations and spin iterations are sync points too.
  unsigned width = 1;
  std::uint64_t scratchBytes = sizeof(abi::SyncStates);
};

llvm::Value* emitScratch(llvm::IRBuilder<>& builder, std::uint64_t offset);

/// The address of the work-item's element in the array of `abi::SyncStates` at this offset.
llvm::Value* emitSyncState(llvm::IRBuilder<>& builder, const Geometry& geometry, std::size_t offset, llvm::Type* type);

/// A function with the same signature, and no body.
llvm::Function& declareLike(llvm::Function& function);

/// Whether it is a load whose value cannot change within a region.
bool isFixedLoad(const llvm::Instruction& instruction);

/// The members of each `abi::SyncPoint`, by its code.
struct SyncPoint {
  llvm::Constant* site;
  abi::SyncKind kind;
  unsigned operation;
  bool isRare = false;  ///< Few work-items come to it, so the region after it is not worth widening.
};

/// Makes a work-item that stops in a recursive function return through all of its callers.
void unwindRecursion(llvm::Function& kernel);

/// Emits a call that the optimiser may not merge with another, nor change which work-items reach it.
llvm::CallInst* callPinned(llvm::IRBuilder<>& builder, Intrinsic intrinsic, llvm::ArrayRef<llvm::Value*> arguments,
                           unsigned resultWords = 0);

/// Turns barriers and group operations into `Sync`, returns into `Leave`, and sub-group operations into `Lanes`. In
/// rounds, the other waits become `Sync` too.
std::vector<SyncPoint> lowerSyncPoints(llvm::Function& kernel, const KernelBuild& build);

/// The part of that for rounds. It changes the control flow, so it must be the last to use the counts.
void lowerRoundWaits(llvm::Function& kernel, const KernelBuild& build, IterationCounts& counts,
                     std::vector<SyncPoint>& places);

/// Once loops are unrolled: gives each of those sync points its own code, and removes those that no effect follows.
void settleRoundWaits(llvm::Function& item, std::vector<SyncPoint>& places);

/// Marks the large built-ins that are functions of numbers alone. `buildItemFunction` leaves their calls.
void markSharedHelpers(llvm::Module& module);
bool isSharedHelper(const llvm::Function* function);

/// Inlines those calls where the code stays small. Returns whether there were any.
bool inlineRareHelpers(llvm::Function& item);

/// Returns a function with the parameters of `ItemParameter`, which has the kernel and its helpers inlined.
llvm::Function& buildItemFunction(llvm::Function& kernel, const Geometry& geometry,
                                  const protocol::NativeRequest& request);

/// Optimises the item function with passes that keep its control flow simple, and scalarises its vectors.
void simplifyItemFunction(llvm::Function& item, llvm::TargetMachine& machine);

/// Moves the item function's variables to the scratch memory. Returns the bytes that one work-item has.
std::uint64_t placePrivateMemory(llvm::Function& item, Geometry& geometry);

/// The code from the kernel's start, or from a sync point, up to the next sync points.
struct Region {
  llvm::Function* function;
  std::vector<unsigned> syncPoints;  ///< The codes of the sync points that it may end at.
  bool mayLeave = false;
  bool isConvergent = false;  ///< All work-items provably end at one sync point, so no run-time check is needed.
  unsigned width = 1;
  bool needsTail = false;  ///< Lanes in lockstep would change the order of its effects.
  llvm::Function* tail = nullptr;
};

struct Regions {
  std::map<unsigned, Region> byCode;  ///< By the code of the sync point before the region; 0 for the first.
  llvm::StructType* kept;             ///< The uniform values, after the code at which a convergent region ended.
  bool outlivesReturns = false;       ///< The group may go on after some work-items have returned.
};

Regions cutIntoRegions(llvm::Function& item, Geometry& geometry, llvm::ArrayRef<SyncPoint> places, bool loadsAgree);

/// Throws `NeedsRounds` for a kernel whose sub-groups may wait at different barriers. Unless it is thorough, it looks
/// only for barriers on both sides of a branch.
void requireOneBarrierAtATime(llvm::Function& item, bool isThorough);

/// The instructions whose order among work-items can be seen: atomics, volatile accesses, prints and calls that may
/// have any.
llvm::SmallVector<llvm::Instruction*> effectsOf(llvm::Function& region);

/// Whether the region needs a tail to give the results that it has on fibers. May throw `NeedsRounds`.
bool needsTail(llvm::Function& region, const Geometry& geometry);

/// Ends each work-item's part of the region at its first effect. Returns the tail, which runs one work-item on from
/// there, and which the region calls last.
llvm::Function& splitOffTail(llvm::Function& region, Geometry& geometry);

/// A meter that some lanes may come to in scalar code gathers all of its lanes one by one.
void meterLoneLanes(const Regions& regions);

/// For code that runs one work-item in rounds: makes it leave every sub-group operation to the runtime.
void dropLaneOperations(llvm::Function& function);

/// Decides which regions are convergent. Makes each region record where it ended, and skip the work-items that take no
/// part.
void closeRegions(Regions& regions, const Geometry& geometry, llvm::ArrayRef<SyncPoint> places,
                  const protocol::NativeRequest& request);

/// For the fast checks. `lowerStampUpdates` runs just before the widening, and `lowerBailOuts` once the entry is built.
void lowerStampUpdates(llvm::Function& region, unsigned lanes);
void lowerBailOuts(llvm::Function& entry);

/// Where each work-item reads along its own row of an array, makes the loop load several elements at a time. Each such
/// loop costs `budget` the bytes that one iteration gathers, and is left alone if too little remains.
void joinLoads(llvm::Function& region, unsigned lanes, std::uint64_t& budget);

/// Returns a function that runs the region for `lanes` work-items, from the one whose ids it is given.
llvm::Function& widenRegion(llvm::Function& region, unsigned lanes, const protocol::VectorLaunch& launch,
                            const llvm::TargetMachine& machine);

/// Adds the `abi::Entry`, with the regions inlined.
llvm::Function& buildGroupLoops(const Regions& regions, const Geometry& geometry, llvm::ArrayRef<SyncPoint> places,
                                bool takesSeveralGroups);

/// All of the above, in order.
Passes vectorPasses(KernelBuild& build);

}  // namespace heddle::compiler
