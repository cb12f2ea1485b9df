#include "checks/fast_stamps.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "checks/check_calls.hpp"
#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/refusal.hpp"

namespace heddle::compiler {
namespace {

using abi::FastCheckState;
using abi::Stamping;

/// Past this, compiling the fast checks would take longer than it saves.
constexpr std::size_t mostStampUpdates = 1500;

bool hasSubGroupBarrier(llvm::Function& kernel) {
  return llvm::any_of(callsIn(kernel, Intrinsic::SubGroupCollective), [](const llvm::CallInst* call) {
    return CollectiveCall(*call).operationFor(Consumer::FastChecker).isBarrier();
  });
}

}  // namespace

FastStamps::FastStamps(llvm::IRBuilder<>& prologue, llvm::Value* state, const StampPlan& plan,
                       const protocol::NativeRequest& request)
    : state_(state), plan_(plan) {
  llvm::Function& kernel = *prologue.GetInsertBlock()->getParent();
  const auto [x, y, z] = request.variant.vector.value().localSize;
  quietReads_ = findQuietReads(kernel);
  hasEpochs_ = hasSubGroupBarrier(kernel);
  hasCopies_ = !callsIn(kernel, Intrinsic::BeginOwnCopy).empty();
  globalStep_ = x * y * z << abi::stamp::numberShift;
  localStep_ = llvm::PowerOf2Ceil(globalStep_);
  subGroupStep_ = request.target.subGroupSize << abi::stamp::numberShift;

  llvm::Type* word = prologue.getInt32Ty();
  llvm::Value* id = emitQuery(prologue, __HEDDLE_LOCAL_LINEAR_ID, 0);
  number_ = prologue.CreateShl(prologue.CreateTrunc(id, word), abi::stamp::numberShift);
  AbiAccess abi(prologue, state);
  groupStart_ = abi.load(word, state, offsetof(FastCheckState, groupStart));
  firstTouches_ = prologue.CreateInBoundsGEP(word, abi.loadPointer(state, offsetof(FastCheckState, firstTouches)), id);
  prologue.CreateStore(groupStart_, globalInterval_ = addVariable(kernel, word));
  prologue.CreateStore(prologue.getInt32(localStep_), localInterval_ = addVariable(kernel, word));
  prologue.CreateStore(prologue.getInt32(localStep_), epoch_ = addVariable(kernel, word));
  prologue.CreateStore(prologue.getInt32(0), turn_ = addVariable(kernel, word));
}

llvm::Value* FastStamps::member(llvm::IRBuilder<>& builder, std::size_t offset) const {
  return builder.CreatePtrAdd(state_, builder.getInt64(offset));
}

void FastStamps::forEachStamp(llvm::IRBuilder<>& builder, const Granules& granules,
                              llvm::function_ref<void(llvm::Value*)> use) {
  const std::uint64_t spread = sizeof(abi::Stamp) / granules.granule;
  llvm::Value* first =
      builder.CreatePtrAdd(granules.stamps, builder.CreateMul(granules.offset, builder.getInt64(spread)));
  for (std::uint64_t at = 0; at < granules.bytes; at += granules.step)
    use(builder.CreatePtrAdd(first, builder.getInt64(at * spread)));
}

void FastStamps::stampLocal(llvm::IRBuilder<>& builder, const Granules& granules, abi::Stamp kinds,
                            llvm::Value* doubt) {
  llvm::Value* interval = builder.CreateLoad(builder.getInt32Ty(), localInterval_);
  llvm::Value* epoch = hasEpochs_ ? builder.CreateLoad(builder.getInt32Ty(), epoch_) : interval;
  const abi::Stamp subGroupBits = hasEpochs_ ? (localStep_ - 1) & ~(subGroupStep_ - 1) : ~0U;
  forEachStamp(builder, granules, [&](llvm::Value* place) {
    ++updates_;
    callIntrinsic(builder, Intrinsic::StampLocal,
                  {place, builder.getInt32(kinds), doubt, builder.CreateAdd(epoch, number_), interval, epoch,
                   builder.getInt32(subGroupBits)});
  });
}

void FastStamps::stampGlobal(llvm::IRBuilder<>& builder, const Granules& granules, abi::Stamp kinds,
                             llvm::Value* doubt) {
  llvm::Value* interval = builder.CreateLoad(builder.getInt32Ty(), globalInterval_);
  llvm::Value* taken = builder.CreateAdd(builder.CreateSub(interval, groupStart_), builder.getInt32(globalStep_));
  globalUpdates_.insert(builder.GetInsertBlock());
  forEachStamp(builder, granules, [&](llvm::Value* place) {
    ++updates_;
    callIntrinsic(builder, Intrinsic::StampGlobal,
                  {place, builder.getInt32(kinds), doubt, builder.CreateAdd(interval, number_), interval, groupStart_,
                   taken, firstTouches_, state_});
  });
}

void FastStamps::stamp(llvm::IRBuilder<>& builder, const MemoryAccess& access, abi::AccessKind kind,
                       const Pointees& pointees, const FastObjects::Location& location) {
  namespace stamp = abi::stamp;
  const StampPlan::Treatment treatment = plan_.treatmentOf(pointees);
  if (treatment.least == Stamping::None && !treatment.isOpen) return;
  if (updates_ > mostStampUpdates) throw Declined{"too many accesses"};
  llvm::Instruction& instruction = access.instruction();
  const bool isLocal = pointees.kind == Pointees::Local;
  AbiAccess abi(builder, state_);
  const Granules granules{abi.loadPointer(location.object, offsetof(abi::FastCheckedObject, stamps)), location.offset,
                          isLocal ? plan_.code().localGranule : plan_.code().granule, treatment.step, access.bytes()};
  const abi::Stamp inGroup =
      instruction.isAtomic() ? stamp::atomic : (abi::modifies(kind) ? stamp::write : stamp::read);

  if (isLocal && !treatment.isWatched && !quietReads_.contains(&instruction))
    return stampLocal(builder, granules, inGroup, location.number);
  if (isLocal) {
    return forEachStamp(builder, granules, [&](llvm::Value* place) {
      if (inGroup == stamp::write)
        return static_cast<void>(builder.CreateStore(builder.getInt32(stamp::untouched), place));
      // Stamps wrap from `inFlight` through `unprepared` to `unwritten`, so one comparison finds both.
      llvm::Value* old = builder.CreateLoad(builder.getInt32Ty(), place);
      bailOutIf(builder, hasCopies_ ? builder.CreateICmpULE(builder.CreateSub(old, builder.getInt32(stamp::inFlight)),
                                                            builder.getInt32(stamp::unwritten - stamp::inFlight))
                                    : builder.CreateICmpEQ(old, builder.getInt32(stamp::unwritten)));
    });
  }

  const abi::Stamp kinds = inGroup | (instruction.isAtomic() && hasGroupScope(instruction) ? stamp::write : inGroup)
                                         << stamp::launchShift;
  const auto addKinds = [&] {
    forEachStamp(builder, granules, [&](llvm::Value* place) {
      ++updates_;
      callIntrinsic(builder, Intrinsic::AddKinds, {place, builder.getInt32(kinds), state_});
    });
  };
  if (!treatment.isOpen)
    return treatment.least == Stamping::Kinds ? addKinds() : stampGlobal(builder, granules, kinds, location.number);

  llvm::Value* asked = abi.load(builder.getInt64Ty(), location.object, offsetof(abi::FastCheckedObject, stamping));
  const auto is = [&](Stamping stamping) {
    return builder.CreateICmpEQ(asked, builder.getInt64(static_cast<std::uint64_t>(stamping)));
  };
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfElse(is(Stamping::None), &instruction, false));
  llvm::Instruction* forKinds = nullptr;
  llvm::Instruction* forAccessors = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(is(Stamping::Kinds), builder.GetInsertPoint(), &forKinds, &forAccessors);
  builder.SetInsertPoint(forKinds);
  addKinds();
  builder.SetInsertPoint(forAccessors);
  stampGlobal(builder, granules, kinds, location.number);
  builder.SetInsertPoint(&instruction);
}

