// Makes direct calls of the functions that are passed by name, as to `apply(f, ...)`. Only the fibers and the full
// checker can take a call through a pointer.

#include <llvm/Transforms/Utils/Cloning.h>

#include "common/ir_tools.hpp"
#include "front/passes.hpp"

namespace heddle::compiler {
namespace {

/// Clang keeps each parameter in a variable. Replaces its loads by the function, if nothing else is ever stored there.
void forward(llvm::StoreInst& store) {
  llvm::Value* function = store.getValueOperand();
  const auto users = llvm::to_vector(store.getPointerOperand()->users());
  const auto loadsIt = [&](const llvm::User* user) {
    return llvm::isa<llvm::LoadInst>(user) && user->getType() == function->getType();
  };
  if (llvm::count_if(users, loadsIt) + 1 != std::ssize(users)) return;
  for (llvm::User* user : users) {
    if (user != &store) replaceAndErase(*llvm::cast<llvm::Instruction>(user), function);
  }
  store.eraseFromParent();
}

}  // namespace

void inlineFunctionArguments(llvm::Module& module) {
  // A helper that passes its function on to itself would never be done.
  constexpr unsigned deepest = 8;

  for (llvm::Function& passed : module) {
    if (passed.isDeclaration()) continue;
    for (unsigned depth = 0; depth < deepest && passed.hasAddressTaken(); ++depth) {
      for (llvm::User* user : llvm::SetVector<llvm::User*>(passed.user_begin(), passed.user_end())) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(user);
        llvm::Function* helper = call != nullptr ? call->getCalledFunction() : nullptr;
        if (helper == nullptr || helper == &passed || helper->isDeclaration() || helper == call->getFunction())
          continue;

        llvm::InlineFunctionInfo result;
        if (!llvm::InlineFunction(*call, result, false, nullptr, /*InsertLifetime=*/false).isSuccess()) continue;

        for (llvm::AllocaInst* variable : result.StaticAllocas) {
          const auto first = llvm::find_if(variable->users(), llvm::IsaPred<llvm::StoreInst>);
          if (first != variable->user_end() && first->getOperand(0) == &passed)
            forward(*llvm::cast<llvm::StoreInst>(*first));
        }
      }
    }
  }
}

}  // namespace heddle::compiler
