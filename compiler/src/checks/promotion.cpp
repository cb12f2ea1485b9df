// Promotes private variables to registers without hiding defects. SROA deletes an out-of-bounds access, and hoists
// loads out of their guards, so every variable for which it could do either is pinned in memory. Promoting one variable
// can expose the pointers to another, so the pass runs in rounds.

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/IntrinsicInst.h>

#include "checks/passes.hpp"
#include "common/abi_access.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/memory_access.hpp"

namespace heddle::compiler {
namespace {

/// Whether every use of a pointer at `offset` into a variable of `size` bytes is an aligned access within bounds.
bool isUsedSoundly(const llvm::Value& pointer, std::int64_t offset, std::uint64_t size) {
  return llvm::all_of(pointer.uses(), [&](const llvm::Use& use) {
    const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    const llvm::DataLayout& layout = user->getDataLayout();
    const auto fits = [&](std::uint64_t bytes, llvm::Align alignment) {
      return offset >= 0 && bytes <= size && offset + bytes <= size && llvm::isAligned(alignment, offset);
    };
    if (llvm::isa<llvm::AddrSpaceCastInst>(user)) return isUsedSoundly(*user, offset, size);
    // The pattern of `std::max`: a phi picks one of two variables, and is only loaded from.
    if (llvm::isa<llvm::PHINode>(user) && llvm::all_of(user->operand_values(), llvm::IsaPred<llvm::AllocaInst>) &&
        llvm::all_of(user->users(), llvm::IsaPred<llvm::LoadInst>))
      return isUsedSoundly(*user, offset, size);
    if (const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(user)) {
      llvm::APInt further(64, offset, true);
      return step->accumulateConstantOffset(layout, further) && isUsedSoundly(*user, further.getSExtValue(), size);
    }
    if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(user)) {
      const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block->getLength());
      return length != nullptr && fits(length->getZExtValue(), block->getParamAlign(use.getOperandNo()).valueOrOne());
    }
    const std::optional<MemoryAccess> access = MemoryAccess::through(use);
    return access && (access->isLoad() || access->isStore()) && fits(access->bytes(), access->alignment());
  });
}

/// Unpacks the pointers that SROA leaves inside integers and aggregates. Returns whether it found any.
bool unpackValues(llvm::Function& function) {
  bool found = false;
  for (llvm::Instruction* step : instructionsOf(function)) {
    if (!llvm::isa<llvm::IntToPtrInst, llvm::ExtractValueInst>(step)) continue;
    llvm::Value* simpler = llvm::simplifyInstruction(step, function.getDataLayout());
    if (simpler == nullptr || llvm::isa<llvm::UndefValue>(simpler)) continue;
    replaceAndErase(*step, simpler);
    found = true;
  }
  const auto instructions = instructionsOf(function);
  for (llvm::Instruction* step : llvm::reverse(instructions)) {
    if (llvm::isa<llvm::PtrToIntInst, llvm::InsertValueInst>(step) && step->use_empty()) step->eraseFromParent();
  }
  return found;
}

/// Returns whether another round may promote more.
bool promoteOnce(llvm::Function& function) {
  llvm::IRBuilder<> builder(&function.getEntryBlock(), startOf(function));
  llvm::FunctionCallee pin =
      function.getParent()->getOrInsertFunction("heddle.pin", builder.getVoidTy(), builder.getPtrTy());
  llvm::SmallVector<llvm::Instruction*> pins;
  for (llvm::AllocaInst* variable : instructionsOf<llvm::AllocaInst>(function)) {
    if (!isUsedSoundly(*variable, 0, *variable->getAllocationSize(function.getDataLayout())))
      pins.push_back(builder.CreateCall(pin, variable));
  }
  const unsigned before = function.getInstructionCount();
  runPasses(function, "sroa<preserve-cfg>");
  const bool changed = function.getInstructionCount() != before;
  llvm::for_each(pins, [](llvm::Instruction* call) { call->eraseFromParent(); });
  return (unpackValues(function) || changed) && !pins.empty();
}

