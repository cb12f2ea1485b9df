// Keeps one vector copy of a large built-in that a kernel calls many times, such as `sin` in an unrolled loop. Inlining
// it each time would take seconds to compile, and gain a few cycles.

#include <llvm/ADT/MapVector.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "common/ir_tools.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

constexpr llvm::StringLiteral sharedAttribute = "heddle-shared";
constexpr std::size_t leastSharedInstructions = 60;
constexpr std::size_t mostInlinedCopies = 1000;  // In instructions, for each function.

bool hasOnlyNumbers(const llvm::Function& function) {
  return llvm::all_of(function.getFunctionType()->subtypes(),
                      [](const llvm::Type* type) { return type->isIntegerTy() || type->isFloatingPointTy(); });
}

}  // namespace

bool isSharedHelper(const llvm::Function* function) {
  return function != nullptr && function->hasFnAttribute(sharedAttribute);
}

void markSharedHelpers(llvm::Module& module) {
  llvm::SmallVector<llvm::Function*> called;
  for (llvm::Function& function : module) {
    const auto isOutside = [](const llvm::User* user) {
      return llvm::isa<llvm::CallInst>(user) && !isHeddles(*llvm::cast<llvm::CallInst>(user)->getFunction());
    };
    if (!function.isDeclaration() && isHeddles(function) && hasOnlyNumbers(function) &&
        llvm::any_of(function.users(), isOutside))
      called.push_back(&function);
  }
  for (llvm::Function* function : called) {
    inlineEverything(*function);
    if (function->getInstructionCount() < leastSharedInstructions) continue;
    runPasses(*function, "sroa<modify-cfg>,early-cse,simplifycfg,scalarizer,instsimplify,adce,mergereturn");
    const bool isPure = llvm::none_of(llvm::instructions(*function), [](const llvm::Instruction& step) {
      return llvm::isa<llvm::AllocaInst, llvm::UnreachableInst>(step) ||
             (step.mayWriteToMemory() && !llvm::isa<llvm::AssumeInst>(step));
    });
    if (!isPure) continue;
    function->addFnAttr(sharedAttribute);
    // It reads only the library's constant tables.
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    function->setWillReturn();
  }
}

bool inlineRareHelpers(llvm::Function& item) {
  llvm::MapVector<llvm::Function*, llvm::SmallVector<llvm::CallInst*>> calls;
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(item)) {
    if (isSharedHelper(call->getCalledFunction())) calls[call->getCalledFunction()].push_back(call);
  }
  bool hasInlined = false;
  for (const auto& [helper, own] : calls) {
    const bool areFew = own.size() == 1 || own.size() * helper->getInstructionCount() <= mostInlinedCopies;
    for (llvm::CallInst* call : own) {
      // A constant argument, as in `pow(x, 2)`, removes most of the code.
      if (!areFew &&
          llvm::none_of(call->args(), [](const llvm::Use& argument) { return llvm::isa<llvm::Constant>(argument); }))
        continue;
      llvm::InlineFunctionInfo unused;
      hasInlined |= llvm::InlineFunction(*call, unused, false, nullptr, /*InsertLifetime=*/false).isSuccess();
    }
  }
  return hasInlined;
}

}  // namespace heddle::compiler
