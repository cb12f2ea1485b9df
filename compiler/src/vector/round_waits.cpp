// Makes sync points of sub-group operations and spin iterations, for code that runs in rounds. The runtime then
// schedules the lanes as it does fibers. If the lanes that come to an operation together are exactly those that take
// part in it, they complete it in place and go on. Otherwise they leave their operands for the runtime, and end the
// region.
//
// On fibers an operation ends a round, which shows in the order of the effects after it. So in a kernel with such
// effects only a whole sub-group completes an operation in place. It counts those rounds, and ends the region at the
// last operation before an effect, for the others to catch up.

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/abi_access.hpp"
#include "common/collective_call.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

using abi::SyncStates;

struct RoundWait {
  llvm::CallInst* call;
  llvm::Value* iteration;
  llvm::SmallVector<llvm::Value*> position;  ///< Empty if the runtime will not compare positions.
};

llvm::CallInst* findInBlock(llvm::Instruction* from, bool goesForward, Intrinsic intrinsic) {
  do {
    from = goesForward ? from->getNextNode() : from->getPrevNode();
  } while (from != nullptr && intrinsicOf(*from) != intrinsic);
  return llvm::cast_or_null<llvm::CallInst>(from);
}

class WaitLowering {
 public:
  WaitLowering(const RoundWait& wait, const KernelBuild& build, IterationCounts& counts, std::vector<SyncPoint>& places)
      : wait_(wait),
        call_(*wait.call),
        request_(build.request),
        showsOrder_(build.reply.showsOrder),
        counts_(counts),
        places_(places),
        builder_(wait.call),
        laneSet_(builder_.getIntNTy(std::max(request_.target.subGroupSize, 32U))),
        id_(emitQuery(builder_, __HEDDLE_LOCAL_LINEAR_ID, 0)) {
    AbiAccess abi(builder_);
    states_ = abi.loadPointer(abi.group(), offsetof(abi::Group, scratch));
  }

  /// A loop's `Spin` and `Yield` never both fire, so they share a sync point.
  void lowerPause() {
    llvm::Value* spins = builder_.getFalse();
    llvm::CallInst* yield = &call_;
    if (intrinsicOf(call_) == Intrinsic::Spin) {
      spins = call_.getArgOperand(0);
      callIntrinsic(builder_, Intrinsic::LeaveLoop, call_.getArgOperand(1));
      yield = findInBlock(&call_, true, Intrinsic::Yield);
    }
    if (yield != nullptr) builder_.SetInsertPoint(yield);
    emitRarely(builder_, yield != nullptr ? builder_.CreateOr(spins, yield->getArgOperand(0)) : spins, [&] {
      storePosition();
      synchronize(abi::SyncKind::Spin, 0, builder_.CreateNot(spins));
    });
    if (yield != nullptr && yield != &call_) yield->eraseFromParent();
    call_.eraseFromParent();
  }

  void lowerOperation() {
    const CollectiveCall collective(call_);
    const abi::Collective operation = collective.operationFor(Consumer::Vectorizer);
    llvm::CallInst* companion = findInBlock(&call_, false, Intrinsic::SubGroupCollective);
    if (companion != nullptr && !companion->hasMetadata(companionMark)) companion = nullptr;

    llvm::Value* members = ballot(builder_.getTrue());
    llvm::Value* isComplete = findMembers(collective, operation, members);
    llvm::Instruction* inPlace = nullptr;
    llvm::Instruction* deferred = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(isComplete, &call_, &inPlace, &deferred,
                                        llvm::MDBuilder(call_.getContext()).createLikelyBranchWeights());
    const unsigned word = constantBehindMarks(collective.word()).value();

    builder_.SetInsertPoint(inPlace);
    llvm::Value* result = complete(collective, operation, members, collective.value());
    addMark(*findInBlock(inPlace, false, Intrinsic::Lanes), inPlaceMark);
    llvm::Value* taint = companion ? complete(collective, operation, members, companion->getArgOperand(1)) : nullptr;
    if (showsOrder_) synchronize(abi::SyncKind::SubGroupOperation, word, builder_.getTrue());
    llvm::Instruction* inPlaceEnd = showsOrder_ ? inPlace->getPrevNode() : inPlace;

    builder_.SetInsertPoint(deferred);
    defer(collective, operation, companion);
    synchronize(abi::SyncKind::SubGroupOperation, word, builder_.getFalse());
    llvm::Value* given =
        builder_.CreateLoad(builder_.getInt64Ty(), own(offsetof(SyncStates, values), builder_.getInt64Ty()));

    const auto replace = [&](llvm::CallInst& call, llvm::Value* ifInPlace, llvm::Value* ifDeferred) {
      // Most results have 32 bits, and the optimiser does not narrow a value across a sync point.
      const bool isNarrow = llvm::all_of(call.users(), [](const llvm::User* user) {
        return llvm::isa<llvm::TruncInst>(user) && user->getType()->getIntegerBitWidth() <= 32;
      });
      llvm::Type* type = builder_.getIntNTy(isNarrow ? 32 : 64);
      llvm::PHINode* both = llvm::PHINode::Create(type, 2, "", call_.getParent()->begin());
      both->addIncoming(llvm::IRBuilder<>(inPlaceEnd).CreateTrunc(ifInPlace, type), inPlace->getParent());
      both->addIncoming(llvm::IRBuilder<>(deferred).CreateTrunc(ifDeferred, type), deferred->getParent());
      replaceAndErase(call, llvm::IRBuilder<>(&call_).CreateZExt(both, call.getType()));
    };
    // The runtime gives all ones for a lane that took no part.
    if (companion != nullptr)
      replace(*companion, taint,
              builder_.CreateSExt(builder_.CreateICmpEQ(given, builder_.getInt64(~0ULL)), given->getType()));
    replace(call_, result, given);
  }

