// Cuts the item function into regions at its sync points: loop fission at barriers, as in MCUDA and PoCL. Code that
// lies between several pairs of sync points is copied into each region. A value that is live across a sync point is
// recomputed if that is cheap, stored once if it is uniform in the group, and else stored for each work-item.

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "vector/liveness.hpp"
#include "vector/passes.hpp"
#include "vector/uniformity.hpp"

namespace heddle::compiler {
namespace {

/// Code between several sync points is copied for each. Past this size in all, compiling it is not worth the time.
constexpr std::size_t mostCopiedInstructions = 200000;

struct Cut {
  llvm::CallInst* sync;
  llvm::BasicBlock* after;
  llvm::SmallVector<llvm::Instruction*> live;
};

struct Home {
  enum Kind { Recomputed, Shared, Own } kind;
  std::uint64_t place = 0;  ///< A member of the kept values, or an offset in the scratch memory.
};

bool completesInPlace(const llvm::BasicBlock& block) {
  return llvm::any_of(block, [](const llvm::Instruction& step) { return step.hasMetadata(inPlaceMark); });
}

class Cutter {
 public:
  Cutter(llvm::Function& item, Geometry& geometry) : item_(item), geometry_(geometry) {
    for (llvm::CallInst* sync : callsIn(item, Intrinsic::Sync)) {
      llvm::BasicBlock* after = sync->getParent()->splitBasicBlock(sync->getNextNode());
      cuts_[sync->getParent()] = {sync, after};
      if (sync->use_empty()) continue;
      llvm::IRBuilder<> builder(&after->front());
      llvm::Value* result = emitSyncState(builder, geometry, offsetof(abi::SyncStates, values), sync->getType());
      sync->replaceAllUsesWith(builder.CreateLoad(sync->getType(), result));
    }
  }

  Regions cut(llvm::ArrayRef<SyncPoint> places, bool loadsAgree) {
    findHomes(loadsAgree);
    Regions regions{{{0, copyRegion({nullptr, &item_.getEntryBlock()}, false)}}, kept_};
    for (const auto& [block, cut] : cuts_) {
      const unsigned code = constantArgument(*cut.sync, SyncCode);
      regions.byCode[code] = copyRegion(cut, places[code].isRare);
    }
    return regions;
  }

 private:
  void findHomes(bool loadsAgree) {
    const Flow flow(item_);
    const Uniformity uniformity(flow, {.loadsAgree = loadsAgree});
    llvm::SmallVector<llvm::Type*> shared{llvm::Type::getInt32Ty(item_.getContext())};
    for (llvm::Instruction& value : llvm::instructions(item_)) {
      if (cuts_.empty()) break;
      const auto live = liveBlocksOf(value);
      bool crosses = false;
      for (auto& [block, cut] : cuts_) {
        if (!live.contains(cut.after)) continue;
        cut.live.push_back(&value);
        crosses = true;
      }
      if (!crosses) continue;
      if (canRecompute(&value)) {
        homes_[&value] = {Home::Recomputed};
      } else if (!geometry_.runsInRounds && uniformity.of(&value).isUniform()) {
        homes_[&value] = {Home::Shared, shared.size()};
        shared.push_back(storedTypeOf(value));
      } else {
        homes_[&value] = {Home::Own, geometry_.reserve(item_.getDataLayout().getTypeAllocSize(storedTypeOf(value)))};
      }
    }
    kept_ = llvm::StructType::get(item_.getContext(), shared);
  }

  llvm::Value* addressOf(llvm::IRBuilder<>& builder, const llvm::Value& value, ItemParameter kept) {
    const Home home = homes_.at(&value);
    if (home.kind == Home::Shared)
      return builder.CreateStructGEP(kept_, builder.GetInsertBlock()->getParent()->getArg(kept), home.place);
    llvm::Value* array = emitScratch(builder, home.place);
    return builder.CreateGEP(storedTypeOf(value), array, geometry_.slot(builder));
  }

  /// Ends a region's copy of a block that has a sync point, and saves the live values. Like the rest of the copy, the
  /// new code uses the item function's values until it is remapped.
  void leaveAt(const Cut& cut, llvm::BasicBlock& copy, const llvm::ValueToValueMapTy& copies) {
    copy.getTerminator()->eraseFromParent();
    llvm::IRBuilder<> builder(&copy);
    for (llvm::Instruction* value : cut.live) {
      if (copies.count(value) == 0 || homes_.at(value).kind == Home::Recomputed) continue;
      saveValue(builder, *value, addressOf(builder, *value, ItemUniformsOut));
    }
    builder.CreateRetVoid();
  }

