#include "common/call_tree.hpp"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/DebugProgramInstruction.h>

#include "common/ir_tools.hpp"

namespace heddle::compiler {

llvm::SmallVector<llvm::Function*> calleesFirst(llvm::Function& root) {
  // LLVM's call graph would be built for the whole module, once for each of its kernels.
  llvm::SmallVector<llvm::Function*> functions;
  llvm::SmallPtrSet<llvm::Function*, 16> seen;
  llvm::SmallVector<std::pair<llvm::Function*, bool>> pending{{&root, false}};
  while (!pending.empty()) {
    const auto [function, calleesAreDone] = pending.pop_back_val();
    if (calleesAreDone) functions.push_back(function);
    if (function == nullptr || function->isDeclaration() || !seen.insert(function).second) continue;
    pending.emplace_back(function, true);
    const auto calls = instructionsOf<llvm::CallBase>(*function);
    for (const llvm::CallBase* call : llvm::reverse(calls)) pending.emplace_back(call->getCalledFunction(), false);
  }
  return functions;
}

bool hasHugeCallTree(llvm::Function& root) {
  constexpr std::uint64_t mostCalls = 10000;
  llvm::DenseMap<const llvm::Function*, std::uint64_t> calls;
  for (llvm::Function* function : calleesFirst(root)) {
    std::uint64_t own = 1;
    for (const llvm::CallInst* call : instructionsOf<llvm::CallInst>(*function))
      own += calls.lookup(call->getCalledFunction());
    if (own > mostCalls) return true;
    calls[function] = own;
  }
  return false;
}

void dropValueRecords(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::DbgVariableRecord& record :
         llvm::make_early_inc_range(llvm::filterDbgVars(instruction.getDbgRecordRange()))) {
      if (!record.isDbgDeclare() || !llvm::isa_and_present<llvm::AllocaInst>(record.getAddress()))
        record.eraseFromParent();
    }
  }
}

}  // namespace heddle::compiler
