// Lowers the fast checks' two intrinsics, `UpdateStamp` and `BailOutIf`. fast_check_abi.hpp has the layout of a stamp.
//
// A stamp update makes the new stamp from the old one:
// - The number becomes the accessing work-item's, and the access's kinds are added.
// - The interval's bits are kept only if the old stamp is from the current interval. They then gain `bySeveral` if its
//   number is another work-item's.
// - The launch's bits are always kept, and gain `bySeveral` if the old stamp is from another group. An access to
//   local memory has no such bits, and a group-scope atomic counts as a write in them.
//
// The launch bails out if either set of bits equals `race`, or if anything but a write finds the stamp `unwritten`.
// With several workers it also bails out at any stamp of another group's, and counts each granule's first touch.
//
// Lanes of one vector may update the same stamp at once, and all then load the same old value. They are found by
// storing the new stamp and reloading it: their numbers differ, so all but one read back another lane's. In the code of
// one work-item that reload looks redundant, so no pass that forwards stores to loads (EarlyCSE, GVN, InstCombine) may
// run between `lowerStampUpdates` and the widening. Such a pass would silently hide the races within a vector.

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "fast_check_abi.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

namespace stamp = abi::stamp;

void lowerStampUpdate(llvm::CallInst& update) {
  llvm::IRBuilder<> builder(&update);
  llvm::Value* place = update.getArgOperand(0);
  const abi::Stamp kinds = constantArgument(update, 1);
  llvm::Value* number = update.getArgOperand(2);
  llvm::Value* interval = update.getArgOperand(3);
  llvm::Value* groupStart = update.getArgOperand(4);
  llvm::Value* firstNumber = builder.getInt32(stamp::firstNumber);
  const auto isOtherGroups = [&](llvm::Value* one) {
    return builder.CreateICmpUGE(builder.CreateSub(one, groupStart), update.getArgOperand(5));
  };
  const auto bitsIf = [&](llvm::Value* holds, abi::Stamp bits) {
    return builder.CreateSelect(holds, builder.getInt32(bits), builder.getInt32(0));
  };
  const auto hasAll = [&](llvm::Value* value, abi::Stamp bits) {
    return builder.CreateICmpEQ(builder.CreateAnd(value, bits), builder.getInt32(bits));
  };

  llvm::Value* old = builder.CreateLoad(builder.getInt32Ty(), place);
  llvm::Value* isOthers = builder.CreateICmpUGE(builder.CreateXor(old, number), firstNumber);
  llvm::Value* ofInterval = builder.CreateOr(builder.CreateAnd(old, stamp::race), bitsIf(isOthers, stamp::bySeveral));
  llvm::Value* made =
      builder.CreateOr(builder.CreateSelect(builder.CreateICmpUGE(old, interval), ofInterval, builder.getInt32(0)),
                       builder.CreateOr(number, kinds));
  llvm::Value* fails = builder.getFalse();
  const bool isGlobal = kinds > stamp::race;
  llvm::Value* hasAccessor = builder.CreateICmpUGE(old, firstNumber);
  if (isGlobal) {
    made = builder.CreateOr(
        {made, builder.CreateAnd(old, stamp::race << stamp::launchShift),
         bitsIf(builder.CreateAnd(isOtherGroups(old), hasAccessor), stamp::bySeveral << stamp::launchShift)});
    fails = builder.CreateOr(hasAll(made, stamp::race << stamp::launchShift),
                             builder.CreateIsNotNull(builder.CreateAnd(made, update.getArgOperand(6))));
  }
  const bool writes = (kinds & stamp::write) == stamp::write;
  if (!writes) fails = builder.CreateOr(builder.CreateICmpEQ(old, builder.getInt32(stamp::unwritten)), fails);

  // Store and reload: of the lanes that share a stamp, all but one read back another lane's. If the access is a write,
  // those lanes bail out; otherwise they store the stamp again with `bySeveral`.
  builder.CreateStore(made, place);
  llvm::Value* stored = builder.CreateLoad(builder.getInt32Ty(), place);
  llvm::Value* isShared = builder.CreateICmpNE(stored, made);
  if (isGlobal) {
    // One of the lanes counts. If another worker's stamp came between, none would.
    if (!writes) fails = builder.CreateOr(fails, isOtherGroups(stored));
    llvm::Value* count = update.getArgOperand(7);
    builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), count),
                                          bitsIf(builder.CreateNot(builder.CreateOr(hasAccessor, isShared)), 1)),
                        count);
  }
  llvm::Value* shared = builder.CreateOr(made, stamp::bySeveral);
  callIntrinsic(builder, Intrinsic::BailOutIf,
                builder.CreateOr(hasAll(builder.CreateSelect(isShared, shared, made), stamp::race), fails));
  if (!writes) llvm::IRBuilder<>(llvm::SplitBlockAndInsertIfThen(isShared, &update, false)).CreateStore(shared, place);
  update.eraseFromParent();
}

}  // namespace

void lowerStampUpdates(llvm::Function& region) {
  for (llvm::CallInst* update : callsIn(region, Intrinsic::UpdateStamp)) lowerStampUpdate(*update);
}

void lowerBailOuts(llvm::Function& entry) {
  const auto bailOuts = callsIn(entry, Intrinsic::BailOutIf);
  if (bailOuts.empty()) return;
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(entry.getContext(), "", &entry));
  AbiAccess abi(builder, entry.getArg(0));
  llvm::Value* fastCheck = abi.loadPointer(abi.group(), offsetof(abi::Group, fastCheck));
  AbiAccess(builder, fastCheck)
      .callWithItem(abi.loadPointer(fastCheck, offsetof(abi::FastCheckState, bailOut)), builder.getVoidTy(), {});
  builder.CreateUnreachable();
  for (llvm::CallInst* check : llvm::reverse(bailOuts)) {
    llvm::SplitBlockAndInsertIfThen(check->getArgOperand(0), check, false,
                                    llvm::MDBuilder(entry.getContext()).createUnlikelyBranchWeights(), nullptr, nullptr,
                                    builder.GetInsertBlock());
    check->eraseFromParent();
  }
}

}  // namespace heddle::compiler
