// Finds the kernels in a C++ file's host IR, and strips the host code from around them.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>

#include "common/ir_tools.hpp"
#include "cpp/passes.hpp"

namespace heddle::compiler {

std::vector<CppSource> findCppKernels(llvm::Module& module) {
  std::vector<CppSource> sources;
  const auto add = [&](llvm::Value* code, llvm::Constant* key, bool isLambda) {
    auto* body = llvm::dyn_cast<llvm::Function>(code->stripPointerCastsAndAliases());
    const bool isKnown = llvm::any_of(sources, [&](const CppSource& source) { return source.key == key; });
    if (body != nullptr && !body->isDeclaration() && !isKnown) sources.push_back({body, key, isLambda});
  };
  if (const llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations")) {
    for (const llvm::Value* entry : annotations->getInitializer()->operand_values()) {
      auto* annotated = llvm::cast<llvm::Constant>(entry)->getAggregateElement(0U);
      llvm::StringRef text;
      llvm::getConstantStringInfo(llvm::cast<llvm::Constant>(entry)->getAggregateElement(1U), text);
      if (text == "heddle.kernel") add(annotated, annotated, false);
    }
  }
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.getName().starts_with("_ZN6heddle6detail9lambdaKeyI") || variable.isDeclaration()) continue;
    // A pointer to a member function starts with its address, as an integer.
    auto* address = llvm::dyn_cast<llvm::ConstantExpr>(variable.getInitializer()->getAggregateElement(0U));
    if (address != nullptr) add(address->getOperand(0), &variable, true);
  }
  return sources;
}

void keepOnlyKernels(llvm::Module& module, const std::vector<CppSource>& sources) {
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  llvm::SmallVector<llvm::Constant*> roots;
  for (const CppSource& source : sources) roots.push_back(source.body);
  if (llvm::Function* maker = module.getFunction("heddleMakeContext")) roots.push_back(maker);
  for (llvm::Function& function : module) {
    if (function.getName().starts_with("_ZN6heddle6detail12OwnReductionI")) roots.push_back(&function);
  }
  keepOnly(module, roots);
  module.setModuleInlineAsm("");
  // Drop dead constants: otherwise a kernel seems to have its address taken, and any indirect call may reach it.
  for (const llvm::Function& function : module) function.removeDeadConstantUsers();

  llvm::SmallVector<llvm::DIGlobalVariableExpression*> variables;
  for (const llvm::GlobalVariable& variable : module.globals()) variable.getDebugInfo(variables);
  for (llvm::DICompileUnit* unit : module.debug_compile_units()) {
    unit->replaceEnumTypes(nullptr);
    unit->replaceImportedEntities(nullptr);
    unit->replaceRetainedTypes(nullptr);
    unit->replaceGlobalVariables(llvm::MDTuple::get(
        module.getContext(), llvm::SmallVector<llvm::Metadata*>(variables.begin(), variables.end())));
  }
}

}  // namespace heddle::compiler
