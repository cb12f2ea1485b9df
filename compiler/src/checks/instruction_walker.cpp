#include "checks/instruction_walker.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include "common/ir_tools.hpp"

namespace heddle::compiler {
namespace {

/// Whether an instruction that is of no other kind may read or write memory that the checkers watch.
bool mayTouchUsersMemory(const llvm::Instruction& instruction) {
  // The compiler's own loads and stores have this mark.
  if (!instruction.mayReadOrWriteMemory() || instruction.hasMetadata(llvm::LLVMContext::MD_nosanitize)) return false;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return true;
  if (call->isIndirectCall()) return false;  // After `callCopiesDirectly`, it can reach only built-in functions.
  if (const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(call)) {
    if (intrinsic->isAssumeLikeIntrinsic() || intrinsic->onlyAccessesInaccessibleMemory() ||
        llvm::is_contained({llvm::Intrinsic::prefetch, llvm::Intrinsic::stackrestore}, intrinsic->getIntrinsicID())) {
      return false;
    }
  }
  return llvm::any_of(call->args(),
                      [](const llvm::Value* argument) { return argument->getType()->isPtrOrPtrVectorTy(); });
}

/// `__builtin_assume_aligned` has its pointer, its alignment and perhaps an offset in a bundle.
llvm::Value* conditionOf(llvm::IRBuilder<>& builder, const llvm::AssumeInst& assumption) {
  const std::optional<llvm::OperandBundleUse> aligned = assumption.getOperandBundle("align");
  if (!aligned) return assumption.getArgOperand(0);
  llvm::Value* alignment = aligned->Inputs[1];
  llvm::Value* address = builder.CreatePtrToInt(aligned->Inputs[0], alignment->getType());
  if (aligned->Inputs.size() > 2) address = builder.CreateSub(address, aligned->Inputs[2]);
  return builder.CreateIsNull(builder.CreateURem(address, alignment));
}

std::string describeUnknown(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return "'" + (callee != nullptr ? sourceNameOf(*callee) : instruction.getOpcodeName()) +
         "', whose accesses to memory are not known";
}

}  // namespace

llvm::Function* helperCalledBy(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isDeclaration() ? callee : nullptr;
}

InstructionWalker::InstructionWalker(llvm::Function& function, Consumer checker)
    : checker_(checker), accesses_(classifyAccesses(function)) {
  assert(checker == Consumer::FullChecker || checker == Consumer::FastChecker);
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function))
    llvm::append_range(instructions_, llvm::make_pointer_range(*block));
}

void InstructionWalker::walk(Instrumenter& instrumenter) const {
  for (llvm::Instruction* instruction : instructions_) visit(instrumenter, *instruction);
}

void InstructionWalker::visit(Instrumenter& instrumenter, llvm::Instruction& instruction) const {
  llvm::IRBuilder<> builder(&instruction);
  auto* leave = llvm::dyn_cast<llvm::ReturnInst>(&instruction);
  if (const auto* classified = accesses_.find(&instruction); classified != accesses_.end()) {
    instrumenter.access(builder, *MemoryAccess::of(instruction), classified->second);
  } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    instrumenter.blockAccess(builder, *block);
  } else if (llvm::isa<llvm::FenceInst>(instruction)) {
    instrumenter.fence(builder, builder.getInt32(__HEDDLE_FENCE_ALL), builder.getInt32(__HEDDLE_SCOPE_DEVICE));
  } else if (const auto* assumption = llvm::dyn_cast<llvm::AssumeInst>(&instruction)) {
    instrumenter.assumption(builder, conditionOf(builder, *assumption));
  } else if (intrinsicOf(instruction)) {
    visitIntrinsic(instrumenter, builder, llvm::cast<llvm::CallInst>(instruction));
  } else if (helperCalledBy(instruction) != nullptr) {
    instrumenter.helperCall(builder, llvm::cast<llvm::CallInst>(instruction));
  } else if (leave != nullptr && leave->getReturnValue() != nullptr) {
    instrumenter.returnOfValue(builder, *leave);
  } else if (mayTouchUsersMemory(instruction)) {
    refuse(checker_, instruction, describeUnknown(instruction));
  } else if (instruction.isTerminator() && instruction.getNumSuccessors() > 1) {
    instrumenter.branch(builder, instruction);
  } else {
    instrumenter.computation(builder, instruction);
  }
}

void InstructionWalker::visitIntrinsic(Instrumenter& instrumenter, llvm::IRBuilder<>& builder,
                                       llvm::CallInst& call) const {
  const Intrinsic intrinsic = *intrinsicOf(call);
  const Treatment treatment = infoOf(intrinsic).treatmentBy(checker_);
  if (treatment == Treatment::Ignored) return;
  if (treatment == Treatment::Refused) refuseIntrinsic(checker_, call);
  switch (intrinsic) {
    case Intrinsic::Barrier: return instrumenter.barrier(builder, call.getArgOperand(0));
    case Intrinsic::Fence: return instrumenter.fence(builder, call.getArgOperand(0), call.getArgOperand(1));
    case Intrinsic::GroupCollective:
    case Intrinsic::SubGroupCollective: return instrumenter.collective(builder, CollectiveCall(call));
    case Intrinsic::Matrix: return instrumenter.matrix(builder, MatrixCall(call));
    case Intrinsic::BulkCopy: return instrumenter.bulkCopy(builder, call);
    case Intrinsic::Bound:
    case Intrinsic::Subscript: return instrumenter.index(builder, call);
    case Intrinsic::GroupArgument: return instrumenter.groupArgument(builder, call);
    case Intrinsic::BeginCopy:
    case Intrinsic::BeginOwnCopy:
    case Intrinsic::CopyStep:
    case Intrinsic::BarrierStep:
    case Intrinsic::AsyncStep:
    case Intrinsic::EndCopy:
    case Intrinsic::AwaitCopies: return instrumenter.asyncCopy(builder, call, intrinsic);
    default: refuseIntrinsic(checker_, call);
  }
}

}  // namespace heddle::compiler
