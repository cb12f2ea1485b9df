// Detects spin waits at run time. A loop that may wait hashes its exit slice in each iteration. If the hashes repeat,
// the loop cannot end until another work-item acts, so it yields to the others. A loop that polls and never repeats,
// such as one that counts its tries, yields after a fixed number of iterations.

#include <llvm/IR/Dominators.h>

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>

#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/sites.hpp"
#include "lowering/exit_slice.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

llvm::Value* mixIn(llvm::IRBuilder<>& builder, llvm::Value* hash, llvm::Value* value) {
  llvm::Type* type = value->getType();
  if (type->isAggregateType() || type->isVectorTy()) {
    const unsigned parts = type->isAggregateType() ? partCount(type) : laneCount(type);
    for (unsigned i = 0; i < parts; ++i) {
      hash =
          mixIn(builder, hash, type->isVectorTy() ? laneOf(builder, value, i) : builder.CreateExtractValue(value, i));
    }
    return hash;
  }
  const unsigned width = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
  llvm::Value* bits = builder.CreateBitOrPointerCast(value, builder.getIntNTy(width));
  for (unsigned low = 0; low < width; low += 64) {
    hash = mixHash(builder, hash, builder.CreateZExtOrTrunc(builder.CreateLShr(bits, low), builder.getInt64Ty()));
  }
  return hash;
}

llvm::DebugLoc placeOf(const llvm::Loop& loop) {
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  for (const llvm::BasicBlock* block : exiting) {
    if (const llvm::DebugLoc& test = block->getTerminator()->getDebugLoc()) {
      const auto* condition = llvm::dyn_cast<llvm::Instruction>(block->getTerminator()->getOperand(0));
      return condition != nullptr && condition->getDebugLoc() && condition->getDebugLoc().getLine() != 0
                 ? condition->getDebugLoc()
                 : test;
    }
  }
  return loop.getStartLoc();
}

/// What a loop remembers from one iteration to the next.
class LoopVariable {
 public:
  LoopVariable(llvm::IRBuilder<>& builder, llvm::Type* type) : builder_(builder), type_(type) {
    llvm::Function& function = *builder.GetInsertBlock()->getParent();
    slot_ = addVariable(function, type);
    llvm::IRBuilder<>(&function.getEntryBlock(), startOf(function))
        .CreateStore(llvm::Constant::getNullValue(type), slot_);
  }

  llvm::Value* get() { return builder_.CreateLoad(type_, slot_); }
  void set(llvm::Value* value) { builder_.CreateStore(value, slot_); }
  void setIf(llvm::Value* condition, llvm::Value* value) { set(builder_.CreateSelect(condition, value, get())); }

 private:
  llvm::IRBuilder<>& builder_;
  llvm::Type* type_;
  llvm::Value* slot_;
};

struct Cycle {
  llvm::Value* closes;  ///< The last iteration completed a round of states equal to the round before.
  llvm::Value* lasts;   ///< A round has closed, and nothing has changed since.
};

/// Detects a spin wait that cycles through several states, such as one that polls several mailboxes. This is Brent's
/// cycle detection: a marked hash is moved on at doubling distances until it recurs.
Cycle watchForCycle(llvm::IRBuilder<>& builder, llvm::Value* repeats, llvm::Value* last) {
  llvm::Type* word = builder.getInt64Ty();
  LoopVariable mark(builder, word);
  LoopVariable distance(builder, word);
  LoopVariable limit(builder, word);
  LoopVariable round(builder, word);
  LoopVariable earlierRound(builder, word);
  LoopVariable lasts(builder, builder.getInt1Ty());
  llvm::Value* zero = builder.getInt64(0);

  round.set(mixHash(builder, round.get(), last));
  llvm::Value* atMark = builder.CreateAnd(repeats, builder.CreateICmpEQ(last, mark.get()));
  llvm::Value* closes = builder.CreateAnd(atMark, builder.CreateICmpEQ(round.get(), earlierRound.get()));
  distance.set(builder.CreateSelect(closes, zero, builder.CreateAdd(distance.get(), builder.getInt64(1))));
  llvm::Value* moves = builder.CreateOr(builder.CreateNot(repeats), builder.CreateICmpUGT(distance.get(), limit.get()));
  llvm::Value* roundEnds = builder.CreateOr(atMark, moves);
  earlierRound.setIf(roundEnds, builder.CreateSelect(moves, zero, round.get()));
  round.setIf(roundEnds, zero);
  lasts.setIf(roundEnds, closes);
  mark.setIf(moves, last);
  distance.setIf(moves, zero);
  limit.setIf(moves, builder.CreateSelect(repeats, builder.CreateShl(limit.get(), 1), builder.getInt64(4)));
  return {closes, lasts.get()};
}