/// Removes the marks of reads that no variable's unwritten first value can reach.
void dropNeedlessMarks(llvm::Function& function) {
  llvm::SetVector<llvm::Value*> unread;
  for (llvm::FreezeInst* mark : instructionsOf<llvm::FreezeInst>(function)) {
    if (mark->hasMetadata(unwrittenMark)) unread.insert(mark);
  }
  for (std::size_t next = 0; next < unread.size(); ++next) {
    if (llvm::cast<llvm::Instruction>(unread[next])->hasMetadata(takenMark)) continue;
    for (llvm::User* user : unread[next]->users()) {
      if (!llvm::isa<llvm::LoadInst>(user)) unread.insert(user);
    }
  }
  for (llvm::FreezeInst* mark : instructionsOf<llvm::FreezeInst>(function)) {
    if (mark->hasMetadata(takenMark) && !unread.contains(mark)) replaceAndErase(*mark, mark->getOperand(0));
  }
}

/// Calls `part` for each member of an aggregate in memory.
void forEachPart(llvm::IRBuilder<>& builder, llvm::Instruction& access,
                 llvm::function_ref<void(unsigned, llvm::Type*, llvm::Value*, llvm::Align)> part) {
  llvm::Type* type = access.getAccessType();
  for (unsigned i = 0; i < partCount(type); ++i) {
    const std::int64_t offset =
        access.getDataLayout().getIndexedOffsetInType(type, {builder.getInt32(0), builder.getInt32(i)});
    part(i, llvm::ExtractValueInst::getIndexedType(type, i),
         builder.CreateConstGEP1_64(builder.getInt8Ty(), llvm::getLoadStorePointerOperand(&access), offset),
         llvm::commonAlignment(llvm::getLoadStoreAlignment(&access), offset));
  }
}

void splitIfAggregate(llvm::Instruction& access) {
  if (!access.getAccessType()->isAggregateType()) return;
  llvm::IRBuilder<> builder(&access);
  llvm::Value* whole = llvm::Constant::getNullValue(access.getAccessType());
  llvm::SmallVector<llvm::Instruction*> parts;
  forEachPart(builder, access, [&](unsigned index, llvm::Type* type, llvm::Value* address, llvm::Align alignment) {
    if (llvm::isa<llvm::LoadInst>(access)) {
      parts.push_back(builder.CreateAlignedLoad(type, address, alignment, access.isVolatile()));
      whole = builder.CreateInsertValue(whole, parts.back(), index);
    } else {
      llvm::Value* value = builder.CreateExtractValue(access.getOperand(0), index);
      parts.push_back(builder.CreateAlignedStore(value, address, alignment, access.isVolatile()));
    }
  });
  replaceAndErase(access, whole);
  for (llvm::Instruction* part : parts) splitIfAggregate(*part);
}

}  // namespace

void shrinkHelper(llvm::Function& function) {
  while (promoteOnce(function)) {
  }
  const auto instructions = instructionsOf(function);
  for (llvm::Instruction* step : llvm::reverse(instructions)) {
    const auto* taken = step->hasMetadata(takenMark) ? step->getOperand(0) : nullptr;
    const auto* source = llvm::dyn_cast_if_present<llvm::Instruction>(taken);
    // A load may yet turn out to read a caller's unwritten variable, and so keeps its mark.
    if (taken != nullptr && (source == nullptr || source->hasMetadata(takenMark))) {
      replaceAndErase(*step, step->getOperand(0));
    } else if (step->use_empty() &&
               (llvm::isa<llvm::FreezeInst, llvm::GetElementPtrInst, llvm::ExtractValueInst>(step) ||
                (step->isCast() && !step->hasMetadata(computesMark)))) {
      step->eraseFromParent();
    }
  }
}

void promoteSoundVariables(llvm::Function& function) {
  while (promoteOnce(function)) {
  }
  for (llvm::Instruction* instruction : instructionsOf(function)) {
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) splitIfAggregate(*instruction);
  }
  unpackValues(function);
  dropNeedlessMarks(function);
}

}  // namespace heddle::compiler