 private:
  llvm::Value* own(std::size_t array, llvm::Type* type) {
    return builder_.CreateGEP(type, builder_.CreatePtrAdd(states_, builder_.getInt64(array)), id_);
  }

  /// A stale set of live lanes is too large, which at worst leaves the operation to the runtime. So that load may move.
  llvm::Value* loadLanes(std::size_t member) {
    AbiAccess abi(builder_, states_);
    llvm::Type* word = builder_.getInt64Ty();
    return builder_.CreateTrunc(member == offsetof(SyncStates, live) ? abi.load(word, states_, member)
                                                                     : abi.loadChanging(word, states_, member),
                                laneSet_);
  }

  void storePosition() {
    if (wait_.position.empty()) return;
    builder_.CreateStore(counts_.storePosition(builder_, wait_.position),
                         own(offsetof(SyncStates, positions), builder_.getPtrTy()));
  }

  void synchronize(abi::SyncKind kind, unsigned operation, llvm::Value* goesOn) {
    places_.push_back({makeSite(call_), kind, operation});
    llvm::Value* zero = builder_.getInt64(0);
    callPinned(builder_, Intrinsic::Sync,
               {builder_.getInt32(places_.size() - 1), zero,
                builder_.CreateSelect(goesOn, builder_.getInt64(abi::goesOnBit), zero), zero})
        ->removeFnAttr(llvm::Attribute::NoDuplicate);
  }

  /// An operation among the lanes that are active.
  llvm::Value* ask(unsigned word, llvm::Value* value, llvm::Value* source = nullptr) {
    const auto wide = [&](llvm::Value* one) {
      return one ? builder_.CreateZExt(one, builder_.getInt64Ty()) : builder_.getInt64(0);
    };
    llvm::CallInst* call = callPinned(
        builder_, Intrinsic::Lanes,
        {builder_.getInt32(word), wide(value), wide(source), builder_.getInt64(~0ULL), builder_.getInt64(0)});
    call->setOnlyAccessesInaccessibleMemory();
    return call;
  }

  llvm::Value* ballot(llvm::Value* vote) { return builder_.CreateTrunc(ask(__HEDDLE_BALLOT, vote), laneSet_); }