llvm::SmallVector<llvm::Value*> FastStamps::stampsOfCopy(llvm::IRBuilder<>& builder, const Pointees& pointees,
                                                         const FastObjects::Location& location, std::uint64_t bytes) {
  llvm::Value* stamps =
      AbiAccess(builder, state_).loadPointer(location.object, offsetof(abi::FastCheckedObject, stamps));
  llvm::SmallVector<llvm::Value*> places;
  forEachStamp(builder, {stamps, location.offset, plan_.code().localGranule, plan_.treatmentOf(pointees).step, bytes},
               [&](llvm::Value* place) { places.push_back(place); });
  return places;
}

llvm::Value* FastStamps::freshWrite(llvm::IRBuilder<>& builder) const {
  using namespace abi::stamp;
  llvm::Value* first = builder.CreateLoad(builder.getInt32Ty(), hasEpochs_ ? epoch_ : localInterval_);
  return builder.CreateOr(builder.CreateAdd(first, number_), hasEpochs_ ? write | write << launchShift : write);
}

void FastStamps::passBarrier(llvm::IRBuilder<>& builder, std::uint64_t spaces) {
  llvm::Type* word = builder.getInt32Ty();
  if ((spaces & __HEDDLE_FENCE_GLOBAL) != 0) {
    llvm::Value* next = builder.CreateAdd(builder.CreateLoad(word, globalInterval_), builder.getInt32(globalStep_));
    globalAdvances_.push_back(llvm::cast<llvm::Instruction>(next));
    bailOutIf(builder, builder.CreateICmpUGE(
                           next, AbiAccess(builder, state_).load(word, state_, offsetof(FastCheckState, end))));
    builder.CreateStore(next, globalInterval_);
    builder.CreateStore(next, member(builder, offsetof(FastCheckState, lastInterval)));
  }
  if ((spaces & __HEDDLE_FENCE_LOCAL) == 0) return;

  llvm::IRBuilder<> after(&*builder.GetInsertPoint());
  llvm::Value* last = builder.CreateLoad(word, hasEpochs_ ? epoch_ : localInterval_);
  if (hasEpochs_) {
    llvm::Value* turn = builder.CreateLoad(word, turn_);
    llvm::Value* latest = builder.CreateGEP(word, member(builder, offsetof(FastCheckState, latestEpochs)), turn);
    builder.CreateStore(builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, builder.CreateLoad(word, latest), last),
                        latest);
    builder.CreateStore(builder.CreateXor(turn, 1), turn_);
    continueAfter(after, *builder.GetInsertPoint());
    last = after.CreateLoad(word, latest);
  }
  llvm::Value* next = after.CreateAdd(last, after.getInt32(localStep_));
  bailOutIf(after, after.CreateICmpUGE(next, after.getInt32(abi::stamp::end)));
  after.CreateStore(next, localInterval_);
  after.CreateStore(next, epoch_);
}

void FastStamps::passSubGroupBarrier(llvm::IRBuilder<>& builder, llvm::Value* isWhole) {
  llvm::Value* next =
      builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), epoch_),
                        builder.CreateSelect(isWhole, builder.getInt32(localStep_), builder.getInt32(0)));
  bailOutIf(builder, builder.CreateICmpUGE(next, builder.getInt32(abi::stamp::end)));
  builder.CreateStore(next, epoch_);
}

void FastStamps::spareIntervals() {
  llvm::df_iterator_default_set<llvm::BasicBlock*> reached;
  for (llvm::BasicBlock* block : globalUpdates_)
    llvm::for_each(llvm::depth_first_ext(block, reached), [](llvm::BasicBlock*) {});
  for (llvm::Instruction* advance : globalAdvances_) {
    if (!reached.contains(advance->getParent())) advance->setOperand(1, llvm::ConstantInt::get(advance->getType(), 0));
  }
}

}  // namespace heddle::compiler
