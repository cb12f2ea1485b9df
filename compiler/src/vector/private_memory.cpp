// Moves private variables to the group's scratch memory, with one copy for each work-item. Where possible, the lanes'
// copies of an array are interleaved (a structure of arrays), so that a uniform index gives a contiguous access.

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/abi_access.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/memory_access.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// The uses of a variable that is only indexed, read, written and filled.
struct PlainUses {
  llvm::SmallVector<llvm::Instruction*> accesses;
  llvm::SmallVector<llvm::MemSetInst*> fills;
  std::uint64_t unit = 0;  ///< The size of every element that is accessed, and a factor of every offset.
};

bool movesByUnits(const llvm::Value* pointer, std::uint64_t unit, const llvm::DataLayout& layout) {
  for (; llvm::isa<llvm::GEPOperator>(pointer); pointer = llvm::cast<llvm::User>(pointer)->getOperand(0)) {
    llvm::MapVector<llvm::Value*, llvm::APInt> terms;
    llvm::APInt fixed(64, 0);
    llvm::cast<llvm::GEPOperator>(pointer)->collectOffset(layout, 64, terms, fixed);
    if (fixed.urem(unit) != 0 || llvm::any_of(terms, [&](const auto& term) { return term.second.urem(unit) != 0; }))
      return false;
  }
  return true;
}

std::optional<PlainUses> plainUsesOf(llvm::AllocaInst& variable) {
  const llvm::DataLayout& layout = variable.getDataLayout();
  PlainUses uses;
  llvm::SmallVector<llvm::Value*> pointers{&variable};
  for (std::size_t next = 0; next < pointers.size(); ++next) {
    for (llvm::Use& use : pointers[next]->uses()) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (llvm::isa<llvm::GetElementPtrInst>(user)) {
        pointers.push_back(user);
      } else if (auto* fill = llvm::dyn_cast<llvm::MemSetInst>(user)) {
        uses.fills.push_back(fill);
      } else if (const auto access = MemoryAccess::through(use); access && (access->isLoad() || access->isStore())) {
        llvm::Type* type = user->getAccessType();
        const std::uint64_t size = layout.getTypeStoreSize(type->getScalarType());
        if (type->isAggregateType() || !llvm::isPowerOf2_64(size) || (uses.unit != 0 && uses.unit != size)) return {};
        uses.unit = size;
        uses.accesses.push_back(user);
      } else {
        return {};
      }
    }
  }
  const auto fillsUnits = [&](const llvm::MemSetInst* fill) {
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(fill->getLength());
    return length != nullptr && !length->isZero() && length->getValue().urem(uses.unit) == 0;
  };
  const auto isOnUnits = [&](const llvm::Value* pointer) { return movesByUnits(pointer, uses.unit, layout); };
  if (uses.unit == 0 || !llvm::all_of(uses.fills, fillsUnits) || !llvm::all_of(pointers, isOnUnits)) return {};
  return uses;
}

/// `own` is the work-item's first element. Its further elements lie `width` elements apart.
void interleave(const PlainUses& uses, llvm::Value* own, unsigned width) {
  const auto relocated = [&](llvm::IRBuilder<>& builder, llvm::Value* pointer) {
    llvm::Value* place = own;
    for (; llvm::isa<llvm::GEPOperator>(pointer); pointer = llvm::cast<llvm::User>(pointer)->getOperand(0)) {
      llvm::Value* offset = llvm::emitGEPOffset(&builder, builder.GetInsertBlock()->getDataLayout(),
                                                llvm::cast<llvm::User>(pointer), true);
      place = builder.CreatePtrAdd(place, builder.CreateMul(offset, builder.getInt64(width)));
    }
    return place;
  };
  const auto element = [&](llvm::IRBuilder<>& builder, llvm::Value* first, llvm::Value* index) {
    return builder.CreatePtrAdd(first, builder.CreateMul(index, builder.getInt64(uses.unit * width)));
  };
  for (llvm::Instruction* access : uses.accesses) {
    llvm::IRBuilder<> builder(access);
    llvm::Value* first = relocated(builder, llvm::getLoadStorePointerOperand(access));
    llvm::Type* type = access->getAccessType();
    const auto place = [&](unsigned i) { return element(builder, first, builder.getInt64(i)); };
    if (llvm::isa<llvm::LoadInst>(access)) {
      const auto load = [&](unsigned i) { return builder.CreateLoad(type->getScalarType(), place(i)); };
      replaceAndErase(*access, buildLanes(builder, type, load));
      continue;
    }
    for (unsigned i = 0; i < laneCount(type); ++i)
      builder.CreateStore(laneOf(builder, access->getOperand(0), i), place(i));
    access->eraseFromParent();
  }
  for (llvm::MemSetInst* fill : uses.fills) {
    llvm::IRBuilder<> builder(fill);
    llvm::Value* first = relocated(builder, fill->getRawDest());
    llvm::Value* word =
        builder.CreateBitCast(builder.CreateVectorSplat(uses.unit, fill->getValue()), builder.getIntNTy(8 * uses.unit));
    const std::uint64_t count = llvm::cast<llvm::ConstantInt>(fill->getLength())->getZExtValue() / uses.unit;
    const auto [body, index] = llvm::SplitBlockAndInsertSimpleForLoop(builder.getInt64(count), fill);
    builder.SetInsertPoint(body);
    builder.CreateStore(word, element(builder, first, index));
    fill->eraseFromParent();
  }
}

}  // namespace

std::uint64_t placePrivateMemory(llvm::Function& item, Geometry& geometry) {
  std::uint64_t total = 0;
  for (llvm::AllocaInst* variable : instructionsOf<llvm::AllocaInst>(item)) {
    if (!variable->isStaticAlloca() || variable->getAlign() > abi::localAlignment)
      throw Declined{"a variable whose size or alignment is unusual"};
    const std::optional<PlainUses> uses = geometry.width > 1 ? plainUsesOf(*variable) : std::nullopt;
    const std::uint64_t bytes = llvm::alignTo(*variable->getAllocationSize(item.getDataLayout()),
                                              uses ? uses->unit : variable->getAlign().value());
    total += bytes;
    llvm::IRBuilder<> builder(&*startOf(item));
    llvm::Value* slot = geometry.slot(builder);
    llvm::Value* own = emitScratch(builder, geometry.reserve(bytes));
    const auto advance = [&](llvm::Value* count, std::uint64_t size) {
      own = builder.CreatePtrAdd(own, builder.CreateMul(count, builder.getInt64(size)));
    };
    if (uses) {
      advance(builder.CreateAnd(slot, -std::uint64_t{geometry.width}), bytes);
      advance(builder.CreateAnd(slot, geometry.width - 1), uses->unit);
      llvm::Metadata* count = llvm::ConstantAsMetadata::get(builder.getInt64(bytes / uses->unit));
      llvm::cast<llvm::Instruction>(own)->setMetadata(elementCountMark, llvm::MDNode::get(item.getContext(), count));
      interleave(*uses, own, geometry.width);
    } else {
      advance(slot, bytes);
    }
    replaceAndErase(*variable, own);
  }
  if (total > 0) runPasses(item, "early-cse,adce");
  return total;
}

}  // namespace heddle::compiler
