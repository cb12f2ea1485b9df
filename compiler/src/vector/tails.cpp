// Keeps the order of a region's effects, such as atomics and prints, at no cost to the code before them. A lane that
// comes to its first effect saves its live values and drops out. When the vector has ended the region, those lanes run
// on one after another, in a scalar copy of it: the tail. What a work-item does before its first effect cannot depend
// on the others, so the result is that of work-items which run one by one.

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "common/ir_tools.hpp"
#include "vector/liveness.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// Makes each effect start a block, and returns those that a work-item may come to first.
llvm::SmallVector<llvm::BasicBlock*> splitAtFirstEffects(llvm::Function& region) {
  llvm::SmallPtrSet<llvm::BasicBlock*, 8> starts;
  const auto effects = effectsOf(region);
  for (llvm::Instruction* effect : llvm::reverse(effects)) starts.insert(effect->getParent()->splitBasicBlock(effect));
  llvm::SetVector<llvm::BasicBlock*> reached;
  reached.insert(&region.getEntryBlock());
  llvm::SmallVector<llvm::BasicBlock*> firsts;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    if (starts.contains(reached[next])) {
      firsts.push_back(reached[next]);
    } else {
      reached.insert(llvm::succ_begin(reached[next]), llvm::succ_end(reached[next]));
    }
  }
  return firsts;
}

/// Has the region's parameters, and then the number of the effect to start at, from 1.
llvm::Function& cloneAsTail(llvm::Function& region, llvm::ValueToValueMapTy& copies) {
  llvm::SmallVector<llvm::Type*> types(region.getFunctionType()->params());
  types.push_back(llvm::Type::getInt32Ty(region.getContext()));
  auto* tail = llvm::Function::Create(llvm::FunctionType::get(region.getReturnType(), types, false),
                                      region.getLinkage(), "", region.getParent());
  tail->setAttributes(region.getAttributes());
  for (llvm::Argument& parameter : region.args()) copies[&parameter] = tail->getArg(parameter.getArgNo());
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  for (llvm::BasicBlock& block : region) {
    blocks.push_back(llvm::CloneBasicBlock(&block, copies, "", tail));
    copies[&block] = blocks.back();
  }
  llvm::remapInstructionsInBlocks(blocks, copies);
  return *tail;
}

class TailSplitter {
 public:
  TailSplitter(llvm::Function& region, Geometry& geometry)
      : region_(region),
        geometry_(geometry),
        firsts_(splitAtFirstEffects(region)),
        tail_(cloneAsTail(region, copies_)) {
    for (llvm::Instruction& value : llvm::instructions(region)) {
      const auto blocks = liveBlocksOf(value);
      for (llvm::BasicBlock* first : firsts_) {
        if (!blocks.contains(first)) continue;
        live_[first].push_back(&value);
        if (!homes_.contains(&value) && !canRecompute(&value))
          homes_[&value] = geometry.reserve(region.getDataLayout().getTypeAllocSize(storedTypeOf(value)));
      }
    }
  }

  llvm::Function& split() {
    enterTail();
    leaveRegion();
    return tail_;
  }

 private:
  llvm::Value* homeOf(llvm::IRBuilder<>& builder, const llvm::Value& value) {
    llvm::Value* array = emitScratch(builder, homes_.at(&value));
    return builder.CreateGEP(storedTypeOf(value), array, geometry_.slot(builder));
  }

  void enterTail() {
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(tail_.getContext(), "", &tail_, &tail_.getEntryBlock()));
    llvm::SwitchInst* choice = builder.CreateSwitch(tail_.getArg(region_.arg_size()), nullptr);
    llvm::MapVector<llvm::Instruction*, llvm::SmallVector<std::pair<llvm::BasicBlock*, llvm::Value*>>> handed;
    for (const auto& [number, first] : llvm::enumerate(firsts_)) {
      auto* start = llvm::BasicBlock::Create(tail_.getContext(), "", &tail_);
      number == 0 ? choice->setDefaultDest(start) : choice->addCase(builder.getInt32(number + 1), start);
      builder.SetInsertPoint(start);
      llvm::DenseMap<llvm::Value*, llvm::Value*> recomputed;
      for (llvm::Instruction* value : live_[first]) {
        handed[llvm::cast<llvm::Instruction>(copies_[value])].emplace_back(
            start, homes_.contains(value) ? restoreValue(builder, *value, homeOf(builder, *value))
                                          : recompute(builder, value, recomputed));
      }
      builder.CreateBr(llvm::cast<llvm::BasicBlock>(copies_[first]));
    }
    for (const auto& [computed, values] : handed) mergeHandedValues(*computed, values);
    llvm::removeUnreachableBlocks(tail_);
    dropLaneOperations(tail_);
  }

  void leaveRegion() {
    llvm::LLVMContext& context = region_.getContext();
    const auto returns = instructionsOf<llvm::ReturnInst>(region_);
    auto* end = llvm::BasicBlock::Create(context, "", &region_);
    llvm::IRBuilder<> builder(end);
    llvm::PHINode* reached = builder.CreatePHI(builder.getInt32Ty(), 2);
    llvm::SmallVector<llvm::Value*> arguments(llvm::make_pointer_range(region_.args()));
    arguments.push_back(reached);
    llvm::Value* hasTail = builder.CreateIsNotNull(reached);
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(hasTail, builder.CreateRetVoid(), false));
    builder.CreateCall(&tail_, arguments);

    for (llvm::ReturnInst* leave : returns) {
      reached->addIncoming(builder.getInt32(0), leave->getParent());
      llvm::ReplaceInstWithInst(leave, llvm::BranchInst::Create(end));
    }
    for (const auto& [number, first] : llvm::enumerate(firsts_)) {
      llvm::Instruction* jump = first->getSinglePredecessor()->getTerminator();
      builder.SetInsertPoint(jump);
      for (llvm::Instruction* value : live_[first]) {
        if (homes_.contains(value)) saveValue(builder, *value, homeOf(builder, *value));
      }
      jump->setSuccessor(0, end);
      reached->addIncoming(builder.getInt32(number + 1), jump->getParent());
    }
    llvm::EliminateUnreachableBlocks(region_);
    runPasses(region_, "adce");
  }

  llvm::Function& region_;
  Geometry& geometry_;
  llvm::SmallVector<llvm::BasicBlock*> firsts_;
  llvm::ValueToValueMapTy copies_;
  llvm::Function& tail_;
  llvm::DenseMap<llvm::BasicBlock*, llvm::SmallVector<llvm::Instruction*>> live_;
  llvm::DenseMap<const llvm::Value*, std::uint64_t> homes_;  // Offsets in the scratch memory.
};

}  // namespace

llvm::Function& splitOffTail(llvm::Function& region, Geometry& geometry) {
  return TailSplitter(region, geometry).split();
}

}  // namespace heddle::compiler
