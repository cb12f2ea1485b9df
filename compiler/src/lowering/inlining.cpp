// Inlines the helpers that synchronise or share memory. A barrier in a helper is a different barrier at each call, and
// a loop may spin on a helper's atomic. After inlining, later passes see both within one function.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "common/abi_access.hpp"
#include "common/call_tree.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "lowering/exit_slice.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

using FunctionSet = llvm::SmallPtrSet<llvm::Function*, 16>;

bool cooperates(llvm::Function& function, bool debug) {
  for (llvm::GlobalObject* object : reachableFrom(function)) {
    auto* reached = llvm::dyn_cast<llvm::Function>(object);
    // Outside the entry a work-item is found through thread-local storage, which only debug code can afford.
    if (reached == nullptr) {
      const bool moves =
          object->getAddressSpace() == AddressSpace::Local || symbolIndexOf(*llvm::cast<llvm::GlobalVariable>(object));
      if (moves && !debug) return true;
      continue;
    }
    const std::optional<Intrinsic> intrinsic = intrinsicOf(*reached);
    if (intrinsic && (!debug || isWait(*intrinsic) || intrinsic == Intrinsic::Stop)) return true;
    const auto isShared = [](const llvm::Instruction& instruction) {
      return instruction.isAtomic() || instruction.isVolatile();
    };
    if (hasInstruction(*reached, isShared)) return true;
  }
  return false;
}

/// The helpers called in loops that poll. Any of them may hold the counter that bounds the loop.
FunctionSet helpersOfPollingLoops(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  FunctionSet helpers;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!polls(*loop)) continue;
    for (llvm::BasicBlock* block : loop->blocks()) {
      for (llvm::Instruction& instruction : *block) {
        const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        if (call == nullptr || call->getCalledFunction() == nullptr) continue;
        for (llvm::GlobalObject* object : reachableFrom(*call->getCalledFunction())) {
          helpers.insert(llvm::dyn_cast<llvm::Function>(object));
        }
      }
    }
  }
  return helpers;
}

bool hasPollingLoop(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  return llvm::any_of(llvm::LoopInfo(dominators), [](const llvm::Loop* loop) { return polls(*loop); });
}

void promoteTemporaries(llvm::Function& function) {
  llvm::SmallVector<llvm::AllocaInst*> temporaries = instructionsOf<llvm::AllocaInst>(function);
  llvm::erase_if(temporaries, [](llvm::AllocaInst* variable) {
    return !llvm::isAllocaPromotable(variable) || !llvm::findDVRDeclares(variable).empty();
  });
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(temporaries, dominators);
}

/// Fold constant branches first: otherwise a dead loop is taken for a spin wait.
void foldConstantBranches(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) llvm::ConstantFoldTerminator(&block);
  llvm::EliminateUnreachableBlocks(function);
}

}  // namespace

void inlineSmallHelpers(llvm::Function& kernel) {
  constexpr unsigned mostInstructions = 100;
  if (!hasHugeCallTree(kernel)) return;
  const auto recursive = recursiveFunctions(*kernel.getParent());
  for (llvm::Function* function : calleesFirst(kernel)) {
    inlineCalls(*function, [&](llvm::Function& callee) {
      return !recursive.contains(&callee) && callee.getInstructionCount() <= mostInstructions;
    });
    runPasses(*function, "sroa<preserve-cfg>,dce");
  }
  keepOnly(*kernel.getParent(), &kernel);
}

void inlineCooperatingHelpers(llvm::Module& module, llvm::Function& kernel, bool debug) {
  const auto recursive = recursiveFunctions(module);
  FunctionSet cooperating;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    if (cooperates(function, debug)) cooperating.insert(&function);
    if (!debug) runPasses(function, "sroa<preserve-cfg>");
  }
  for (llvm::Function& function : module) {
    if (function.isDeclaration() ||
        (&function != &kernel && !recursive.contains(&function) && !function.hasAddressTaken()))
      continue;
    inlineCalls(function,
                [&](llvm::Function& callee) { return cooperating.contains(&callee) && !recursive.contains(&callee); });
    const FunctionSet helpers = helpersOfPollingLoops(function);
    inlineCalls(function,
                [&](llvm::Function& callee) { return helpers.contains(&callee) && !recursive.contains(&callee); });
    // Where a wait yields depends on the form of its loop, so debug code needs that form too for the same schedule.
    if (debug && (function.hasFnAttribute(checkedAttribute) || !hasPollingLoop(function))) {
      promoteTemporaries(function);
      continue;
    }
    // Neither pass restructures a loop, so the iteration counts at a barrier are still the source's.
    runPasses(function, "sroa<preserve-cfg>,instsimplify");
    foldConstantBranches(function);
    if (debug) mirrorVariables(function);
  }
  keepOnly(module, &kernel);
}

bool guardRecursion(llvm::Module& module) {
  llvm::SmallPtrSet<llvm::Function*, 4> guarded = recursiveFunctions(module);
  for (llvm::Function& function : module) {
    // A function pointer may lead to code that was compiled apart.
    if (!function.isDeclaration() && function.hasAddressTaken()) guarded.insert(&function);
  }
  for (llvm::Function& function : module) {
    if (!guarded.contains(&function)) continue;
    // Forbid tail calls: otherwise an endless recursion becomes an endless loop, and is never reported.
    function.addFnAttr("disable-tail-calls", "true");
    llvm::IRBuilder<> builder(&*startOf(function));
    if (llvm::DISubprogram* source = function.getSubprogram()) {
      builder.SetCurrentDebugLocation(llvm::DILocation::get(module.getContext(), source->getLine(), 0, source));
    }
    AbiAccess abi(builder);
    llvm::Value* limit = abi.loadPointer(abi.item(), offsetof(abi::WorkItem, stackLimit));
    emitRarely(builder, builder.CreateICmpULT(builder.CreateStackSave(), limit), [&] {
      callIntrinsic(builder, Intrinsic::Stop,
                    {builder.getInt32(static_cast<unsigned>(abi::StopReason::StackOverflow)),
                     llvm::Constant::getNullValue(builder.getPtrTy())});
    });
  }
  return !guarded.empty();
}

}  // namespace heddle::compiler
