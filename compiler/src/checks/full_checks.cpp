// Instruments a kernel for the full checker: every access, sync point and use of a value calls `abi::CheckServices`.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include "checks/function_checks.hpp"
#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/refusal.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

llvm::SmallVector<llvm::Value*> taintSources(llvm::Function& function, const Accesses& accesses, bool isKernel) {
  llvm::SmallVector<llvm::Value*> sources;
  for (llvm::Argument& parameter : function.args()) {
    if (!isKernel) sources.push_back(&parameter);
  }
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const std::optional<Intrinsic> intrinsic = intrinsicOf(instruction);
    if (accesses.contains(&instruction) || instruction.hasMetadata(unwrittenMark) || mayDivideByZero(instruction) ||
        helperCalledBy(instruction) != nullptr || intrinsic == Intrinsic::Bound || intrinsic == Intrinsic::Subscript ||
        (intrinsic && isWait(*intrinsic))) {
      sources.push_back(&instruction);
    }
  }
  return sources;
}

class FullChecks : public Instrumenter {
 public:
  /// `handover` is null in the kernel itself.
  FullChecks(FunctionChecks& checks, const Choices& choices, llvm::Value* handover, bool findsNonFinite)
      : checks_(checks), choices_(choices), handover_(handover), findsNonFinite_(findsNonFinite) {}

  void access(llvm::IRBuilder<>& builder, const MemoryAccess& access, const ClassifiedAccess& classified) override {
    checkAccess(checks_, builder, access, classified);
    if (findsNonFinite_) checkFiniteness(checks_, builder, access.instruction());
  }
  void blockAccess(llvm::IRBuilder<>& builder, llvm::MemIntrinsic& block) override {
    checkBlockAccess(checks_, builder, block);
  }
  void index(llvm::IRBuilder<>& builder, llvm::CallInst& bound) override { checkIndex(checks_, builder, bound); }

  void assumption(llvm::IRBuilder<>& builder, llvm::Value* holds) override {
    const unsigned probe = checks_.table.addProbe(*builder.GetInsertPoint());
    emitRarely(builder, builder.CreateNot(builder.CreateOr(holds, anyOf(builder, checks_.taints.of(holds).mask))), [&] {
      checks_.calls.call(builder, offsetof(abi::CheckServices, falseAssumption), builder.getVoidTy(),
                         builder.getInt32(probe));
    });
  }

  void groupArgument(llvm::IRBuilder<>& builder, llvm::CallInst& call) override {
    noteGroupArgument(checks_, builder, call.getArgOperand(0));
  }

  void asyncCopy(llvm::IRBuilder<>& builder, llvm::CallInst& call, Intrinsic step) override {
    noteAsyncCopy(checks_, builder, call, step);
  }
  void fence(llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope) override {
    noteFence(checks_, builder, spaces, scope);
  }
  void barrier(llvm::IRBuilder<>& builder, llvm::Value* spaces) override {
    if (!constantBehindMarks(spaces)) noteGroupArgument(checks_, builder, spaces);
    noteBarrier(checks_, builder, spaces);
  }
  void collective(llvm::IRBuilder<>& builder, const CollectiveCall& collective) override {
    checkCollective(checks_, builder, collective);
  }
  void matrix(llvm::IRBuilder<>& builder, const MatrixCall& matrix) override {
    checkMatrixOperation(checks_, builder, matrix);
  }
  void bulkCopy(llvm::IRBuilder<>& builder, llvm::CallInst& call) override { checkBulkCopy(checks_, builder, call); }
  void helperCall(llvm::IRBuilder<>& builder, llvm::CallInst& call) override { handOver(checks_, builder, call); }
  void returnOfValue(llvm::IRBuilder<>& builder, llvm::ReturnInst& leave) override {
    handBack(checks_, builder, leave, handover_);
  }

  void branch(llvm::IRBuilder<>& builder, llvm::Instruction& terminator) override {
    checks_.requireWritten(builder, terminator.getOperand(0),
                           choices_.branches.contains(&terminator) ? abi::Use::Choice : abi::Use::Branch);
  }

  void computation(llvm::IRBuilder<>& builder, llvm::Instruction& instruction) override {
    if (llvm::isa<llvm::ExtractValueInst>(instruction) && intrinsicOf(*instruction.getOperand(0)) == Intrinsic::Matrix)
      return;
    checks_.taints.propagate(instruction);
    checkAccumulatorUse(checks_, builder, instruction);
    checkIntegerArithmetic(checks_, builder, instruction);
    if (findsNonFinite_) checkFiniteness(checks_, builder, instruction);
  }

 private:
  FunctionChecks& checks_;
  const Choices& choices_;
  llvm::Value* handover_;
  bool findsNonFinite_;
};

