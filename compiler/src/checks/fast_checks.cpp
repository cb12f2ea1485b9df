// Instruments a kernel for the fast checker, with inline bounds checks and stamp updates (see fast_check_abi.hpp). The
// code must bail out wherever the full checker would report, and may bail out more often: at any read of unwritten
// shared memory, and at any conflicting accesses that barriers alone do not order.

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include "checks/fast_objects.hpp"
#include "checks/function_checks.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/refusal.hpp"
#include "fast_check_abi.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

namespace stamp = abi::stamp;

/// Past these, compiling the fast checks would take longer than it saves.
constexpr std::size_t mostStampUpdates = 1500;
constexpr std::size_t mostInstructions = 30000;

/// A worker's numbers serve one group at a time, so no group may make way for another.
void bailOutOfWaits(llvm::Function& kernel) {
  for (const Intrinsic step : {Intrinsic::Spin, Intrinsic::Yield, Intrinsic::LeaveLoop}) {
    for (llvm::CallInst* call : callsIn(kernel, step)) {
      llvm::IRBuilder<> builder(call);
      if (isWait(step)) callIntrinsic(builder, Intrinsic::BailOutIf, call->getArgOperand(0));
      call->eraseFromParent();
    }
  }
}

class FastChecks : public Instrumenter {
 public:
  FastChecks(llvm::IRBuilder<>& prologue, FastObjects& objects, Taints& taints, std::uint64_t groupSize,
             unsigned subGroupSize)
      : objects_(objects), taints_(taints), groupSize_(groupSize), subGroupSize_(subGroupSize) {
    llvm::Function& kernel = *prologue.GetInsertBlock()->getParent();
    llvm::Type* word = prologue.getInt32Ty();
    number_ = prologue.CreateShl(prologue.CreateTrunc(emitQuery(prologue, __HEDDLE_LOCAL_LINEAR_ID, 0), word),
                                 stamp::numberShift);
    groupStart_ = AbiAccess(prologue).load(word, objects.fastCheck(), offsetof(abi::FastCheckState, groupStart));
    AbiAccess abi(prologue);
    end_ = abi.load(word, objects.fastCheck(), offsetof(abi::FastCheckState, end));
    forbidden_ = abi.load(word, objects.fastCheck(), offsetof(abi::FastCheckState, forbidden));
    firstTouches_ = prologue.CreateInBoundsGEP(
        word, abi.loadPointer(objects.fastCheck(), offsetof(abi::FastCheckState, firstTouches)),
        emitQuery(prologue, __HEDDLE_LOCAL_LINEAR_ID, 0));
    prologue.CreateStore(groupStart_, globalInterval_ = addVariable(kernel, word));
    prologue.CreateStore(prologue.getInt32(stamp::firstNumber), localInterval_ = addVariable(kernel, word));
  }

  void access(llvm::IRBuilder<>& builder, const MemoryAccess& view, const ClassifiedAccess& classified) override {
    llvm::Instruction& instruction = view.instruction();
    const abi::Access& access = classified.access;
    const FastObjects::Location location = admit(builder, view.address(), access.bytes, view.alignment());
    if (location.shadow != nullptr) {
      if (instruction.isAtomic()) throw Declined{"an atomic on a private variable"};
      if (view.isStore()) {
        builder.CreateAlignedStore(smeared(builder, instruction.getOperand(0)), location.shadow, view.alignment());
      } else {
        taints_.set(&instruction,
                    {builder.CreateAlignedLoad(maskTypeOf(instruction.getType()), location.shadow, view.alignment()),
                     builder.getInt64(0)});
      }
      return;
    }
    llvm::for_each(instruction.operand_values(), [&](llvm::Value* operand) { requireWritten(builder, operand); });
    if (location.stamps == nullptr) return;
    const abi::Stamp plain = abi::modifies(access.kind) ? stamp::write : stamp::read;
    const abi::Stamp inGroup = instruction.isAtomic() ? stamp::atomic : plain;
    const bool isGroupAtomic = access.kind == abi::AccessKind::GroupAtomic ||
                               (access.kind == abi::AccessKind::AtomicRead && hasGroupScope(instruction));
    updateStamps(builder, location, access.bytes,
                 location.isLocal ? inGroup : inGroup | (isGroupAtomic ? stamp::write : inGroup) << stamp::launchShift);
  }

