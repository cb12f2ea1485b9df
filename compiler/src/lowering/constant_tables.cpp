// A private array with a list of constants, such as a filter's weights, is a copy of a constant that each work-item
// makes. If nothing writes it afterwards, this pass reads the constant instead.

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

/// Collects what reads through the pointer, and the fills of the variable itself. False if there is any other use.
bool findUses(llvm::Value& pointer, const llvm::MemCpyInst& copy, llvm::SmallVectorImpl<llvm::Instruction*>& reads,
              llvm::SmallVectorImpl<llvm::Instruction*>& fills) {
  return llvm::all_of(pointer.uses(), [&](const llvm::Use& use) {
    auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    if (llvm::isa<llvm::GetElementPtrInst>(user)) return findUses(*user, copy, reads, fills);
    const bool isRead =
        llvm::isa<llvm::LoadInst>(user) || (llvm::isa<llvm::MemTransferInst>(user) && use.getOperandNo() == 1);
    const bool isFill = llvm::isa<llvm::MemSetInst>(user) && llvm::isa<llvm::AllocaInst>(pointer);
    if (isRead || isFill) (isRead ? reads : fills).push_back(user);
    return isRead || isFill || user == &copy || intrinsicOf(*user) == Intrinsic::Subscript;
  });
}

}  // namespace

void shareConstantTables(llvm::Function& function) {
  const llvm::DataLayout& layout = function.getDataLayout();
  std::optional<llvm::DominatorTree> dominators;
  for (llvm::MemCpyInst* copy : instructionsOf<llvm::MemCpyInst>(function)) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(copy->getRawDest());
    auto* table = llvm::dyn_cast<llvm::GlobalVariable>(copy->getRawSource()->stripPointerCasts());
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(copy->getLength());
    if (variable == nullptr || table == nullptr || length == nullptr || !table->isConstant() ||
        !table->hasInitializer() || symbolIndexOf(*table) ||
        variable->getAllocationSize(layout) != llvm::TypeSize::getFixed(length->getZExtValue()) ||
        layout.getTypeAllocSize(table->getValueType()) != length->getZExtValue())
      continue;
    llvm::SmallVector<llvm::Instruction*> reads;
    llvm::SmallVector<llvm::Instruction*> fills;
    if (!findUses(*variable, *copy, reads, fills)) continue;
    if (!dominators) dominators.emplace(function);
    if (!llvm::all_of(reads, [&](const llvm::Instruction* read) { return dominators->dominates(copy, read); }) ||
        !llvm::all_of(fills, [&](const llvm::Instruction* fill) { return dominators->dominates(fill, copy); }))
      continue;
    for (llvm::Instruction* fill : fills) fill->eraseFromParent();
    copy->eraseFromParent();
    table->setAlignment(std::max(table->getAlign().valueOrOne(), variable->getAlign()));
    replaceAndErase(*variable, llvm::ConstantExpr::getPointerBitCastOrAddrSpaceCast(table, variable->getType()));
  }
}

}  // namespace heddle::compiler
