// Numbers the sync points and gives each its loop iteration, while the control flow is still the source's.

#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/matrix_call.hpp"
#include "common/sites.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// The operation word, which the emulator decodes when it compares the work-items. Declines an unknown operation.
unsigned wordOf(const CollectiveCall& collective) {
  std::ignore = collective.operationFor(Consumer::Vectorizer);
  return constantBehindMarks(collective.word()).value();
}

void pinMatrixOperation(const MatrixCall& matrix) {
  llvm::CallInst& call = matrix.call();
  llvm::IRBuilder<> builder(&call);
  llvm::SmallVector<llvm::Value*> arguments{call.getArgOperand(0), makeSite(call),
                                            emitQuery(builder, __HEDDLE_LOCAL_LINEAR_ID, 0)};
  arguments.append(matrix.words());
  replaceAndErase(call, callPinned(builder, Intrinsic::MatrixLanes, arguments, matrix.resultWords()));
}

}  // namespace

llvm::CallInst* callPinned(llvm::IRBuilder<>& builder, Intrinsic intrinsic, llvm::ArrayRef<llvm::Value*> arguments,
                           unsigned resultWords) {
  llvm::CallInst* call = callIntrinsic(builder, intrinsic, arguments, resultWords);
  for (const auto kind :
       {llvm::Attribute::Convergent, llvm::Attribute::NoMerge, llvm::Attribute::NoUnwind, llvm::Attribute::WillReturn})
    call->addFnAttr(kind);
  if (intrinsic == Intrinsic::Sync) call->setCannotDuplicate();
  return call;
}

std::vector<SyncPoint> lowerSyncPoints(llvm::Function& kernel, const KernelBuild& build) {
  llvm::IRBuilder<> builder(kernel.getContext());
  std::vector<SyncPoint> places{{llvm::Constant::getNullValue(builder.getPtrTy())}};
  const auto addPlace = [&](llvm::Instruction& where, abi::SyncKind kind, unsigned operation = 0) {
    places.push_back({makeSite(where), kind, operation});
    return builder.getInt32(places.size() - 1);
  };

  IterationCounts counts(kernel);
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(kernel)) {
    const std::optional<Intrinsic> intrinsic = intrinsicOf(*call);
    if (!intrinsic || !isWait(*intrinsic)) continue;
    if (intrinsic == Intrinsic::Matrix) {
      pinMatrixOperation(MatrixCall(*call));
      continue;
    }
    const bool isAuxiliary = call->hasMetadata(auxiliaryMark);
    if (build.runsInRounds && infoOf(*intrinsic).wait != Wait::Group && !isAuxiliary) continue;
    llvm::Value* iteration = isAuxiliary ? builder.getInt64(0) : counts.hashAt(*call);
    builder.SetInsertPoint(call);
    llvm::CallInst* lowered = nullptr;
    if (intrinsic == Intrinsic::Barrier) {
      lowered =
          callPinned(builder, Intrinsic::Sync,
                     {addPlace(*call, abi::SyncKind::Barrier), iteration, builder.getInt64(0), builder.getInt64(0)});
    } else if (intrinsic == Intrinsic::GroupCollective) {
      lowered = callPinned(builder, Intrinsic::Sync,
                           {addPlace(*call, abi::SyncKind::Operation, wordOf(CollectiveCall(*call))), iteration,
                            call->getArgOperand(1), call->getArgOperand(2)});
    } else if (intrinsic == Intrinsic::SubGroupCollective) {
      llvm::SmallVector<llvm::Value*> arguments(call->args());
      arguments.push_back(iteration);
      lowered = callPinned(builder, Intrinsic::Lanes, arguments);
      if (!CollectiveCall(*call).operationFor(Consumer::Vectorizer).isBarrier())
        lowered->setOnlyAccessesInaccessibleMemory();
    } else {
      refuseIntrinsic(Consumer::Vectorizer, *call);
    }
    replaceAndErase(*call, lowered);
  }
  if (build.runsInRounds) lowerRoundWaits(kernel, build, counts, places);
  if (places.size() == 1 && !build.runsInRounds) return places;

  const auto codeOf = [&](llvm::Instruction& where) { return addPlace(where, abi::SyncKind::Return); };
  const auto leaveBefore = [&](llvm::Instruction* next, llvm::Value* code) {
    builder.SetInsertPoint(next);
    callIntrinsic(builder, Intrinsic::Leave, code);
  };
  for (llvm::ReturnInst* leave : instructionsOf<llvm::ReturnInst>(kernel))
    leaveBefore(leave, labelReturn(*leave, codeOf));
  for (llvm::CallInst* stop : callsIn(kernel, Intrinsic::Stop)) leaveBefore(stop->getNextNode(), codeOf(*stop));
  return places;
}

}  // namespace heddle::compiler
