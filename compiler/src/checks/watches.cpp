#include "checks/watches.hpp"

#include "checks/check_calls.hpp"
#include "common/abi_access.hpp"
#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

llvm::Value* memberOfCheckedGroup(llvm::IRBuilder<>& builder, std::size_t offset) {
  AbiAccess abi(builder);
  return builder.CreatePtrAdd(abi.loadPointer(abi.group(), offsetof(abi::Group, checked)), builder.getInt64(offset));
}

/// The store is volatile, so that the vector engine runs the work-items one by one from here on.
void nameWorkItem(llvm::IRBuilder<>& builder) {
  llvm::Value* place =
      builder.CreatePtrAdd(AbiAccess(builder).item(), builder.getInt64(offsetof(abi::WorkItem, linearId)));
  builder.CreateStore(emitQuery(builder, __HEDDLE_LOCAL_LINEAR_ID, 0), place, true);
}

void callChecker(llvm::IRBuilder<>& builder, std::size_t service, llvm::ArrayRef<llvm::Value*> arguments) {
  AbiAccess abi(builder);
  llvm::Value* callee = abi.loadPointer(abi.loadPointer(abi.launch(), offsetof(abi::Launch, checks)), service);
  giveRole(*abi.callWithItem(callee, builder.getVoidTy(), arguments), Role::NeedsOneLane);
}

/// Whether it is a full fence that leads straight to a full barrier, so that the whole group makes it.
bool isGroupFence(const llvm::CallInst& fence) {
  if (constantBehindMarks(fence.getArgOperand(0)) != __HEDDLE_FENCE_ALL ||
      constantBehindMarks(fence.getArgOperand(1)).value_or(__HEDDLE_SCOPE_GROUP) == __HEDDLE_SCOPE_GROUP)
    return false;
  const llvm::Instruction* next = fence.getNextNode();
  while (!next->isTerminator() && !next->mayReadOrWriteMemory()) next = next->getNextNode();
  return intrinsicOf(*next) == Intrinsic::Barrier && constantBehindMarks(next->getOperand(0)) == __HEDDLE_FENCE_ALL &&
         !next->hasMetadata(anyPlaceMark);
}

}  // namespace

Watches::Watches(CheckTableBuilder& table) : table_(table) {
  for (const llvm::CallInst* fence : callsIn(table.kernel(), Intrinsic::Fence)) {
    if (isGroupFence(*fence)) groupFences_.insert(fence);
  }
  isExact_ = groupFences_.empty();
}

void Watches::access(llvm::IRBuilder<>& builder, const MemoryAccess& access, ClassifiedAccess classified,
                     llvm::Value* variable) {
  llvm::Instruction& instruction = access.instruction();
  const llvm::AtomicOrdering ordering = orderingOf(instruction);
  const auto fenceOneSide = [&](llvm::IRBuilder<>& at, unsigned side) {
    callFence(at, at.getInt32(__HEDDLE_FENCE_ALL | side),
              at.getInt32(hasGroupScope(instruction) ? __HEDDLE_SCOPE_GROUP : __HEDDLE_SCOPE_DEVICE));
  };
  if (llvm::isReleaseOrStronger(ordering)) fenceOneSide(builder, __HEDDLE_ONLY_RELEASES);
  nameWorkItem(builder);
  if (classified.access.form != abi::AtomicForm::Other || (access.isStore() && !instruction.isAtomic()))
    builder.CreateStore(instruction.getOperand(access.isStore() ? 0 : 1),
                        memberOfCheckedGroup(builder, offsetof(abi::CheckedGroup, value)));
  classified.access.probe = table_.addProbe(instruction, "", classified.context);
  callChecker(builder, offsetof(abi::CheckServices, watch),
              {variable, builder.CreateAddrSpaceCast(access.address(), builder.getPtrTy()),
               builder.getInt64(std::bit_cast<std::uint64_t>(classified.access))});
  if (llvm::isAcquireOrStronger(ordering)) fenceOneSide(builder, __HEDDLE_ONLY_ACQUIRES);
}

void Watches::callFence(llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope) {
  table_.hasFences = true;
  nameWorkItem(builder);
  callChecker(builder, offsetof(abi::CheckServices, fence), {spaces, scope});
}

void Watches::fence(llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope) {
  if (!groupFences_.contains(&*builder.GetInsertPoint())) return callFence(builder, spaces, scope);
  table_.hasFences = true;
  builder.CreateStore(builder.getInt32(1), memberOfCheckedGroup(builder, offsetof(abi::CheckedGroup, haveAllFenced)));
}

void Watches::barrier(llvm::IRBuilder<>& builder, std::uint64_t spaces) {
  if (spaces == __HEDDLE_FENCE_ALL) {
    builder.CreateStore(builder.getInt32(spaces),
                        memberOfCheckedGroup(builder, offsetof(abi::CheckedGroup, barrierSpaces)));
    return;
  }
  // The memory that it leaves out sees the work-items interleave from the first arrival on.
  nameWorkItem(builder);
  callChecker(builder, offsetof(abi::CheckServices, reachBarrier), builder.getInt32(spaces));
}

}  // namespace heddle::compiler
