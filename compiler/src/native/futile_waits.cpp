// A loop that may wait hashes its exit slice in each iteration. Two equal hashes in a row mean that it will go round
// for ever unless another work-item acts, so it lets the others run.

#include <llvm/IR/Dominators.h>

#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "native/exit_slice.hpp"
#include "native/passes.hpp"
#include "native/sites.hpp"

namespace heddle::compiler {
namespace {

llvm::Value* mixIn(llvm::IRBuilder<>& builder, llvm::Value* hash, llvm::Value* value) {
  llvm::Type* type = value->getType();
  if (type->isAggregateType() || type->isVectorTy()) {
    unsigned parts = laneCount(type);
    if (type->isAggregateType())
      parts = type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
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

void instrument(const llvm::Loop& loop, const ExitSlice& slice) {
  llvm::BasicBlock* header = loop.getHeader();
  llvm::IRBuilder<> builder(&*header->getParent()->getEntryBlock().begin());
  builder.SetCurrentDebugLocation({});
  llvm::Type* word = builder.getInt64Ty();
  llvm::Value* hash = builder.CreateAlloca(word);
  llvm::Value* earlierHash = builder.CreateAlloca(word);
  llvm::Value* idle = builder.CreateAlloca(builder.getInt1Ty());
  builder.SetInsertPoint(startOf(*header->getParent()));
  builder.CreateStore(builder.getInt64(0), hash);
  builder.CreateStore(builder.getInt64(0), earlierHash);
  builder.CreateStore(builder.getFalse(), idle);

  builder.SetInsertPoint(header, header->begin());
  llvm::PHINode* repeats = builder.CreatePHI(builder.getInt1Ty(), 2);
  for (llvm::BasicBlock* from : llvm::predecessors(header))
    repeats->addIncoming(builder.getInt1(loop.contains(from)), from);

  builder.SetInsertPoint(header, header->getFirstInsertionPt());
  builder.SetCurrentDebugLocation(placeOf(loop));
  llvm::Value* last = builder.CreateLoad(word, hash);
  llvm::Value* futile = builder.CreateAnd(repeats, builder.CreateICmpEQ(last, builder.CreateLoad(word, earlierHash)));
  llvm::CallInst* lap = callIntrinsic(builder, Intrinsic::Lap, {futile, builder.CreateLoad(builder.getInt1Ty(), idle)});
  builder.CreateStore(futile, idle);
  builder.CreateStore(builder.CreateSelect(repeats, last, builder.getInt64(0)), earlierHash);
  llvm::Value* fresh = builder.getInt64(0x243F6A8885A308D3);
  for (llvm::PHINode* phi : slice.state) fresh = mixIn(builder, fresh, phi);
  builder.CreateStore(fresh, hash);

  for (llvm::Instruction* observation : slice.observations) {
    if (observation->isAtomic() || observation->isVolatile()) noteRead(*lap, observation->getDebugLoc());
    builder.SetInsertPoint(observation->getNextNode());
    builder.CreateStore(mixIn(builder, builder.CreateLoad(word, hash), observation), hash);
  }
  llvm::SmallVector<llvm::BasicBlock*> exits;
  loop.getUniqueExitBlocks(exits);
  for (llvm::BasicBlock* exit : exits) {
    builder.SetInsertPoint(&*exit->getFirstInsertionPt());
    callIntrinsic(builder, Intrinsic::LeaveLoop, builder.CreateLoad(builder.getInt1Ty(), idle));
    builder.CreateStore(builder.getFalse(), idle);
  }
}

}  // namespace

void instrumentFutileWaits(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  if (loops.empty()) return;
  const llvm::PostDominatorTree postDominators(function);
  llvm::SmallVector<std::pair<const llvm::Loop*, ExitSlice>> waiting;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (std::optional<ExitSlice> slice = sliceIfItMayWait(*loop, postDominators)) waiting.emplace_back(loop, *slice);
  }
  for (const auto& [loop, slice] : waiting) instrument(*loop, slice);
}

}  // namespace heddle::compiler
