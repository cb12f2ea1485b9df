// gdb reads a variable of unoptimised code from its place in memory. A variable that had to be promoted, for the checks
// or to find spin waits, gets a copy there that is only ever written.

#include <llvm/IR/DIBuilder.h>

#include <map>

#include "common/ir_tools.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {

void mirrorVariables(llvm::Function& function) {
  std::map<llvm::DebugVariable, llvm::AllocaInst*> mirrors;
  for (llvm::Instruction* next : instructionsOf(function)) {
    for (llvm::DbgVariableRecord& record : llvm::make_early_inc_range(llvm::filterDbgVars(next->getDbgRecordRange()))) {
      if (!record.isDbgValue()) continue;
      if (!record.isKillLocation() && !record.hasArgList() && !record.getExpression()->isComplex()) {
        llvm::Value* value = record.getValue();
        llvm::AllocaInst*& mirror = mirrors[llvm::DebugVariable(&record)];
        if (mirror == nullptr) {
          mirror = addVariable(function, value->getType());
          llvm::DIBuilder(*function.getParent())
              .insertDeclare(mirror, record.getVariable(), record.getExpression(), record.getDebugLoc(),
                             mirror->getNextNode());
        }
        // With the next line's location, the copy would still be stale at a breakpoint on that line.
        llvm::IRBuilder<> builder(next);
        builder.SetCurrentDebugLocation({});
        if (value->getType() == mirror->getAllocatedType()) builder.CreateStore(value, mirror);
      }
      record.eraseFromParent();
    }
  }
}

}  // namespace heddle::compiler