  /// Small copies are already loads and stores. Of the other block accesses, only a fill of a private variable is
  /// taken.
  void blockAccess(llvm::IRBuilder<>& builder, llvm::MemIntrinsic& block) override {
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block.getLength());
    auto* fill = llvm::dyn_cast<llvm::MemSetInst>(&block);
    llvm::Value* shadow = fill != nullptr && length != nullptr && !length->isZero()
                              ? admit(builder, fill->getRawDest(), length->getZExtValue(),
                                      std::min(fill->getDestAlign().valueOrOne(), widestAccess))
                                    .shadow
                              : nullptr;
    if (shadow == nullptr) throw Declined{"a long copy or fill"};
    builder.CreateMemSet(shadow, smeared(builder, fill->getValue()), block.getLength(), {});
  }

  void index(llvm::IRBuilder<>& builder, llvm::CallInst& bound) override {
    llvm::for_each(bound.args(), [&](llvm::Value* operand) { requireWritten(builder, operand); });
    bailOutIf(builder, builder.CreateICmpUGE(bound.getArgOperand(1), bound.getArgOperand(2)));
  }

  void assumption(llvm::IRBuilder<>& builder, llvm::Value* holds) override {
    bailOutIf(builder, builder.CreateNot(holds));
  }

  void groupArgument(llvm::IRBuilder<>& /*builder*/, llvm::CallInst& call) override {
    refuseIntrinsic(Consumer::FastChecker, call);
  }

  void asyncCopy(llvm::IRBuilder<>& /*builder*/, llvm::CallInst& call, Intrinsic /*step*/) override {
    refuseIntrinsic(Consumer::FastChecker, call);
  }

  /// Ignoring a fence is safe: accesses that only a fence orders count as unordered, and cause a bail-out.
  void fence(llvm::IRBuilder<>& /*builder*/, llvm::Value* /*spaces*/, llvm::Value* /*scope*/) override {}

  void barrier(llvm::IRBuilder<>& builder, llvm::Value* spaces) override {
    const std::optional<std::uint64_t> constant = constantBehindMarks(spaces);
    if (!constant) throw Declined{"a barrier whose flags are chosen at run time"};
    passBarrier(builder, *constant);
  }

  void collective(llvm::IRBuilder<>& builder, const CollectiveCall& collective) override {
    const abi::Collective operation = collective.operationFor(Consumer::FastChecker);
    const bool copiesALane = operation.info().dependence == abi::Dependence::SourceLane;
    const bool movesTaint = copiesALane && !collective.isGroupWide();
    llvm::for_each(llvm::drop_begin(collective.call().args(), movesTaint ? 2 : 1),
                   [&](llvm::Value* operand) { requireWritten(builder, operand); });
    if (copiesALane && !movesTaint)
      bailOutIf(builder, builder.CreateICmpUGE(collective.source(), builder.getInt64(groupSize_)));
    if (operation.isFenced) passBarrier(builder, __HEDDLE_FENCE_ALL);
    requireAgreement(builder, collective, operation);
    if (!movesTaint) return;

    // The masks are shuffled as the values are. A lane that takes no part gives all ones, which means unwritten.
    auto* masks = llvm::cast<llvm::CallInst>(collective.call().clone());
    masks->setArgOperand(1, taints_.of(collective.value()).mask);
    addMark(*masks, companionMark);
    taints_.set(&collective.call(), {builder.Insert(masks), builder.getInt64(0)});
  }

  void helperCall(llvm::IRBuilder<>& /*builder*/, llvm::CallInst& /*call*/) override { throw Declined{"recursion"}; }
  void returnOfValue(llvm::IRBuilder<>& /*builder*/, llvm::ReturnInst& /*leave*/) override {
    throw Declined{"recursion"};
  }

  void branch(llvm::IRBuilder<>& builder, llvm::Instruction& terminator) override {
    requireWritten(builder, terminator.getOperand(0));
  }

  void computation(llvm::IRBuilder<>& builder, llvm::Instruction& instruction) override {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction); call != nullptr && call->isIndirectCall())
      throw Declined{"a call through a pointer"};
    taints_.propagate(instruction);
    findArithmeticFaults(builder, instruction, [&](abi::ArithmeticFault, llvm::Value* happens) {
      bailOutIf(builder, anyOf(builder, happens));
    });
  }

  /// A barrier that no access to stamped global memory can come before orders none, and needs no new numbers. So the
  /// loop of a tiled product uses up none.
  void spareIntervals() {
    llvm::df_iterator_default_set<llvm::BasicBlock*> reached;
    for (llvm::BasicBlock* block : globalUpdates_)
      llvm::for_each(llvm::depth_first_ext(block, reached), [](llvm::BasicBlock*) {});
    for (llvm::Instruction* advance : globalAdvances_) {
      if (!reached.contains(advance->getParent()))
        advance->setOperand(1, llvm::ConstantInt::get(advance->getType(), 0));
    }
  }

 private:
  static void bailOutIf(llvm::IRBuilder<>& builder, llvm::Value* fails) {
    if (fails == builder.getFalse()) return;
    callIntrinsic(builder, Intrinsic::BailOutIf, fails);
  }

  void requireWritten(llvm::IRBuilder<>& builder, llvm::Value* value) {
    bailOutIf(builder, anyOf(builder, taints_.of(value).mask));
  }

  /// Bails out unless the lanes of a sub-group operation are all there, and name one source, as far as it needs that.
  void requireAgreement(llvm::IRBuilder<>& builder, const CollectiveCall& collective,
                        const abi::Collective& operation) const {
    const auto ask = [&](unsigned kind, llvm::Value* value) {
      llvm::CallInst* call =
          callIntrinsic(builder, Intrinsic::SubGroupCollective,
                        {builder.getInt32(kind), value, builder.getInt64(0), builder.getInt64(~0ULL)});
      addMark(*call, auxiliaryMark);
      return call;
    };
    if (operation.needsOneSource && !llvm::isa<llvm::Constant>(collective.source()))
      bailOutIf(builder, builder.CreateIsNull(ask(__HEDDLE_MATCH_ALL, collective.source())));
    if (!operation.needsEveryLane) return;
    llvm::Value* first = builder.CreateAnd(emitQuery(builder, __HEDDLE_LOCAL_LINEAR_ID, 0), -subGroupSize_);
    llvm::Value* lanes = builder.CreateBinaryIntrinsic(
        llvm::Intrinsic::umin, builder.CreateSub(builder.getInt64(groupSize_), first), builder.getInt64(subGroupSize_));
    bailOutIf(builder, builder.CreateICmpNE(builder.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop,
                                                                         ask(__HEDDLE_BALLOT, builder.getInt64(1))),
                                            lanes));
  }

  FastObjects::Location admit(llvm::IRBuilder<>& builder, llvm::Value* pointer, std::uint64_t bytes,
                              llvm::Align alignment) {
    requireWritten(builder, pointer);
    const FastObjects::Location location = objects_.locate(builder, pointer);
    if (location.offset == nullptr) return location;
    llvm::Value* limit =
        builder.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, location.bytes, builder.getInt64(bytes - 1));
    // The full checks align a private variable to 16 bytes.
    if (location.shadow != nullptr && alignment > 16) throw Declined{"a private variable of long vectors"};
    llvm::Value* low = location.shadow ? location.offset : builder.CreatePtrToInt(pointer, builder.getInt64Ty());
    bailOutIf(builder, builder.CreateOr(builder.CreateICmpUGE(location.offset, limit),
                                        builder.CreateIsNotNull(builder.CreateAnd(low, alignment.value() - 1))));
    return location;
  }

  /// Shadow memory tracks whole bytes, so a value with any unwritten bit is stored as wholly unwritten.
  llvm::Value* smeared(llvm::IRBuilder<>& builder, llvm::Value* value) {
    llvm::Value* mask = taints_.of(value).mask;
    return builder.CreateSExt(builder.CreateIsNotNull(mask), mask->getType());
  }

  void updateStamps(llvm::IRBuilder<>& builder, const FastObjects::Location& location, std::uint64_t bytes,
                    abi::Stamp kinds) {
    const std::uint64_t spread = sizeof(abi::Stamp) / objects_.granule();
    llvm::Value* interval =
        builder.CreateLoad(builder.getInt32Ty(), location.isLocal ? localInterval_ : globalInterval_);
    llvm::Value* first =
        builder.CreatePtrAdd(location.stamps, builder.CreateMul(location.offset, builder.getInt64(spread)));
    llvm::Value* taken =
        builder.CreateAdd(builder.CreateSub(interval, groupStart_), builder.getInt32(groupSize_ << stamp::numberShift));
    if (!location.isLocal) globalUpdates_.insert(builder.GetInsertBlock());
    for (std::uint64_t at = 0; at < bytes; at += objects_.granule()) {
      if (++stampUpdates_ > mostStampUpdates) throw Declined{"too many accesses"};
      callIntrinsic(builder, Intrinsic::UpdateStamp,
                    {builder.CreatePtrAdd(first, builder.getInt64(at * spread)), builder.getInt32(kinds),
                     builder.CreateAdd(interval, number_), interval, groupStart_, taken, forbidden_, firstTouches_});
    }
  }

  void passBarrier(llvm::IRBuilder<>& builder, std::uint64_t spaces) {
    for (llvm::Value* interval : {localInterval_, globalInterval_}) {
      if ((spaces & (interval == localInterval_ ? __HEDDLE_FENCE_LOCAL : __HEDDLE_FENCE_GLOBAL)) == 0) continue;
      llvm::Value* next = builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), interval),
                                            builder.getInt32(groupSize_ << stamp::numberShift));
      bailOutIf(builder, builder.CreateICmpUGE(next, interval == localInterval_ ? builder.getInt32(stamp::end) : end_));
      if (interval == globalInterval_) globalAdvances_.push_back(llvm::cast<llvm::Instruction>(next));
      builder.CreateStore(next, interval);
      if (interval == globalInterval_)
        builder.CreateStore(next, builder.CreatePtrAdd(objects_.fastCheck(),
                                                       builder.getInt64(offsetof(abi::FastCheckState, lastInterval))));
    }
  }

  FastObjects& objects_;
  Taints& taints_;
  std::uint64_t groupSize_;
  std::uint64_t subGroupSize_;
  llvm::Value* number_;
  llvm::Value* groupStart_;
  llvm::Value* localInterval_;
  llvm::Value* globalInterval_;
  llvm::Value* end_;
  llvm::Value* forbidden_;
  llvm::Value* firstTouches_;
  llvm::SmallPtrSet<llvm::BasicBlock*, 8> globalUpdates_;
  llvm::SmallVector<llvm::Instruction*> globalAdvances_;
  std::size_t stampUpdates_ = 0;
};

}  // namespace

