#include "common/call_tree.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/DebugProgramInstruction.h>

#include "common/ir_tools.hpp"

namespace heddle::compiler {

llvm::SmallVector<llvm::Function*> calleesFirst(llvm::Function& root) {
  llvm::CallGraph graph(*root.getParent());
  llvm::SmallVector<llvm::Function*> functions;
  for (const llvm::CallGraphNode* node : llvm::post_order(graph[&root])) {
    if (node->getFunction() != nullptr && !node->getFunction()->isDeclaration())
      functions.push_back(node->getFunction());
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
