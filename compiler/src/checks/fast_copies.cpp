#include "checks/fast_copies.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "checks/check_calls.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/refusal.hpp"

namespace heddle::compiler {
namespace {

/// Powers of two. A work-item with more copies in flight bails out.
constexpr unsigned mostInFlight = 64;
constexpr unsigned mostBatches = 16;

llvm::Value* countIn(llvm::IRBuilder<>& builder, llvm::Value* counter) {
  return builder.CreateLoad(builder.getInt32Ty(), counter);
}

/// Returns the count as it was.
llvm::Value* increment(llvm::IRBuilder<>& builder, llvm::Value* counter) {
  llvm::Value* count = countIn(builder, counter);
  builder.CreateStore(builder.CreateAdd(count, builder.getInt32(1)), counter);
  return count;
}

}  // namespace

FastCopies::FastCopies(llvm::IRBuilder<>& prologue, const FastStamps& stamps)
    : prologue_(prologue), kernel_(*prologue.GetInsertBlock()->getParent()), stamps_(stamps) {
  for (llvm::CallInst* call : callsIn(kernel_, Intrinsic::BeginOwnCopy)) {
    llvm::SetVector<llvm::Instruction*> reached;
    reached.insert(call);
    for (std::size_t next = 0; next < reached.size(); ++next) {
      llvm::Instruction* step = reached[next];
      if (intrinsicOf(*step) == Intrinsic::EndCopy) {
        if (!ends_.try_emplace(call, llvm::cast<llvm::CallInst>(step)).second)
          throw Declined{"an asynchronous copy with several ends"};
      } else if (step->isTerminator()) {
        for (llvm::BasicBlock* way : llvm::successors(step)) reached.insert(&way->front());
      } else {
        reached.insert(step->getNextNode());
      }
    }
    accesses_.insert(reached.begin(), reached.end());
  }
}

void FastCopies::begin(llvm::CallInst& call, llvm::ArrayRef<llvm::Value*> places, std::uint64_t spacing) {
  if (spacing_ != 0 && spacing_ != spacing) throw Declined{"asynchronous copies to arrays of different types"};
  spacing_ = spacing;
  stampsPerEntry_ = std::min(stampsPerEntry_, places.size());
  if (llvm::CallInst* end = ends_.lookup(&call)) copies_.push_back({end, llvm::to_vector(places)});
}

llvm::Value* FastCopies::slot(llvm::IRBuilder<>& builder, llvm::AllocaInst* ring, llvm::Value* count) {
  llvm::Type* type = ring->getAllocatedType();
  llvm::Value* index = builder.CreateAnd(count, type->getArrayNumElements() - 1);
  return builder.CreateGEP(type->getArrayElementType(), ring, builder.CreateZExt(index, builder.getInt64Ty()));
}

void FastCopies::enqueue(const Copy& copy) {
  llvm::IRBuilder<> builder(copy.end);
  for (const auto& [index, place] : llvm::enumerate(copy.places)) {
    builder.CreateStore(builder.getInt32(abi::stamp::inFlight), place);
    if (index % stampsPerEntry_ == 0) builder.CreateStore(place, slot(builder, queue_, increment(builder, begun_)));
  }
  llvm::Value* length = builder.CreateSub(countIn(builder, begun_), countIn(builder, completed_));
  bailOutIf(builder, builder.CreateICmpUGT(length, builder.getInt32(mostInFlight)));
}

void FastCopies::commit(llvm::IRBuilder<>& builder) {
  builder.CreateStore(countIn(builder, begun_), slot(builder, batchEnds_, increment(builder, commits_)));
}

void FastCopies::wait(llvm::IRBuilder<>& builder, std::uint64_t spared) {
  if (spared >= mostBatches) throw Declined{"a wait that spares many groups of copies"};
  llvm::Value* commits = countIn(builder, commits_);
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(builder.CreateICmpUGT(commits, builder.getInt32(spared)),
                                                         builder.GetInsertPoint(), false));
  llvm::Value* end =
      countIn(builder, slot(builder, batchEnds_, builder.CreateSub(commits, builder.getInt32(spared + 1))));
  llvm::Value* due = builder.CreateSub(end, countIn(builder, completed_));
  llvm::Instruction* anyDue =
      llvm::SplitBlockAndInsertIfThen(builder.CreateICmpSGT(due, builder.getInt32(0)), builder.GetInsertPoint(), false);
  builder.SetInsertPoint(llvm::SplitBlockAndInsertSimpleForLoop(due, anyDue).first);
  llvm::Value* first = builder.CreateLoad(builder.getPtrTy(), slot(builder, queue_, increment(builder, completed_)));
  llvm::Value* written = stamps_.freshWrite(builder);
  for (std::size_t i = 0; i < stampsPerEntry_; ++i)
    builder.CreateStore(written, builder.CreatePtrAdd(first, builder.getInt64(i * spacing_)));
}

void FastCopies::emit() {
  if (copies_.empty()) return;
  llvm::Type* word = prologue_.getInt32Ty();
  queue_ = addVariable(kernel_, llvm::ArrayType::get(prologue_.getPtrTy(), mostInFlight));
  batchEnds_ = addVariable(kernel_, llvm::ArrayType::get(word, mostBatches));
  for (llvm::Value** counter : {&begun_, &completed_, &commits_})
    prologue_.CreateStore(prologue_.getInt32(0), *counter = addVariable(kernel_, word));
  for (const Copy& copy : copies_) enqueue(copy);
  for (llvm::CallInst* step : steps_) {
    llvm::IRBuilder<> builder(step);
    constantArgument(*step, 0) == __HEDDLE_COMMIT_COPIES ? commit(builder) : wait(builder, constantArgument(*step, 1));
  }
  for (llvm::ReturnInst* leave : instructionsOf<llvm::ReturnInst>(kernel_)) {
    llvm::IRBuilder<> builder(leave);
    bailOutIf(builder, builder.CreateICmpNE(countIn(builder, begun_), countIn(builder, completed_)));
  }
}

}  // namespace heddle::compiler