  /// One lane alone completes no operation in place, so its region ends wherever it would.
  llvm::SetVector<llvm::BasicBlock*> blocksFrom(llvm::BasicBlock* start, bool hasOneLane) const {
    llvm::SetVector<llvm::BasicBlock*> blocks;
    blocks.insert(start);
    for (std::size_t next = 0; next < blocks.size(); ++next) {
      if (!cuts_.contains(blocks[next]) && !(hasOneLane && completesInPlace(*blocks[next])))
        blocks.insert(llvm::succ_begin(blocks[next]), llvm::succ_end(blocks[next]));
    }
    return blocks;
  }

  Region copyRegion(const Cut& from, bool hasOneLane) {
    Region region{&declareLike(item_)};
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(item_.getContext(), "", region.function));
    llvm::ValueToValueMapTy copies;
    for (llvm::Argument& parameter : item_.args()) copies[&parameter] = region.function->getArg(parameter.getArgNo());
    const auto blocks = blocksFrom(from.after, hasOneLane);
    for (llvm::BasicBlock* block : blocks) copies[block] = llvm::CloneBasicBlock(block, copies, "", region.function);
    const auto copyOf = [&](llvm::BasicBlock* block) { return llvm::cast<llvm::BasicBlock>(copies[block]); };
    for (llvm::BasicBlock* block : blocks) {
      const auto isGone = [&](llvm::BasicBlock* from) {
        return !blocks.contains(from) || (hasOneLane && completesInPlace(*from));
      };
      for (llvm::PHINode& phi : copyOf(block)->phis())
        phi.removeIncomingValueIf([&](unsigned way) { return isGone(phi.getIncomingBlock(way)); }, false);
      const auto* cut = cuts_.find(block);
      if (cut == cuts_.end() && hasOneLane && completesInPlace(*block))
        llvm::ReplaceInstWithInst(copyOf(block)->getTerminator(), new llvm::UnreachableInst(item_.getContext()));
      if (cut == cuts_.end()) continue;
      leaveAt(cut->second, *copyOf(block), copies);
      region.syncPoints.push_back(constantArgument(*cut->second.sync, SyncCode));
    }

    llvm::DenseMap<llvm::Value*, llvm::Value*> recomputed;
    llvm::SmallVector<std::pair<llvm::Instruction*, llvm::Value*>> renewed;
    for (llvm::Instruction* value : from.live) {
      llvm::Value* handed = homes_.at(value).kind == Home::Recomputed
                                ? recompute(builder, value, recomputed)
                                : restoreValue(builder, *value, addressOf(builder, *value, ItemUniformsIn));
      if (const auto [copy, isNew] = copies.insert({value, handed}); !isNew)
        renewed.emplace_back(llvm::cast<llvm::Instruction>(copy->second), handed);
    }
    builder.CreateBr(copyOf(from.after));
    llvm::remapInstructionsInBlocks(llvm::to_vector(llvm::map_range(blocks, copyOf)), copies);
    // In a loop, a region may redefine a value that it also receives from the previous region.
    for (const auto& [computed, handed] : renewed) mergeHandedValues(*computed, {{builder.GetInsertBlock(), handed}});
    if (hasOneLane) dropLaneOperations(*region.function);
    copied_ += region.function->getInstructionCount();
    if (copied_ > mostCopiedInstructions) throw Declined{"too much code"};
    runPasses(*region.function, "early-cse,simplifycfg,instsimplify,adce");
    region.mayLeave = !callsIn(*region.function, Intrinsic::Leave).empty();
    return region;
  }

  llvm::Function& item_;
  Geometry& geometry_;
  llvm::MapVector<llvm::BasicBlock*, Cut> cuts_;  // By the block that ends with the sync point.
  llvm::DenseMap<const llvm::Value*, Home> homes_;
  llvm::StructType* kept_ = nullptr;
  std::size_t copied_ = 0;
};

}  // namespace

Regions cutIntoRegions(llvm::Function& item, Geometry& geometry, llvm::ArrayRef<SyncPoint> places, bool loadsAgree) {
  recomputeAfterLoops(item);
  return Cutter(item, geometry).cut(places, loadsAgree);
}

}  // namespace heddle::compiler