  llvm::Value* lowestOf(llvm::Value* lanes) {
    return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, builder_.getFalse());
  }

  llvm::Value* countOf(llvm::Value* lanes) { return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, lanes); }

  llvm::Value* isAmong(llvm::Value* lane, llvm::Value* lanes) {
    llvm::Value* low = builder_.CreateAnd(builder_.CreateTrunc(lane, laneSet_), request_.target.subGroupSize - 1);
    return builder_.CreateTrunc(builder_.CreateLShr(lanes, low), builder_.getInt1Ty());
  }

  /// Whether the masks split the active lanes into parts, as tiles do. Each lane is in its own mask, and has that of
  /// its lowest lane. So no mask is smaller than the set of lanes that have it, and the sizes add up only if none is
  /// larger.
  llvm::Value* isPartition(llvm::Value* mask, llvm::Value* active) {
    llvm::Value* leader = lowestOf(mask);
    llvm::Value* lane = builder_.CreateAnd(builder_.CreateTrunc(id_, laneSet_), request_.target.subGroupSize - 1);
    llvm::Value* follows = builder_.CreateAnd(
        {isAmong(lane, mask), builder_.CreateIsNull(builder_.CreateAnd(mask, builder_.CreateNot(active))),
         builder_.CreateICmpEQ(builder_.CreateTrunc(ask(__HEDDLE_SHUFFLE, mask, leader), laneSet_), mask)});
    llvm::Value* sizes = ask(
        __HEDDLE_FOLD(+__HEDDLE_REDUCE, +__HEDDLE_ADD, +__HEDDLE_U32),
        builder_.CreateSelect(builder_.CreateICmpEQ(leader, lane), countOf(mask), llvm::ConstantInt::get(laneSet_, 0)));
    return builder_.CreateAnd(builder_.CreateICmpEQ(ballot(follows), active),
                              builder_.CreateICmpEQ(builder_.CreateTrunc(sizes, laneSet_), countOf(active)));
  }

  /// Takes the active lanes in `members`, and leaves there those that this lane's operation has. Returns whether it can
  /// be completed in place, which is the same for all lanes.
  llvm::Value* findMembers(const CollectiveCall& collective, const abi::Collective& operation, llvm::Value*& members) {
    llvm::Value* active = members;
    // Code that runs one lane finds no lane active.
    llvm::Value* isComplete = builder_.CreateIsNotNull(active);
    if (showsOrder_ || !operation.isMasked) {
      // Once a lane has been left to the runtime, it may yet come to an operation that has no mask.
      llvm::Value* present = loadLanes(offsetof(SyncStates, present));
      isComplete = builder_.CreateAnd(
          isComplete, showsOrder_ ? builder_.CreateICmpEQ(active, present) : builder_.CreateIsNotNull(present));
    }
    const auto holdsForAll = [&](llvm::Value* holds) { return builder_.CreateICmpEQ(ballot(holds), active); };
    if (!operation.isMasked) {
      llvm::Value* first = ask(__HEDDLE_SHUFFLE, wait_.iteration, lowestOf(active));
      return builder_.CreateAnd(isComplete, holdsForAll(builder_.CreateICmpEQ(first, wait_.iteration)));
    }
    members =
        builder_.CreateAnd(builder_.CreateTrunc(collective.mask(), laneSet_), loadLanes(offsetof(SyncStates, live)));
    llvm::Value* isOnePart = holdsForAll(builder_.CreateICmpEQ(members, active));
    const bool takesParts =
        operation.isBarrier() || operation.kind == __HEDDLE_SHUFFLE || operation.kind == __HEDDLE_BALLOT;
    if (!takesParts || llvm::isa<llvm::Constant>(collective.mask())) return builder_.CreateAnd(isComplete, isOnePart);

    llvm::BasicBlock* before = builder_.GetInsertBlock();
    llvm::Instruction* further = llvm::SplitBlockAndInsertIfElse(isOnePart, &call_, false);
    builder_.SetInsertPoint(further);
    llvm::Value* hasParts = isPartition(members, active);
    builder_.SetInsertPoint(&call_);
    llvm::PHINode* agrees = builder_.CreatePHI(builder_.getInt1Ty(), 2);
    agrees->addIncoming(builder_.getTrue(), before);
    agrees->addIncoming(hasParts, further->getParent());
    return builder_.CreateAnd(isComplete, agrees);
  }

  llvm::Value* complete(const CollectiveCall& collective, const abi::Collective& operation, llvm::Value* members,
                        llvm::Value* value) {
    if (operation.isBarrier()) {
      callPinned(builder_, Intrinsic::Lanes,
                 {collective.word(), value, collective.source(), collective.mask(), builder_.getInt64(0)});
      return value;
    }
    llvm::Value* result = ask(constantBehindMarks(collective.word()).value(), value, collective.source());
    if (operation.kind == __HEDDLE_BALLOT)
      return builder_.CreateAnd(result, builder_.CreateZExt(members, result->getType()));
    if (operation.kind != __HEDDLE_SHUFFLE || !operation.isMasked) return result;
    return builder_.CreateSelect(isAmong(collective.source(), members), result, builder_.getInt64(~0ULL));
  }

  void defer(const CollectiveCall& collective, const abi::Collective& operation, llvm::CallInst* companion) {
    // The fast checks' own operations have seen only the active lanes.
    if (companion != nullptr) bailOutIf(builder_, builder_.CreateIsNotNull(companion->getArgOperand(1)));
    if (request_.variant.hasFastChecks() &&
        (operation.needsOneSource || operation.needsEveryLane || (operation.isBarrier() && !operation.isMasked)))
      bailOutIf(builder_, builder_.getTrue());
    if (!showsOrder_)
      builder_.CreateStore(builder_.getInt64(0),
                           builder_.CreatePtrAdd(states_, builder_.getInt64(offsetof(SyncStates, present))));
    builder_.CreateStore(collective.value(), own(offsetof(SyncStates, values), builder_.getInt64Ty()));
    builder_.CreateStore(collective.source(), own(offsetof(SyncStates, sources), builder_.getInt64Ty()));
    builder_.CreateStore(collective.mask(), own(offsetof(SyncStates, masks), builder_.getInt64Ty()));
    builder_.CreateStore(wait_.iteration, own(offsetof(SyncStates, iterations), builder_.getInt64Ty()));
    storePosition();
  }

  const RoundWait& wait_;
  llvm::CallInst& call_;
  const protocol::NativeRequest& request_;
  bool showsOrder_;
  IterationCounts& counts_;
  std::vector<SyncPoint>& places_;
  llvm::IRBuilder<> builder_;
  llvm::Type* laneSet_;
  llvm::Value* id_;
  llvm::Value* states_ = nullptr;
};

}  // namespace

