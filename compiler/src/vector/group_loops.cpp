// Builds the vector engine's entry: the work-item loops around each region. For each group it runs a region over all
// work-items, and continues with the region after the sync point at which they ended.

#include "common/abi_access.hpp"
#include "common/ir_tools.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

llvm::Constant* tableOf(llvm::Module& module, llvm::ArrayRef<SyncPoint> places) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::SmallVector<llvm::Constant*> rows;
  for (const SyncPoint& place : places) {
    rows.push_back(llvm::ConstantStruct::getAnon(
        {place.site, types.getInt32(static_cast<unsigned>(place.kind)), types.getInt32(place.operation)}));
  }
  llvm::Constant* table = llvm::ConstantStruct::getAnon(rows);
  return new llvm::GlobalVariable(module, table->getType(), true, llvm::GlobalValue::PrivateLinkage, table);
}

class GroupLoops {
 public:
  GroupLoops(llvm::Function& entry, const Regions& regions, const Geometry& geometry, llvm::Constant* places)
      : builder_(llvm::BasicBlock::Create(entry.getContext(), "", &entry)),
        abi_(builder_, entry.getArg(0)),
        regions_(regions),
        geometry_(geometry),
        places_(places),
        idType_(regions.byCode.at(0).function->getArg(ItemX)->getType()),
        arguments_(ItemX + 1) {
    arguments_[ItemHost] = abi_.item();
    for (const unsigned kept : {ItemUniformsIn, ItemUniformsOut})
      arguments_[kept] = builder_.CreateAlloca(regions.kept);
    arguments_[ItemArguments] = abi_.loadPointer(abi_.launch(), offsetof(abi::Launch, arguments));
    arguments_[ItemRowLength] = number(geometry.size[0]);
  }

  void emit(llvm::Value* givenGroups, bool hasLocalMemory) {
    llvm::Value* groups = givenGroups != nullptr ? builder_.CreateTrunc(givenGroups, idType_) : number(1);
    if (geometry_.joinsGroups) {
      arguments_[ItemRowLength] = builder_.CreateNUWMul(groups, arguments_[ItemRowLength]);
      groups = number(1);
    }
    llvm::Value* first =
        builder_.CreateTrunc(abi_.load(builder_.getInt64Ty(), abi_.group(), offsetof(abi::Group, id)), idType_);
    emitLoop(builder_, groups, 1, [&](llvm::Value* group) {
      arguments_[ItemGroupX] = builder_.CreateNUWAdd(first, group);
      if (hasLocalMemory && givenGroups != nullptr) fillLocalMemory();
      emitGroup();
    });
    builder_.CreateRetVoid();
  }

  /// Runs one region for one sub-group, as `abi::Entry` says of rounds.
  void emitStep(llvm::Value* step) {
    builder_.CreateStore(places_, emitScratch(builder_, offsetof(abi::SyncStates, table)));
    arguments_[ItemGroupX] =
        builder_.CreateTrunc(abi_.load(builder_.getInt64Ty(), abi_.group(), offsetof(abi::Group, id)), idType_);
    llvm::Value* subGroup =
        builder_.CreateTrunc(builder_.CreateLShr(step, 32 + llvm::Log2_32(geometry_.width)), idType_);
    llvm::Value* perRow = number(llvm::divideCeil(geometry_.size[0], geometry_.width));
    llvm::Value* first = builder_.CreateNUWMul(builder_.CreateURem(subGroup, perRow), number(geometry_.width));
    llvm::Value* row = builder_.CreateUDiv(subGroup, perRow);
    arguments_[ItemY] = builder_.CreateURem(row, number(geometry_.size[1]));
    arguments_[ItemZ] =
        builder_.CreateURem(builder_.CreateUDiv(row, number(geometry_.size[1])), number(geometry_.size[2]));

    llvm::BasicBlock* done = newBlock();
    llvm::SwitchInst* choice = builder_.CreateSwitch(builder_.CreateTrunc(step, builder_.getInt32Ty()), done);
    for (const auto& [code, region] : regions_.byCode) {
      builder_.SetInsertPoint(newBlock());
      choice->addCase(builder_.getInt32(code), builder_.GetInsertBlock());
      emitLoop(builder_, number(std::min<std::uint64_t>(geometry_.width, geometry_.size[0])), region.width,
               [&, function = region.function](llvm::Value* lane) {
                 arguments_[ItemX] = builder_.CreateNUWAdd(first, lane);
                 llvm::BasicBlock* after = newBlock();
                 llvm::Value* exists = builder_.CreateICmpULT(arguments_[ItemX], number(geometry_.size[0]));
                 builder_.SetInsertPoint(builder_.CreateCondBr(exists, newBlock(), after)->getSuccessor(0));
                 builder_.CreateCall(function, arguments_);
                 builder_.CreateBr(after);
                 builder_.SetInsertPoint(after);
               });
      builder_.CreateBr(done);
    }
    builder_.SetInsertPoint(done);
    builder_.CreateRetVoid();
  }

