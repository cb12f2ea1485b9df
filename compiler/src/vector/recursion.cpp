// Lets the vector engine call recursive functions. They stay scalar, and run in a region's tail, where the group's one
// `abi::WorkItem` stands for each work-item in turn. A stop returns to its caller here, since there is no fiber to
// drop. It leaves its site in that work-item, and each caller that finds a site there returns too.

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "common/abi_access.hpp"
#include "common/ir_tools.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// The recursion runs on a worker's own stack, which must hold the frame that goes past the limit.
constexpr std::uint64_t mostFrameBytes = 16 << 10;

void returnAt(llvm::Instruction& place) {
  llvm::Type* type = place.getFunction()->getReturnType();
  llvm::BasicBlock* block = place.getParent();
  const llvm::DebugLoc line = place.getDebugLoc();
  llvm::changeToUnreachable(&place);
  block->getTerminator()->eraseFromParent();
  llvm::ReturnInst::Create(block->getContext(), type->isVoidTy() ? nullptr : llvm::Constant::getNullValue(type), block)
      ->setDebugLoc(line);
}

void returnIfStopped(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(call.getNextNode());
  AbiAccess abi(builder);
  llvm::Value* site = abi.loadChanging(builder.getPtrTy(), abi.item(), offsetof(abi::WorkItem, site));
  returnAt(*llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(site), builder.GetInsertPoint(), true));
}

/// The stores are volatile, so that the tail starts with them.
void standForCaller(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value* item = AbiAccess(builder).item();
  const auto store = [&](llvm::Value* value, std::size_t offset) {
    builder.CreateStore(value, builder.CreatePtrAdd(item, builder.getInt64(offset)), true);
  };
  store(llvm::Constant::getNullValue(builder.getPtrTy()), offsetof(abi::WorkItem, site));
  for (unsigned axis = 0; axis < 3; ++axis)
    store(emitQuery(builder, __HEDDLE_LOCAL_ID, axis), offsetof(abi::WorkItem, localId) + axis * sizeof(std::uint64_t));
  giveRole(call, Role::NeedsOneLane);
}

void requireSimpleHelper(llvm::Function& helper) {
  std::uint64_t bytes = 0;
  for (llvm::Instruction& instruction : llvm::instructions(helper)) {
    if (const auto intrinsic = intrinsicOf(instruction); intrinsic && isWait(*intrinsic))
      throw Declined{"a recursive function that waits"};
    if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
      bytes += variable->getAllocationSize(helper.getDataLayout()).value_or(llvm::TypeSize::getFixed(mostFrameBytes));
  }
  if (bytes >= mostFrameBytes) throw Declined{"a recursive function with large variables"};
}

}  // namespace

void unwindRecursion(llvm::Function& kernel) {
  const auto recursive = recursiveFunctions(*kernel.getParent());
  if (recursive.contains(&kernel)) throw Declined{"a call of itself"};
  for (llvm::Function& function : *kernel.getParent()) {
    if (&function != &kernel && !recursive.contains(&function)) continue;
    inlineCalls(function, [&](llvm::Function& callee) { return !recursive.contains(&callee); });
    runPasses(function, "sroa<preserve-cfg>");
    if (&function != &kernel) {
      requireSimpleHelper(function);
      const auto stops = callsIn(function, Intrinsic::Stop);
      for (llvm::CallInst* stop : llvm::reverse(stops)) returnAt(*stop->getNextNode());
    }
    for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(function)) {
      if (!recursive.contains(call->getCalledFunction())) continue;
      if (&function == &kernel) standForCaller(*call);
      returnIfStopped(*call);
    }
  }
  keepOnly(*kernel.getParent(), &kernel);
}

}  // namespace heddle::compiler
