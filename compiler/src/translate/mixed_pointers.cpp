// OpenCL C 1.2 has no pointer that may lead to several kinds of memory. The optimiser makes such a one of two loads,
// and C++ of `c ? own : array[i]`. This pass branches on the choice instead, and repeats the access on each side.

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include "common/ir_tools.hpp"
#include "common/tools.hpp"
#include "translate/passes.hpp"

namespace heddle::compiler {
namespace {

std::set<Memory> memoriesBehind(const llvm::Value* pointer) {
  std::set<Memory> kinds;
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  for (const llvm::Value* object : objects) {
    if (const std::optional<Memory> kind = declaredMemoryOf(*object)) kinds.insert(*kind);
  }
  return kinds;
}

bool isMixed(const llvm::Value* value) { return value->getType()->isPointerTy() && memoriesBehind(value).size() > 1; }

/// Turns a phi into a select between two phis, each of which leads to fewer kinds of memory. Returns false if no way in
/// can be taken apart.
bool splitPhi(llvm::PHINode& phi) {
  const auto isSeparable = [](const llvm::Value* way) {
    return memoriesBehind(way).size() == 1 || (llvm::isa<llvm::SelectInst>(way) && isMixed(way));
  };
  const auto* separable = llvm::find_if(phi.incoming_values(), isSeparable);
  if (separable == phi.incoming_values().end()) return false;
  const std::set<Memory> kind = memoriesBehind(*separable);
  llvm::IRBuilder<> builder(&phi);
  llvm::PHINode* isFirst = builder.CreatePHI(builder.getInt1Ty(), 2);
  llvm::PHINode* first = builder.CreatePHI(phi.getType(), 2);
  llvm::PHINode* others = builder.CreatePHI(phi.getType(), 2);
  llvm::Value* null = llvm::Constant::getNullValue(phi.getType());
  for (const auto& [way, block] : llvm::zip(phi.incoming_values(), phi.blocks())) {
    const bool isOfKind = memoriesBehind(way) == kind;
    std::array<llvm::Value*, 3> parts{builder.getInt1(isOfKind), isOfKind ? way.get() : null,
                                      isOfKind ? null : way.get()};
    if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(way); choice != nullptr && isMixed(choice))
      llvm::copy(choice->operand_values(), parts.begin());
    for (const auto& [target, part] : llvm::zip(std::array{isFirst, first, others}, parts))
      target->addIncoming(part, block);
  }
  builder.SetInsertPoint(phi.getParent()->getFirstInsertionPt());
  replaceAndErase(phi, builder.CreateSelect(isFirst, first, others));
  return true;
}

/// Gives the user one copy for each side of the select.
void splitUse(llvm::SelectInst& choice, llvm::Instruction& user) {
  std::array<llvm::Instruction*, 2> places{&user, &user};
  const bool accesses = user.mayReadOrWriteMemory();
  if (accesses) llvm::SplitBlockAndInsertIfThenElse(choice.getCondition(), &user, places.data(), &places[1]);
  std::array<llvm::Instruction*, 2> copies{};
  for (unsigned side = 0; side < 2; ++side) {
    copies.at(side) = user.clone();
    copies.at(side)->replaceUsesOfWith(&choice, choice.getOperand(1 + side));
    copies.at(side)->insertBefore(places.at(side));
  }
  llvm::IRBuilder<> builder(&user);
  if (!accesses) return replaceAndErase(user, builder.CreateSelect(choice.getCondition(), copies[0], copies[1]));
  if (!user.getType()->isVoidTy()) {
    llvm::PHINode* result = builder.CreatePHI(user.getType(), 2);
    for (llvm::Instruction* copy : copies) result->addIncoming(copy, copy->getParent());
    user.replaceAllUsesWith(result);
  }
  user.eraseFromParent();
}

bool splitSelect(llvm::SelectInst& choice) {
  const llvm::SmallSetVector<llvm::User*, 8> users(choice.user_begin(), choice.user_end());
  bool changed = false;
  for (llvm::User* user : users) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    const bool isAccess =
        store != nullptr
            ? store->getValueOperand() != &choice
            : llvm::isa<llvm::LoadInst, llvm::MemIntrinsic, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(user);
    if (!isAccess && !llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst>(user)) continue;
    splitUse(choice, *llvm::cast<llvm::Instruction>(user));
    changed = true;
  }
  return changed;
}

}  // namespace

void splitMixedPointers(llvm::Function& kernel) {
  // A pointer that changes its kind around a loop would be split for ever. It is refused later.
  constexpr int mostRounds = 16;
  bool changed = true;
  for (int round = 0; changed && round < mostRounds; ++round) {
    changed = false;
    for (llvm::PHINode* phi : instructionsOf<llvm::PHINode>(kernel))
      changed = (isMixed(phi) && splitPhi(*phi)) || changed;
    for (llvm::SelectInst* choice : instructionsOf<llvm::SelectInst>(kernel))
      changed = (isMixed(choice) && splitSelect(*choice)) || changed;
    if (changed) runPasses(kernel, "adce");
  }
}

}  // namespace heddle::compiler
