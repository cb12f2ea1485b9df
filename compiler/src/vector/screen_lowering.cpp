// Spells out a screen's two intrinsics. The stamps are shared between lanes, which the optimiser would assume away in
// the code of one work-item, so that comes as late as it can.

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "screen_abi.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

namespace stamp = abi::stamp;

void lowerTouch(llvm::CallInst& touch) {
  llvm::IRBuilder<> builder(&touch);
  llvm::Value* place = touch.getArgOperand(0);
  const abi::Stamp kinds = constantArgument(touch, 1);
  llvm::Value* number = touch.getArgOperand(2);
  llvm::Value* epoch = touch.getArgOperand(3);
  llvm::Value* groupStart = touch.getArgOperand(4);
  llvm::Value* firstNumber = builder.getInt32(1U << stamp::numberShift);
  const auto bitsIf = [&](llvm::Value* holds, abi::Stamp bits) {
    return builder.CreateSelect(holds, builder.getInt32(bits), builder.getInt32(0));
  };
  const auto hasAll = [&](llvm::Value* value, abi::Stamp bits) {
    return builder.CreateICmpEQ(builder.CreateAnd(value, bits), builder.getInt32(bits));
  };

  llvm::Value* old = builder.CreateLoad(builder.getInt32Ty(), place);
  llvm::Value* isOthers = builder.CreateICmpUGE(builder.CreateXor(old, number), firstNumber);
  llvm::Value* ofEpoch = builder.CreateOr(builder.CreateAnd(old, stamp::race), bitsIf(isOthers, stamp::bySeveral));
  llvm::Value* made =
      builder.CreateOr(builder.CreateSelect(builder.CreateICmpUGE(old, epoch), ofEpoch, builder.getInt32(0)),
                       builder.CreateOr(number, kinds));
  llvm::Value* doubt = builder.getFalse();
  if (kinds > stamp::race) {
    llvm::Value* isEarlierGroups =
        builder.CreateAnd(builder.CreateICmpULT(old, groupStart), builder.CreateICmpUGE(old, firstNumber));
    made = builder.CreateOr({made, builder.CreateAnd(old, stamp::race << stamp::launchShift),
                             bitsIf(isEarlierGroups, stamp::bySeveral << stamp::launchShift)});
    doubt = hasAll(made, stamp::race << stamp::launchShift);
  }
  const bool writes = (kinds & stamp::write) == stamp::write;
  if (!writes) doubt = builder.CreateOr(builder.CreateICmpEQ(old, builder.getInt32(stamp::unwritten)), doubt);

  // Of the lanes that share a stamp, all but one find another's there.
  builder.CreateStore(made, place);
  llvm::Value* isShared = builder.CreateICmpNE(builder.CreateLoad(builder.getInt32Ty(), place), made);
  llvm::Value* shared = builder.CreateOr(made, stamp::bySeveral);
  callIntrinsic(builder, Intrinsic::Doubt,
                builder.CreateOr(hasAll(builder.CreateSelect(isShared, shared, made), stamp::race), doubt));
  if (!writes) llvm::IRBuilder<>(llvm::SplitBlockAndInsertIfThen(isShared, &touch, false)).CreateStore(shared, place);
  touch.eraseFromParent();
}

}  // namespace

void lowerTouches(llvm::Function& region) {
  for (llvm::CallInst* touch : callsIn(region, Intrinsic::Touch)) lowerTouch(*touch);
}

void lowerDoubts(llvm::Function& entry) {
  const auto doubts = callsIn(entry, Intrinsic::Doubt);
  if (doubts.empty()) return;
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(entry.getContext(), "", &entry));
  AbiAccess abi(builder, entry.getArg(0));
  llvm::Value* screen = abi.loadPointer(abi.group(), offsetof(abi::Group, screen));
  AbiAccess(builder, screen)
      .callWithItem(abi.loadPointer(screen, offsetof(abi::Screen, giveUp)), builder.getVoidTy(), {});
  builder.CreateUnreachable();
  for (llvm::CallInst* doubt : llvm::reverse(doubts)) {
    llvm::SplitBlockAndInsertIfThen(doubt->getArgOperand(0), doubt, false,
                                    llvm::MDBuilder(entry.getContext()).createUnlikelyBranchWeights(), nullptr, nullptr,
                                    builder.GetInsertBlock());
    doubt->eraseFromParent();
  }
}

}  // namespace heddle::compiler
