// Lowers the fast checks' intrinsics. fast_check_abi.hpp has the layout of a stamp.
//
// A stamp update makes the new stamp from the old one:
// - The number becomes the accessing work-item's, and the access's kinds are added.
// - The interval's bits are kept only if the old stamp is from the current interval. They then gain `bySeveral` if its
//   number is another work-item's.
// - The launch's bits are always kept, and gain `bySeveral` if the old stamp is from another group. An atomic of
//   the group's scope counts as a write in them.
// - In local memory with epochs, the low bits are kept only within an epoch, and the high ones within an interval.
//
// The launch bails out if either set of bits equals `race`, or if anything but a write finds the stamp `unwritten`.
// With several workers it also bails out at any stamp of another group's, and counts each granule's first touch.
//
// Lanes of one vector may update the same stamp at once, and all then load the same old value. Unless their addresses
// tell, they are found by storing the new stamp and reloading it: their numbers differ, so all but one read back
// another lane's. In the code of one work-item that reload looks redundant, so no pass that forwards stores to loads
// (EarlyCSE, GVN, InstCombine) may run between `lowerStampUpdates` and the widening. Such a pass would silently hide
// those races.

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "fast_check_abi.hpp"
#include "vector/passes.hpp"
#include "vector/uniformity.hpp"

namespace heddle::compiler {
namespace {

namespace stamp = abi::stamp;

class StampLowering {
 public:
  /// If `mayShare` is false, no two lanes have the same address.
  StampLowering(llvm::CallInst& call, bool mayShare)
      : call_(call),
        builder_(&call),
        place_(call.getArgOperand(0)),
        kinds_(constantArgument(call, 1)),
        mayShare_(mayShare) {}

  void addKinds() {
    llvm::Value* old = loadPrepared(call_.getArgOperand(2));
    bailOutIf(builder_, findsUnwritten(old));
    llvm::Value* made =
        builder_.CreateOr(builder_.CreateAnd(old, ~stamp::unwritten), (kinds_ & ~stamp::race) | stamp::untouched);
    // Workers that share the memory must not take its cache lines from each other.
    storeIf(builder_.CreateICmpNE(made, old), made);
  }

  void stampLocal() {
    llvm::Value* number = call_.getArgOperand(3);
    llvm::Value* old = builder_.CreateLoad(builder_.getInt32Ty(), place_);
    llvm::Value* isOfInterval = builder_.CreateICmpUGE(old, call_.getArgOperand(4));
    llvm::Value* subGroupBits = call_.getArgOperand(6);
    if (subGroupBits == builder_.getInt32(~0U)) {
      store(renewed(old, number, isOfInterval), builder_.getFalse(), findsUnwritten(old));
      return;
    }
    llvm::Value* isOwn = builder_.CreateIsNull(builder_.CreateAnd(builder_.CreateXor(old, number), subGroupBits));
    llvm::Value* wider = builder_.CreateOr(builder_.CreateAnd(old, stamp::race << stamp::launchShift),
                                           bitsIf(builder_.CreateNot(isOwn), stamp::bySeveral << stamp::launchShift));
    llvm::Value* made = builder_.CreateOr(
        {renewed(old, number, builder_.CreateAnd(isOwn, builder_.CreateICmpUGE(old, call_.getArgOperand(5)))),
         builder_.CreateSelect(isOfInterval, wider, builder_.getInt32(0)),
         builder_.getInt32(kinds_ << stamp::launchShift)});
    store(made, hasAll(made, stamp::race << stamp::launchShift), findsUnwritten(old));
  }

