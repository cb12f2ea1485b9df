// Turns indirect calls into direct ones (indirect call promotion). A function pointer may come from another kernel of
// the module, or from its initialiser, and then leads to code with no checks. So checked code identifies the target by
// a label stored before its code, and calls its own checked copy.

#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "checks/passes.hpp"
#include "common/ir_tools.hpp"

namespace heddle::compiler {
namespace {

using Copies = llvm::MapVector<llvm::Function*, llvm::Function*>;

/// The indirect call stays as the fallback, for the built-in library's functions.
void dispatchByLabel(llvm::CallInst& call, const Copies& copies) {
  llvm::IRBuilder<> builder(&call);
  llvm::LoadInst* label = builder.CreateAlignedLoad(
      builder.getInt64Ty(), builder.CreateConstGEP1_64(builder.getInt64Ty(), call.getCalledOperand(), -1),
      llvm::Align(1));
  label->setNoSanitizeMetadata();
  for (const auto& [original, copy] : copies) {
    if (!original->hasPrefixData() || !llvm::isLegalToPromote(call, copy)) continue;
    builder.SetInsertPoint(&call);
    llvm::Value* matches = builder.CreateICmpEQ(label, original->getPrefixData());
    llvm::CallBase& direct = llvm::promoteCallWithIfThenElse(call, copy);
    auto* choice = llvm::cast<llvm::BranchInst>(direct.getParent()->getSinglePredecessor()->getTerminator());
    replaceAndErase(*llvm::cast<llvm::Instruction>(choice->getCondition()), matches);
  }
}

}  // namespace

void labelPointedFunctions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || !function.hasAddressTaken()) continue;
    function.setPrefixData(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), llvm::xxh3_64bits(function.getName())));
  }
}

void callCopiesDirectly(llvm::Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  // Only what a pointer may lead to must also stay as it is.
  Copies copies;
  for (llvm::Function& pointed : module) {
    if (!pointed.hasPrefixData() || &pointed == &kernel) continue;
    for (llvm::GlobalObject* object : reachableFrom(pointed)) {
      auto* function = llvm::dyn_cast<llvm::Function>(object);
      if (function != nullptr && !function->isDeclaration() && function != &kernel) copies[function] = nullptr;
    }
  }
  if (copies.empty()) return;
  llvm::SmallVector<llvm::Function*> callers;
  for (llvm::Function& function : module) {
    if (!copies.contains(&function)) callers.push_back(&function);
  }
  for (auto& [original, copy] : copies) {
    llvm::ValueToValueMapTy unused;
    callers.push_back(copy = llvm::CloneFunction(original, unused));
    copy->setPrefixData(nullptr);
  }
  for (llvm::Function* caller : callers) {
    for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(*caller)) {
      if (llvm::Function* copy = copies.lookup(call->getCalledFunction())) call->setCalledFunction(copy);
      if (call->isIndirectCall()) dispatchByLabel(*call, copies);
    }
  }
}

}  // namespace heddle::compiler