/// False in the loop's first iteration.
llvm::Value* emitRepeats(const llvm::Loop& loop) {
  llvm::BasicBlock* header = loop.getHeader();
  llvm::IRBuilder<> builder(header, header->begin());
  llvm::PHINode* repeats = builder.CreatePHI(builder.getInt1Ty(), 2);
  for (llvm::BasicBlock* from : llvm::predecessors(header))
    repeats->addIncoming(builder.getInt1(loop.contains(from)), from);
  return repeats;
}

/// The count goes on from the loop's last run, since an outer loop may repeat a short wait. `waits` resets it.
void yieldRegularly(llvm::IRBuilder<>& builder, llvm::Value* repeats, llvm::Value* waits) {
  LoopVariable polls(builder, builder.getInt64Ty());
  llvm::Value* count = builder.CreateSelect(
      waits, builder.getInt64(0), builder.CreateAdd(polls.get(), builder.CreateZExt(repeats, builder.getInt64Ty())));
  llvm::Value* isDue = builder.CreateICmpEQ(count, builder.getInt64(abi::pollsPerYield));
  polls.set(builder.CreateSelect(isDue, builder.getInt64(0), count));
  callIntrinsic(builder, Intrinsic::Yield, isDue);
}

void instrumentPolling(const llvm::Loop& loop) {
  llvm::Value* repeats = emitRepeats(loop);
  llvm::IRBuilder<> builder(loop.getHeader(), loop.getHeader()->getFirstInsertionPt());
  builder.SetCurrentDebugLocation(placeOf(loop));
  yieldRegularly(builder, repeats, builder.getFalse());
}

void instrument(const llvm::Loop& loop, const ExitSlice& slice, bool yields) {
  llvm::BasicBlock* header = loop.getHeader();
  llvm::Value* repeats = emitRepeats(loop);
  llvm::IRBuilder<> builder(header->getContext());
  builder.SetInsertPoint(header, header->getFirstInsertionPt());
  builder.SetCurrentDebugLocation(placeOf(loop));

  LoopVariable hash(builder, builder.getInt64Ty());
  LoopVariable earlierHash(builder, builder.getInt64Ty());
  LoopVariable wasSpinning(builder, builder.getInt1Ty());
  llvm::Value* last = hash.get();
  llvm::Value* isUnchanged = builder.CreateAnd(repeats, builder.CreateICmpEQ(last, earlierHash.get()));
  // An iteration that changes nothing is a spin iteration at once, so it is kept out of the cycle detection.
  const Cycle cycle = watchForCycle(builder, builder.CreateAnd(repeats, builder.CreateNot(isUnchanged)), last);
  llvm::Value* waits = builder.CreateOr(isUnchanged, cycle.lasts);
  llvm::CallInst* spin = callIntrinsic(
      builder, Intrinsic::Spin,
      {builder.CreateOr(isUnchanged, cycle.closes), builder.CreateAnd(wasSpinning.get(), builder.CreateNot(waits))});
  wasSpinning.set(waits);
  // A yield counts as progress, so one in a spin wait would hide a deadlock.
  if (yields) yieldRegularly(builder, repeats, waits);
  earlierHash.set(builder.CreateSelect(repeats, last, builder.getInt64(0)));
  llvm::Value* fresh = builder.getInt64(0x243F6A8885A308D3);
  for (llvm::PHINode* phi : slice.state) fresh = mixIn(builder, fresh, phi);
  for (const auto& [counter, divisor] : slice.remainders)
    fresh = mixIn(builder, fresh, builder.CreateURem(counter, divisor));
  hash.set(fresh);

  for (llvm::Instruction* observation : slice.observations) {
    if (observation->isAtomic() || observation->isVolatile()) noteRead(*spin, observation->getDebugLoc());
    builder.SetInsertPoint(observation->getNextNode());
    hash.set(mixIn(builder, hash.get(), observation));
  }

  llvm::SmallVector<llvm::BasicBlock*> exits;
  loop.getUniqueExitBlocks(exits);
  for (llvm::BasicBlock* exit : exits) {
    builder.SetInsertPoint(&*exit->getFirstInsertionPt());
    callIntrinsic(builder, Intrinsic::LeaveLoop, wasSpinning.get());
    wasSpinning.set(builder.getFalse());
  }
}

}  // namespace

void makeLoopsNatural(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  llvm::ReversePostOrderTraversal<const llvm::Function*> order(&function);
  if (llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, llvm::LoopInfo(dominators)))
    runPasses(function, "lower-switch,fix-irreducible");
}

void instrumentSpinWaits(llvm::Function& function) {
  makeLoopsNatural(function);
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  if (loops.empty()) return;
  // Slice every loop before any is changed.
  llvm::SmallVector<std::tuple<const llvm::Loop*, std::optional<ExitSlice>, bool>, 0> found;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!succeedsAtFirstTry(*loop, dominators)) found.emplace_back(loop, sliceIfItMayWait(*loop), mustYield(*loop));
  }
  for (const auto& [loop, slice, yields] : found) {
    if (slice) {
      instrument(*loop, *slice, yields);
    } else if (yields) {
      instrumentPolling(*loop);
    }
  }
}

}  // namespace heddle::compiler