  void stampGlobal() {
    llvm::Value* state = call_.getArgOperand(8);
    const auto isOtherGroups = [&](llvm::Value* one) {
      return builder_.CreateICmpUGE(builder_.CreateSub(one, call_.getArgOperand(5)), call_.getArgOperand(6));
    };
    llvm::Value* old = loadPrepared(state);
    llvm::Value* hasAccessor = builder_.CreateICmpUGE(old, builder_.getInt32(stamp::firstNumber));
    llvm::Value* made = builder_.CreateOr(
        {renewed(old, call_.getArgOperand(3), builder_.CreateICmpUGE(old, call_.getArgOperand(4))),
         builder_.CreateAnd(old, stamp::race << stamp::launchShift),
         bitsIf(builder_.CreateAnd(isOtherGroups(old), hasAccessor), stamp::bySeveral << stamp::launchShift)});
    llvm::Value* forbidden =
        AbiAccess(builder_, state).load(builder_.getInt32Ty(), state, offsetof(abi::FastCheckState, forbidden));
    llvm::Value* stored = store(made,
                                builder_.CreateOr(hasAll(made, stamp::race << stamp::launchShift),
                                                  builder_.CreateIsNotNull(builder_.CreateAnd(made, forbidden))),
                                findsUnwritten(old));
    // One of the lanes counts. If another worker's stamp came between, none would.
    if (stored != made && !writes()) bailOutIf(builder_, isOtherGroups(stored));
    llvm::Value* isFirst = builder_.CreateNot(hasAccessor);
    if (stored != made) isFirst = builder_.CreateAnd(isFirst, builder_.CreateICmpEQ(stored, made));
    llvm::Value* count = call_.getArgOperand(7);
    builder_.CreateStore(builder_.CreateAdd(builder_.CreateLoad(builder_.getInt32Ty(), count), bitsIf(isFirst, 1)),
                         count);
  }

 private:
  [[nodiscard]] bool writes() const { return (kinds_ & stamp::write) == stamp::write; }

  llvm::Value* bitsIf(llvm::Value* holds, abi::Stamp bits) {
    return builder_.CreateSelect(holds, builder_.getInt32(bits), builder_.getInt32(0));
  }

  llvm::Value* hasAll(llvm::Value* value, abi::Stamp bits) {
    return builder_.CreateICmpEQ(builder_.CreateAnd(value, bits), builder_.getInt32(bits));
  }

  llvm::Value* findsUnwritten(llvm::Value* old) {
    return writes() ? builder_.getFalse() : builder_.CreateICmpEQ(old, builder_.getInt32(stamp::unwritten));
  }

  void storeIf(llvm::Value* condition, llvm::Value* value) {
    llvm::IRBuilder<>(llvm::SplitBlockAndInsertIfThen(condition, &call_, false)).CreateStore(value, place_);
    builder_.SetInsertPoint(&call_);
  }

  llvm::Value* loadPrepared(llvm::Value* state) {
    llvm::Instruction* found = builder_.CreateLoad(builder_.getInt32Ty(), place_);
    llvm::Instruction* prepared = nullptr;
    emitRarely(builder_, builder_.CreateIsNull(found), [&] {
      AbiAccess abi(builder_, state);
      prepared =
          abi.callWithItem(abi.loadPointer(state, offsetof(abi::FastCheckState, prepare)), found->getType(), place_);
    });
    llvm::PHINode* old = builder_.CreatePHI(found->getType(), 2);
    old->addIncoming(found, found->getParent());
    old->addIncoming(prepared, prepared->getParent());
    return old;
  }

  /// The number, the access's kinds, and the low bits that `old` passes on.
  llvm::Value* renewed(llvm::Value* old, llvm::Value* number, llvm::Value* isUnordered) {
    llvm::Value* isOthers =
        builder_.CreateICmpUGE(builder_.CreateXor(old, number), builder_.getInt32(stamp::firstNumber));
    llvm::Value* kept = builder_.CreateOr(builder_.CreateAnd(old, stamp::race), bitsIf(isOthers, stamp::bySeveral));
    return builder_.CreateOr(builder_.CreateSelect(isUnordered, kept, builder_.getInt32(0)),
                             builder_.CreateOr(number, kinds_));
  }

