// Instruments a kernel for the fast checker, with inline bounds checks and stamp updates (see fast_check_abi.hpp). The
// code must bail out wherever the full checker would report, and may bail out more often: at any read of unwritten
// shared memory, and at any conflicting accesses that barriers alone do not order.

#include "checks/fast_copies.hpp"
#include "checks/fast_objects.hpp"
#include "checks/fast_stamps.hpp"
#include "checks/function_checks.hpp"
#include "checks/watches.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/refusal.hpp"
#include "fast_check_abi.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

/// A worker's numbers serve one group at a time, so no group may make way for another.
void bailOutOfWaits(llvm::Function& kernel) {
  for (const Intrinsic step : {Intrinsic::Spin, Intrinsic::Yield, Intrinsic::LeaveLoop}) {
    for (llvm::CallInst* call : callsIn(kernel, step)) {
      llvm::IRBuilder<> builder(call);
      if (isWait(step)) bailOutIf(builder, call->getArgOperand(0));
      call->eraseFromParent();
    }
  }
}

class FastChecks : public Instrumenter {
 public:
  /// `watches` is null unless some variable is watched.
  FastChecks(FastObjects& objects, const StampPlan& plan, FastStamps& stamps, FastCopies& copies, Watches* watches,
             Taints& taints, const protocol::NativeRequest& request)
      : objects_(objects),
        plan_(plan),
        stamps_(stamps),
        copies_(copies),
        watches_(watches),
        taints_(taints),
        subGroupSize_(request.target.subGroupSize) {
    const auto [x, y, z] = request.variant.vector.value().localSize;
    groupSize_ = x * y * z;
  }

  void access(llvm::IRBuilder<>& builder, const MemoryAccess& view, const ClassifiedAccess& classified) override {
    llvm::Instruction& instruction = view.instruction();
    const Pointees pointees = pointeesOf(view.address());
    if (pointees.kind == Pointees::Argument) return;
    const FastObjects::Location location = admit(builder, view.address(), view.bytes(), view.alignment());
    if (pointees.kind == Pointees::Private) return accessVariable(builder, view, location.shadow);
    llvm::for_each(instruction.operand_values(), [&](llvm::Value* operand) { requireWritten(builder, operand); });
    // A watched access may race, so its stamp must come in the work-items' order too.
    if (plan_.treatmentOf(pointees).isWatched) watches_->access(builder, view, classified, location.number);
    if (view.isLoad() && copies_.makes(instruction)) requireConstant(builder, pointees, location);
    stamps_.stamp(builder, view, classified.access.kind, pointees, location);
  }

  /// Only the fills of private variables are left.
  void blockAccess(llvm::IRBuilder<>& builder, llvm::MemIntrinsic& block) override {
    const FastObjects::Location location = admit(builder, block.getRawDest(), constantArgument(block, 2),
                                                 std::min(block.getDestAlign().valueOrOne(), widestAccess));
    builder.CreateMemSet(location.shadow, smeared(builder, llvm::cast<llvm::MemSetInst>(block).getValue()),
                         block.getLength(), {});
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

  void asyncCopy(llvm::IRBuilder<>& builder, llvm::CallInst& call, Intrinsic step) override {
    if (watches_ != nullptr) throw Declined{"an asynchronous copy beside a race or a fence"};
    if (step == Intrinsic::CopyStep) return copies_.takeStep(call);
    if (step != Intrinsic::BeginOwnCopy) return;
    const Pointees pointees = pointeesOf(call.getArgOperand(0));
    if (pointees.kind != Pointees::Local) throw Declined{"an asynchronous copy to memory that is not local"};
    const std::uint64_t bytes = constantArgument(call, 1);
    const FastObjects::Location location = admit(builder, call.getArgOperand(0), bytes, llvm::Align(bytes));
    copies_.begin(call, stamps_.stampsOfCopy(builder, pointees, location, bytes),
                  plan_.treatmentOf(pointees).step / plan_.code().localGranule * sizeof(abi::Stamp));
  }

  /// The stamps know nothing of fences, so accesses that only a fence orders cause a bail-out unless they are watched.
  void fence(llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope) override {
    if (watches_ != nullptr) watches_->fence(builder, spaces, scope);
  }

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
    if (collective.isGroupWide()) passBarrier(builder, operation.isFenced ? +__HEDDLE_FENCE_ALL : 0);
    if (!collective.isGroupWide() && watches_ != nullptr) watches_->omitSubGroupOperation();
    if (operation.isBarrier() && (constantBehindMarks(collective.value()).value_or(0) & __HEDDLE_FENCE_LOCAL) != 0)
      stamps_.passSubGroupBarrier(builder, namesEveryLane(builder, collective.mask()));
    requireAgreement(builder, collective, operation);
    if (!movesTaint) return;

    // The masks are shuffled as the values are. A lane that takes no part gives all ones, which means unwritten.
    auto* masks = llvm::cast<llvm::CallInst>(collective.call().clone());
    masks->setArgOperand(1, taints_.of(collective.value()).mask);
    addMark(*masks, companionMark);
    taints_.set(&collective.call(), {builder.Insert(masks), builder.getInt64(0)});
  }