 private:
  [[nodiscard]] llvm::Value* number(std::uint64_t value) const { return llvm::ConstantInt::get(idType_, value); }

  llvm::BasicBlock* newBlock() {
    return llvm::BasicBlock::Create(builder_.getContext(), "", builder_.GetInsertBlock()->getParent());
  }

  void fillLocalMemory() {
    llvm::Value* bytes = abi_.load(builder_.getInt64Ty(), abi_.launch(), offsetof(abi::Launch, localBytes));
    builder_.CreateMemSet(abi_.loadPointer(abi_.group(), offsetof(abi::Group, localMemory)),
                          builder_.getInt8(abi::fillByte), bytes, {});
  }

  void emitGroup() {
    if (regions_.outlivesReturns) {
      const std::uint64_t items = geometry_.size[0] * geometry_.size[1] * geometry_.size[2];
      builder_.CreateMemSet(emitScratch(builder_, offsetof(abi::SyncStates, codes)), builder_.getInt8(0),
                            items * sizeof(std::uint32_t), {});
    }
    std::map<unsigned, llvm::BasicBlock*> starts;
    for (const auto& [code, region] : regions_.byCode) starts[code] = newBlock();
    llvm::BasicBlock* done = newBlock();
    builder_.CreateBr(starts[0]);
    for (const auto& [code, region] : regions_.byCode) {
      builder_.SetInsertPoint(starts[code]);
      llvm::SwitchInst* next = builder_.CreateSwitch(emitRegion(region), done);
      for (const unsigned sync : region.syncPoints) next->addCase(builder_.getInt32(sync), starts[sync]);
    }
    builder_.SetInsertPoint(done);
  }

  /// Returns the code of the sync point that the group resumes from, or 0 if the group is done.
  llvm::Value* emitRegion(const Region& region) {
    llvm::Value* uniformsOut = arguments_[ItemUniformsOut];
    builder_.CreateStore(builder_.CreateLoad(regions_.kept, uniformsOut), arguments_[ItemUniformsIn]);
    builder_.CreateStore(builder_.getInt32(0), uniformsOut);
    emitLoop(builder_, number(geometry_.size[2]), 1, [&](llvm::Value* z) {
      emitLoop(builder_, number(geometry_.size[1]), 1, [&](llvm::Value* y) {
        emitLoop(builder_, arguments_[ItemRowLength], region.width, [&](llvm::Value* x) {
          std::tie(arguments_[ItemX], arguments_[ItemY], arguments_[ItemZ]) = std::tie(x, y, z);
          builder_.CreateCall(region.function, arguments_);
        });
      });
    });
    if (region.isConvergent) return builder_.CreateLoad(builder_.getInt32Ty(), uniformsOut);
    return abi_.callService(offsetof(abi::Services, synchronize), builder_.getInt32Ty(), places_);
  }

  llvm::IRBuilder<> builder_;
  AbiAccess abi_;
  const Regions& regions_;
  const Geometry& geometry_;
  llvm::Constant* places_;
  llvm::Type* idType_;
  std::vector<llvm::Value*> arguments_;
};

}  // namespace

llvm::Function& buildGroupLoops(const Regions& regions, const Geometry& geometry, llvm::ArrayRef<SyncPoint> places,
                                bool takesSeveralGroups) {
  llvm::Module& module = *regions.byCode.at(0).function->getParent();
  llvm::Function& entry = declareEntry(module);
  GroupLoops loops(entry, regions, geometry, tableOf(module, places));
  if (geometry.runsInRounds) {
    loops.emitStep(entry.getArg(1));
  } else {
    loops.emit(takesSeveralGroups ? entry.getArg(1) : nullptr, geometry.hasLocalMemory);
  }
  inlineCalls(entry, [](const llvm::Function& callee) { return !callee.hasName(); });
  return entry;
}

}  // namespace heddle::compiler