  /// Of the lanes that share a stamp, all but one read back another lane's. If the access is a write, those lanes bail
  /// out; otherwise they store the stamp again with `bySeveral`. Returns what the lane read back.
  llvm::Value* store(llvm::Value* made, llvm::Value* races, llvm::Value* isUnwritten) {
    builder_.CreateStore(made, place_);
    llvm::Value* stored = mayShare_ ? builder_.CreateLoad(builder_.getInt32Ty(), place_) : made;
    llvm::Value* isShared = mayShare_ ? builder_.CreateICmpNE(stored, made) : nullptr;
    llvm::Value* shared = builder_.CreateOr(made, stamp::bySeveral);
    llvm::Value* judged = mayShare_ ? builder_.CreateSelect(isShared, shared, made) : made;
    // The doubt only guides the next try, so one test serves both causes.
    bailOutIf(builder_, builder_.CreateOr(builder_.CreateOr(hasAll(judged, stamp::race), races), isUnwritten),
              call_.getArgOperand(2));
    if (mayShare_ && !writes()) storeIf(isShared, shared);
    return stored;
  }

  llvm::CallInst& call_;
  llvm::IRBuilder<> builder_;
  llvm::Value* place_;
  abi::Stamp kinds_;
  bool mayShare_;
};

}  // namespace

void lowerStampUpdates(llvm::Function& region, unsigned lanes) {
  // It deletes unreachable blocks, so it comes before the calls are collected.
  const Flow flow(region);
  const Uniformity uniformity(flow, {.lanes = lanes});
  llvm::SmallVector<std::pair<llvm::CallInst*, bool>> updates;
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(region)) {
    if (!llvm::is_contained({Intrinsic::AddKinds, Intrinsic::StampLocal, Intrinsic::StampGlobal}, intrinsicOf(*call)))
      continue;
    const VectorShape shape = uniformity.of(call->getArgOperand(0));
    updates.emplace_back(call, lanes > 1 && (shape.isVarying || shape.stride == 0 || !llvm::isInt<24>(shape.stride)));
  }
  for (const auto& [call, mayShare] : llvm::reverse(updates)) {
    StampLowering lowering(*call, mayShare);
    const Intrinsic kind = *intrinsicOf(*call);
    kind == Intrinsic::AddKinds ? lowering.addKinds()
                                : (kind == Intrinsic::StampLocal ? lowering.stampLocal() : lowering.stampGlobal());
    call->eraseFromParent();
  }
}

void lowerBailOuts(llvm::Function& entry) {
  llvm::DenseMap<llvm::Value*, llvm::BasicBlock*> exits;  // By a constant doubt.
  const auto checks = callsIn(entry, Intrinsic::BailOutIf);
  for (llvm::CallInst* check : llvm::reverse(checks)) {
    llvm::Value* doubt = check->getArgOperand(1);
    llvm::BasicBlock* exit = exits.lookup(doubt);
    if (exit == nullptr) {
      exit = llvm::BasicBlock::Create(entry.getContext(), "", &entry);
      if (llvm::isa<llvm::Constant>(doubt)) exits[doubt] = exit;
      llvm::IRBuilder<> builder(exit);
      AbiAccess abi(builder, entry.getArg(0));
      llvm::Value* state = abi.loadPointer(abi.group(), offsetof(abi::Group, fastCheck));
      AbiAccess(builder, state)
          .callWithItem(abi.loadPointer(state, offsetof(abi::FastCheckState, bailOut)), builder.getVoidTy(), doubt);
      builder.CreateUnreachable();
    }
    llvm::SplitBlockAndInsertIfThen(check->getArgOperand(0), check, false,
                                    llvm::MDBuilder(entry.getContext()).createUnlikelyBranchWeights(), nullptr, nullptr,
                                    exit);
    check->eraseFromParent();
  }
}

}  // namespace heddle::compiler