  void matrix(llvm::IRBuilder<>& builder, const MatrixCall& matrix) override {
    const abi::MatrixOperation operation = matrix.operation();
    if (operation.kind == abi::MatrixKind::WarpGroup) throw Declined{"a warpgroup's product"};
    const auto words = matrix.words();
    for (llvm::Value* word : words) requireWritten(builder, word);
    if (watches_ != nullptr) watches_->omitSubGroupOperation();
    if (operation.kind != abi::MatrixKind::Address) return;
    llvm::Value* lowBits = builder.CreateOr(words[abi::LowAddress], words[abi::StrideBytes]);
    bailOutIf(builder, builder.CreateIsNotNull(builder.CreateAnd(lowBits, operation.k - 1)));
    for (llvm::Value* word : words) {
      llvm::Value* own = builder.CreateZExt(word, builder.getInt64Ty());
      bailOutIf(builder, builder.CreateICmpNE(ask(builder, __HEDDLE_SHUFFLE, own), own));
    }
  }

  void bulkCopy(llvm::IRBuilder<>& /*builder*/, llvm::CallInst& call) override {
    refuseIntrinsic(Consumer::FastChecker, call);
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

 private:
  void requireWritten(llvm::IRBuilder<>& builder, llvm::Value* value) {
    bailOutIf(builder, anyOf(builder, taints_.of(value).mask));
  }

  /// A copy reads its source until it is waited for, which the stamps do not show. So nothing may write that object.
  void requireConstant(llvm::IRBuilder<>& builder, const Pointees& pointees, const FastObjects::Location& location) {
    if (plan_.treatmentOf(pointees).least != abi::Stamping::None)
      throw Declined{"an asynchronous copy from memory that it writes"};
    llvm::Value* stamping =
        AbiAccess(builder, objects_.state())
            .load(builder.getInt64Ty(), location.object, offsetof(abi::FastCheckedObject, stamping));
    bailOutIf(builder,
              builder.CreateICmpEQ(stamping, builder.getInt64(static_cast<std::uint64_t>(abi::Stamping::Accessors))));
  }

  /// An operation among the lanes that are active.
  static llvm::Value* ask(llvm::IRBuilder<>& builder, unsigned kind, llvm::Value* value) {
    llvm::CallInst* call = callIntrinsic(builder, Intrinsic::SubGroupCollective,
                                         {builder.getInt32(kind), value, builder.getInt64(0), builder.getInt64(~0ULL)});
    addMark(*call, auxiliaryMark);
    return call;
  }

  /// Whether every lane of the sub-group is here, with a mask that names them all.
  llvm::Value* namesEveryLane(llvm::IRBuilder<>& builder, llvm::Value* mask) const {
    llvm::Value* lanes = builder.getInt64(subGroupSize_);
    if (groupSize_ % subGroupSize_ != 0) {
      llvm::Value* first = builder.CreateAnd(emitQuery(builder, __HEDDLE_LOCAL_LINEAR_ID, 0), -subGroupSize_);
      lanes = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin,
                                            builder.CreateSub(builder.getInt64(groupSize_), first), lanes);
    }
    llvm::Value* every = builder.CreateLShr(builder.getInt64(~0ULL), builder.CreateSub(builder.getInt64(64), lanes));
    llvm::Value* isFull = builder.CreateICmpEQ(builder.CreateAnd(mask, every), every);
    return builder.CreateICmpEQ(ask(builder, __HEDDLE_BALLOT, builder.CreateZExt(isFull, builder.getInt64Ty())), every);
  }

  /// Bails out unless the lanes of a sub-group operation are all there, and name one source, as far as it needs that.
  void requireAgreement(llvm::IRBuilder<>& builder, const CollectiveCall& collective,
                        const abi::Collective& operation) const {
    if (operation.needsOneSource && !llvm::isa<llvm::Constant>(collective.source()))
      bailOutIf(builder, builder.CreateIsNull(ask(builder, __HEDDLE_MATCH_ALL, collective.source())));
    if (operation.needsEveryLane)
      bailOutIf(builder, builder.CreateNot(namesEveryLane(builder, builder.getInt64(~0ULL))));
  }

