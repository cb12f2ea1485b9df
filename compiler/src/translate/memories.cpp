// Address space inference: propagates each variable's kind of memory to the pointers that are derived from it.

#include <llvm/IR/Instructions.h>

#include "common/ir_tools.hpp"
#include "translate/passes.hpp"

namespace heddle::compiler {
namespace {

/// The values that may hold the address which this one holds.
llvm::SmallVector<llvm::Value*> heirsOf(llvm::Value& value) {
  llvm::SmallVector<llvm::Value*> heirs;
  for (llvm::User* user : value.users()) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (store != nullptr && store->getValueOperand() == &value) {
      // A stored pointer may come back from any load of the same variable.
      const auto holders = underlyingObjectsOf(store->getPointerOperand());
      for (llvm::LoadInst* load : instructionsOf<llvm::LoadInst>(*llvm::cast<llvm::Instruction>(user)->getFunction())) {
        const auto holds = [&](const llvm::Value* base) { return llvm::is_contained(holders, base); };
        if (load->getType()->isPtrOrPtrVectorTy() &&
            llvm::any_of(underlyingObjectsOf(load->getPointerOperand()), holds))
          heirs.push_back(load);
      }
    }
    const bool isIndex = llvm::isa<llvm::GetElementPtrInst>(user) && user->getOperand(0) != &value;
    const bool isDistance = llvm::Operator::getOpcode(user) == llvm::Instruction::Sub && user->getOperand(1) == &value;
    if (!isIndex && !isDistance &&
        !llvm::isa<llvm::LoadInst, llvm::CallInst, llvm::CmpInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(user) &&
        user->getType()->getScalarSizeInBits() % 64 == 0 && !user->getType()->isVoidTy()) {
      heirs.push_back(user);
    }
  }
  return heirs;
}

}  // namespace

std::optional<Memory> declaredMemoryOf(const llvm::Value& value) {
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(&value);
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  if (llvm::isa<llvm::AllocaInst>(value) || (parameter != nullptr && parameter->hasByValAttr())) return Memory::Private;
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value)) {
    // What the host has put in an argument or a buffer can point only to global memory.
    const auto holders = underlyingObjectsOf(load->getPointerOperand());
    const auto isHosts = [](const llvm::Value* holder) {
      return llvm::isa<llvm::Argument>(holder) && declaredMemoryOf(*holder) != Memory::Local;
    };
    return !holders.empty() && llvm::all_of(holders, isHosts) ? std::optional(Memory::Global) : std::nullopt;
  }
  if (parameter == nullptr && variable == nullptr) return std::nullopt;
  if (value.getType()->getPointerAddressSpace() == AddressSpace::Local) return Memory::Local;
  // A parameter or a variable in constant memory is an ordinary buffer here.
  return variable != nullptr && !symbolIndexOf(*variable) ? Memory::Constant : Memory::Global;
}

Memories inferMemories(llvm::Function& kernel, bool isRequired) {
  llvm::SmallVector<llvm::Value*> roots;
  llvm::append_range(roots, llvm::make_pointer_range(kernel.args()));
  llvm::append_range(roots, llvm::make_pointer_range(kernel.getParent()->globals()));
  llvm::append_range(roots, instructionsOf<llvm::AllocaInst>(kernel));
  if (isRequired) llvm::append_range(roots, instructionsOf<llvm::LoadInst>(kernel));

  Memories memories;
  for (const Memory memory : {Memory::Global, Memory::Local, Memory::Constant, Memory::Private}) {
    llvm::SetVector<llvm::Value*> reached;
    for (llvm::Value* root : roots) {
      if (root->getType()->isPointerTy() && declaredMemoryOf(*root) == memory) reached.insert(root);
    }
    for (std::size_t next = 0; next < reached.size(); ++next) {
      llvm::Value& value = *reached[next];
      if (llvm::isa<llvm::Constant>(value) && !llvm::isa<llvm::GlobalVariable>(value)) continue;
      reached.set_union(heirsOf(value));
      if (!value.getType()->isPtrOrPtrVectorTy() || memories.try_emplace(&value, memory).second || !isRequired)
        continue;
      refuseOnDevice(llvm::cast<llvm::Instruction>(value),
                     "a pointer that may lead to more than one of global, local, constant and private memory");
    }
  }
  return memories;
}

}  // namespace heddle::compiler
