// A struct or a lambda that is passed by value may hold pointers. Each is the same for all work-items, so the runtime
// can find its object before the launch, as it does for a pointer parameter. This gives each one load, which then
// counts as a variable.

#include <llvm/Analysis/ValueTracking.h>

#include <map>

#include "checks/passes.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"

namespace heddle::compiler {

std::optional<std::pair<llvm::Argument*, std::uint64_t>> fieldReadBy(llvm::LoadInst& load) {
  const llvm::DataLayout& layout = load.getDataLayout();
  std::int64_t offset = 0;
  auto* holder =
      llvm::dyn_cast<llvm::Argument>(llvm::GetPointerBaseWithConstantOffset(load.getPointerOperand(), offset, layout));
  if (holder == nullptr || !holder->hasByValAttr() || !load.getType()->isPointerTy() || offset < 0 ||
      offset + sizeof(void*) > layout.getTypeAllocSize(holder->getParamByValType()))
    return std::nullopt;
  return std::pair(holder, offset);
}

llvm::SmallVector<llvm::LoadInst*> hoistArgumentPointers(llvm::Function& kernel) {
  llvm::IRBuilder<> builder(&*startOf(kernel));
  std::map<std::tuple<llvm::Argument*, std::uint64_t, llvm::Type*>, llvm::LoadInst*> known;
  llvm::SmallVector<llvm::LoadInst*> hoisted;
  llvm::SmallVector<llvm::LoadInst*> replaced;
  for (llvm::LoadInst* load : instructionsOf<llvm::LoadInst>(kernel)) {
    const auto field = fieldReadBy(*load);
    if (!field || load->getType()->getPointerAddressSpace() == AddressSpace::Local) continue;
    llvm::LoadInst*& one = known[{field->first, field->second, load->getType()}];
    if (one == nullptr) {
      one = builder.CreateAlignedLoad(
          load->getType(), builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), field->first, field->second),
          llvm::Align(1));
      one->setMetadata(argumentPointerMark, llvm::MDNode::get(kernel.getContext(), {}));
      hoisted.push_back(one);
    }
    load->replaceAllUsesWith(one);
    replaced.push_back(load);
  }
  for (llvm::LoadInst* load : replaced) load->eraseFromParent();
  return hoisted;
}

}  // namespace heddle::compiler