  FastObjects::Location admit(llvm::IRBuilder<>& builder, llvm::Value* pointer, std::uint64_t bytes,
                              llvm::Align alignment) {
    requireWritten(builder, pointer);
    const FastObjects::Location location = objects_.locate(builder, pointer, alignment);
    llvm::Value* limit =
        builder.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, location.bytes, builder.getInt64(bytes - 1));
    bailOutIf(builder, builder.CreateICmpUGE(location.offset, limit));
    bailOutIf(builder, builder.CreateIsNotNull(builder.CreateAnd(location.lowBits, alignment.value() - 1)));
    return location;
  }

  void accessVariable(llvm::IRBuilder<>& builder, const MemoryAccess& view, llvm::Value* shadow) {
    llvm::Instruction& instruction = view.instruction();
    if (instruction.isAtomic()) throw Declined{"an atomic on a private variable"};
    // The full checks align a private variable to 16 bytes.
    if (view.alignment() > 16) throw Declined{"a private variable of long vectors"};
    if (view.isStore()) {
      builder.CreateAlignedStore(smeared(builder, instruction.getOperand(0)), shadow, view.alignment());
    } else {
      taints_.set(&instruction, {builder.CreateAlignedLoad(maskTypeOf(instruction.getType()), shadow, view.alignment()),
                                 builder.getInt64(0)});
    }
  }

  /// Shadow memory tracks whole bytes, so a value with any unwritten bit is stored as wholly unwritten.
  llvm::Value* smeared(llvm::IRBuilder<>& builder, llvm::Value* value) {
    llvm::Value* mask = taints_.of(value).mask;
    return builder.CreateSExt(builder.CreateIsNotNull(mask), mask->getType());
  }

  void passBarrier(llvm::IRBuilder<>& builder, std::uint64_t spaces) {
    if (watches_ != nullptr) watches_->barrier(builder, spaces);
    stamps_.passBarrier(builder, spaces);
  }

  FastObjects& objects_;
  const StampPlan& plan_;
  FastStamps& stamps_;
  FastCopies& copies_;
  Watches* watches_;
  Taints& taints_;
  std::uint64_t groupSize_ = 0;
  std::uint64_t subGroupSize_;
};

llvm::SmallVector<llvm::Value*> sourcesOfFastTaints(const InstructionWalker& walker) {
  llvm::SmallVector<llvm::Value*> sources;
  llvm::copy_if(walker.instructions(), std::back_inserter(sources), [&](llvm::Instruction* one) {
    return one->hasMetadata(unwrittenMark) || intrinsicOf(*one) == Intrinsic::SubGroupCollective ||
           (walker.accesses().contains(one) && pointeesOf(MemoryAccess::of(*one)->address()).kind == Pointees::Private);
  });
  return sources;
}

}  // namespace

protocol::FastCode addFastChecks(llvm::Function& kernel, const protocol::NativeRequest& request) {
  exposeToFastChecks(kernel, !request.variant.watched.empty());
  CheckTableBuilder table(kernel);
  table.addSharedVariables();
  const auto held = hoistArgumentPointers(kernel);
  for (llvm::LoadInst* pointer : held) table.numberOf(*pointer);
  const InstructionWalker walker(kernel, Consumer::FastChecker);
  const Taints::Conditions noChoices;
  Taints taints(table, sourcesOfFastTaints(walker), noChoices);
  const StampPlan plan(table, walker.accesses(), request.variant);
  std::optional<Watches> watches;
  if (!request.variant.watched.empty()) watches.emplace(table);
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
  FastObjects objects(prologue, table);
  FastStamps stamps(prologue, objects.state(), plan, request);
  FastCopies copies(prologue, stamps);
  FastChecks instrumenter(objects, plan, stamps, copies, watches ? &*watches : nullptr, taints, request);
  walker.walk(instrumenter);
  copies.emit();
  stamps.spareIntervals();
  taints.completePhis();
  table.emit();
  for (llvm::LoadInst* pointer : held) pointer->setMetadata(argumentPointerMark, nullptr);
  kernel.addFnAttr(checkedAttribute);
  protocol::FastCode code = plan.code();
  code.watchesExactly = watches && watches->isExact();
  return code;
}

}  // namespace heddle::compiler