/// Every access is a call, so `#pragma unroll` would only multiply the compile's time.
void dropLoopHints(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    llvm::Instruction* jump = block.getTerminator();
    if (llvm::MDNode* hints = jump->getMetadata(llvm::LLVMContext::MD_loop))
      jump->setMetadata(llvm::LLVMContext::MD_loop,
                        llvm::makePostTransformationMetadata(function.getContext(), hints, {"llvm.loop.unroll."}, {}));
  }
}

llvm::BasicBlock* addEnding(llvm::Function& function) {
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  callIntrinsic(builder, Intrinsic::Stop,
                {builder.getInt32(static_cast<unsigned>(abi::StopReason::UndefinedBranch)),
                 llvm::Constant::getNullValue(builder.getPtrTy())});
  return builder.CreateUnreachable()->getParent();
}

void checkFunction(llvm::Function& function, CheckTableBuilder& table, const protocol::NativeRequest& request) {
  const bool isKernel = &function == &table.kernel();
  makeLoopsNatural(function);
  dropLoopHints(function);
  markAccumulatorUses(function);
  const Choices choices = findChoices(function);
  const InstructionWalker walker(function, Consumer::FullChecker);
  const auto variables = instructionsOf<llvm::AllocaInst>(function);
  const auto sources = taintSources(function, walker.accesses(), isKernel);
  for (const llvm::Instruction* instruction : walker.instructions()) {
    if (const llvm::Value* address = addressWrittenBy(*instruction)) table.noteWrite(address);
    if (intrinsicOf(*instruction) == Intrinsic::BulkCopy)
      noteBulkWrite(table, llvm::cast<llvm::CallInst>(*instruction));
  }

  Taints taints(table, sources, choices.conditions);

  instrumentSpinWaits(function);
  if (request.target.debug) mirrorVariables(function);
  CheckCalls calls(function);
  Provenance provenance(calls, table);
  FunctionChecks checks{table, calls, provenance, taints};
  FullChecks instrumenter(checks, choices, isKernel ? nullptr : takeOver(checks, function),
                          request.variant.instrumentation == protocol::Instrumentation::FullChecksAndNonFinite);
  for (llvm::AllocaInst* variable : variables) provenance.declare(*variable);
  walker.walk(instrumenter);
  taints.completePhis();
  function.addFnAttr(checkedAttribute);
}

}  // namespace

llvm::Value* FunctionChecks::requireWritten(llvm::IRBuilder<>& builder, llvm::Value* value, abi::Use use) {
  const Taint taint = taints.of(value);
  llvm::Value* isUnwritten = anyOf(builder, taint.mask);
  if (isUnwritten == builder.getFalse()) return isUnwritten;
  // Prefer the comparison's location: Clang puts a loop's branch at the keyword, and its condition at the operator.
  auto* condition = llvm::dyn_cast<llvm::CmpInst>(value);
  const unsigned probe =
      table.addProbe(condition != nullptr && condition->getDebugLoc() ? *condition : *builder.GetInsertPoint());
  llvm::BasicBlock* usual = builder.GetInsertBlock();
  llvm::Value* stops = nullptr;
  emitRarely(builder, isUnwritten, [&] {
    stops = builder.CreateIsNotNull(
        calls.call(builder, offsetof(abi::CheckServices, useUnwritten), builder.getInt32Ty(),
                   {builder.getInt32(probe), builder.getInt32(static_cast<unsigned>(use)), taint.origin}));
    if (use != abi::Use::Branch) return;
    if (ending == nullptr) ending = addEnding(*builder.GetInsertBlock()->getParent());

    llvm::Instruction* jump = builder.GetInsertBlock()->getTerminator();
    llvm::ReplaceInstWithInst(jump, llvm::BranchInst::Create(ending, jump->getSuccessor(0), stops));
  });
  if (use != abi::Use::Address) return isUnwritten;
  llvm::PHINode* isDropped = llvm::PHINode::Create(builder.getInt1Ty(), 2, "", builder.GetInsertBlock()->begin());
  isDropped->addIncoming(builder.getFalse(), usual);
  isDropped->addIncoming(stops, llvm::cast<llvm::Instruction>(stops)->getParent());
  return isDropped;
}

void addFullChecks(llvm::Function& kernel, const protocol::NativeRequest& request) {
  const auto functions = exposeToChecks(kernel);
  CheckTableBuilder table(kernel);
  table.addSharedVariables();
  for (llvm::Function* function : functions) checkFunction(*function, table, request);
  table.emit();
}

bool isChecked(const llvm::Function& function) { return function.hasFnAttribute(checkedAttribute); }

}  // namespace heddle::compiler
