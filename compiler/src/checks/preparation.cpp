// Brings a kernel into the form that both checkers instrument: one function, in which every access of the source is an
// instruction of its own.

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "checks/instruction_walker.hpp"
#include "checks/passes.hpp"
#include "common/call_tree.hpp"
#include "common/ir_tools.hpp"
#include "common/refusal.hpp"

namespace heddle::compiler {
namespace {

/// Inlines what can be, so that each access has its chain of calls. Returns the kernel and what it still calls.
llvm::SmallVector<llvm::Function*> flatten(llvm::Function& kernel) {
  const auto recursive = recursiveFunctions(*kernel.getParent());
  llvm::SetVector<llvm::Function*> functions;
  functions.insert(&kernel);
  for (std::size_t next = 0; next < functions.size(); ++next) {
    inlineCalls(*functions[next], [&](llvm::Function& callee) { return !recursive.contains(&callee); });
    for (const llvm::Instruction& instruction : llvm::instructions(*functions[next])) {
      llvm::Function* helper = helperCalledBy(instruction);
      if (helper == &kernel || llvm::isa<llvm::VAStartInst>(instruction)) {
        throw Refusal("the checks cannot take '" + sourceNameOf(kernel) + "', which " +
                      (helper == &kernel ? "calls itself" : "calls a function that takes variable arguments"));
      }
      if (helper != nullptr) functions.insert(helper);
    }
  }
  return functions.takeVector();
}

void markOwnCode(llvm::Function& function) {
  exposeAccesses(function);
  markSubscripts(function);
  markSource(function);
}

/// Each function is marked before it is inlined, so a subscript is not judged by what only a caller knows of its array.
void markAndInlineFromLeaves(llvm::Function& kernel) {
  const auto recursive = recursiveFunctions(*kernel.getParent());
  for (llvm::Function* function : calleesFirst(kernel)) {
    markOwnCode(*function);
    inlineCalls(*function, [&](llvm::Function& callee) { return !recursive.contains(&callee); });
    shrinkHelper(*function);
    dropValueRecords(*function);
  }
}

/// Drops `byval`: after `exposeAccesses` the callee copies the argument itself, and that copy carries the taints.
void passByAddress(llvm::Function& helper) {
  for (unsigned i = 0; i < helper.arg_size(); ++i) {
    helper.removeParamAttr(i, llvm::Attribute::ByVal);
    for (llvm::User* call : helper.users())
      llvm::cast<llvm::CallInst>(call)->removeParamAttr(i, llvm::Attribute::ByVal);
  }
}

}  // namespace

llvm::SmallVector<llvm::Function*> exposeToChecks(llvm::Function& kernel) {
  const bool goesFromLeaves = hasHugeCallTree(kernel);
  if (goesFromLeaves) markAndInlineFromLeaves(kernel);
  auto functions = flatten(kernel);
  keepOnly(*kernel.getParent(), &kernel);
  for (llvm::Function* function : functions) {
    if (!goesFromLeaves) markOwnCode(*function);
    if (function != &kernel) passByAddress(*function);
    promoteSoundVariables(*function);
  }
  return functions;
}

}  // namespace heddle::compiler