void lowerRoundWaits(llvm::Function& kernel, const KernelBuild& build, IterationCounts& counts,
                     std::vector<SyncPoint>& places) {
  const auto isUnmasked = [](const llvm::CallInst* call) {
    return intrinsicOf(*call) == Intrinsic::SubGroupCollective &&
           !CollectiveCall(*call).operationFor(Consumer::Vectorizer).isMasked;
  };
  llvm::SmallVector<llvm::CallInst*> calls = instructionsOf<llvm::CallInst>(kernel);
  llvm::erase_if(calls, [](llvm::CallInst* call) {
    const std::optional<Intrinsic> intrinsic = intrinsicOf(*call);
    if (intrinsic == Intrinsic::Yield) return findInBlock(call, false, Intrinsic::Spin) != nullptr;
    return !intrinsic || !isWait(*intrinsic) || call->hasMetadata(companionMark);
  });
  const bool comparesPositions = llvm::any_of(calls, isUnmasked);
  std::vector<RoundWait> waits;
  waits.reserve(calls.size());
  for (llvm::CallInst* call : calls) {
    waits.push_back({call, isUnmasked(call) ? counts.hashAt(*call) : llvm::IRBuilder<>(call).getInt64(0),
                     comparesPositions ? counts.positionWordsAt(*call) : llvm::SmallVector<llvm::Value*>()});
  }
  for (const RoundWait& wait : waits) {
    WaitLowering lowering(wait, build, counts, places);
    intrinsicOf(*wait.call) == Intrinsic::SubGroupCollective ? lowering.lowerOperation() : lowering.lowerPause();
  }
}

void settleRoundWaits(llvm::Function& item, std::vector<SyncPoint>& places) {
  const auto effects = effectsOf(item);
  const llvm::SmallPtrSet<const llvm::Instruction*, 8> isEffect(effects.begin(), effects.end());
  const auto leadsToEffect = [&](const llvm::Instruction& from) {
    llvm::SetVector<const llvm::Instruction*> starts;
    starts.insert(from.getNextNode());
    for (std::size_t next = 0; next < starts.size(); ++next) {
      const llvm::Instruction* step = starts[next];
      for (; !step->isTerminator() && intrinsicOf(*step) != Intrinsic::Sync; step = step->getNextNode()) {
        if (isEffect.contains(step)) return true;
      }
      for (unsigned way = 0; step->isTerminator() && way < step->getNumSuccessors(); ++way)
        starts.insert(&step->getSuccessor(way)->front());
    }
    return false;
  };
  llvm::SmallVector<llvm::CallInst*> needless;
  for (llvm::CallInst* sync : callsIn(item, Intrinsic::Sync)) {
    SyncPoint place = places[constantArgument(*sync, SyncCode)];
    if (place.kind < abi::SyncKind::SubGroupOperation) continue;
    const bool isInPlace = place.kind == abi::SyncKind::SubGroupOperation && constantArgument(*sync, SyncValue) != 0;
    if (isInPlace && !leadsToEffect(*sync)) needless.push_back(sync);
    // Unrolling may have copied it.
    place.isRare = !isInPlace;
    places.push_back(place);
    sync->setArgOperand(SyncCode, llvm::IRBuilder<>(sync).getInt32(places.size() - 1));
  }
  for (llvm::CallInst* sync : needless) {
    llvm::IRBuilder<> builder(sync);
    llvm::Value* count = emitScratch(builder, offsetof(SyncStates, roundsAhead));
    builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), count), builder.getInt64(1)), count);
    sync->eraseFromParent();
  }
}

void dropLaneOperations(llvm::Function& function) {
  for (llvm::CallInst* call : callsIn(function, Intrinsic::Lanes))
    replaceAndErase(*call, llvm::Constant::getNullValue(call->getType()));
  runPasses(function, "instsimplify,simplifycfg,adce");
}

}  // namespace heddle::compiler