std::uint64_t addFastChecks(llvm::Function& kernel, const protocol::NativeRequest& request) {
  const protocol::VectorLaunch& launch = request.variant.vector.value();
  if (exposeToChecks(kernel).size() > 1) throw Declined{"recursion"};
  if (kernel.getInstructionCount() > mostInstructions) throw Declined{"too much code"};
  for (llvm::MemTransferInst* copy : instructionsOf<llvm::MemTransferInst>(kernel)) lowerSmallBlock(*copy);
  CheckTableBuilder table(kernel);
  table.addSharedVariables();
  const auto held = hoistArgumentPointers(kernel);
  for (llvm::LoadInst* pointer : held) table.numberOf(*pointer);
  const InstructionWalker walker(kernel, Consumer::FastChecker);
  llvm::SmallVector<llvm::Value*> sources;
  llvm::copy_if(walker.instructions(), std::back_inserter(sources), [&](llvm::Instruction* one) {
    return one->hasMetadata(unwrittenMark) || intrinsicOf(*one) == Intrinsic::SubGroupCollective ||
           (walker.accesses().contains(one) &&
            llvm::any_of(underlyingObjectsOf(MemoryAccess::of(*one)->address()), llvm::IsaPred<llvm::AllocaInst>));
  });
  const Taints::Conditions noChoices;
  Taints taints(table, sources, noChoices);
  instrumentSpinWaits(kernel);
  bailOutOfWaits(kernel);
  admitIntrinsics(*kernel.getParent(), Consumer::FastChecker);

  kernel.getEntryBlock().splitBasicBlock(startOf(kernel));
  llvm::IRBuilder<> prologue(kernel.getEntryBlock().getTerminator());
  for (llvm::LoadInst* pointer : held) {
    for (llvm::Value* part : {pointer->getPointerOperand(), static_cast<llvm::Value*>(pointer)}) {
      if (auto* instruction = llvm::dyn_cast<llvm::Instruction>(part))
        instruction->moveBefore(&*prologue.GetInsertPoint());
    }
  }
  FastObjects objects(prologue, table, llvm::to_vector(llvm::make_first_range(walker.accesses())),
                      request.variant.instrumentation == protocol::Instrumentation::FastChecksAndFootprint);
  FastChecks instrumenter(prologue, objects, taints, launch.localSize[0] * launch.localSize[1] * launch.localSize[2],
                          request.target.subGroupSize);
  walker.walk(instrumenter);
  instrumenter.spareIntervals();
  taints.completePhis();
  table.emit();
  for (llvm::LoadInst* pointer : held) pointer->setMetadata(argumentPointerMark, nullptr);
  kernel.addFnAttr(checkedAttribute);
  return objects.granule();
}

}  // namespace heddle::compiler
