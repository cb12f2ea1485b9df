#pragma once

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Target/TargetMachine.h>

#include "vector/lanes.hpp"
#include "vector/uniformity.hpp"

namespace heddle::compiler {

/// The state of a region's wide copy while it is emitted. Code that is unsafe under an empty mask runs only with an
/// active lane.
class Widening : public Lanes {
 public:
  /// A value's forms: `first` is its first lane, unless it is varying. `wide` is all lanes, unless `first` determines
  /// them.
  struct Forms {
    llvm::Value* first = nullptr;
    llvm::Value* wide = nullptr;
  };

  /// Emits into `empty`. The caller defines the parameters of the function that is widened.
  Widening(llvm::Function& empty, const Uniformity& analysis, unsigned lanes, bool hasWideOffsets,
           const llvm::TargetMachine& forMachine);

  llvm::Value* first(llvm::Value* value);
  llvm::Value* wide(llvm::Value* value);
  llvm::Value* inLane(llvm::Value* value, llvm::Value* lane);
  void define(const llvm::Value& value, Forms forms);

  /// The last resort: scalarises the instruction, with a loop over the active lanes.
  llvm::Value* laneByLane(llvm::Instruction& instruction);

  /// A variable that is reset to `initial` each time a level begins, just before the instruction `levelStart`.
  llvm::AllocaInst* addVariableAt(llvm::Instruction* levelStart, llvm::Constant* initial);

  const Uniformity& uniformity;
  const bool wideOffsets;  ///< An object may have 2 GiB or more.
  llvm::Function& function;
  const llvm::TargetMachine& machine;
  const llvm::TargetTransformInfo target;

  /// Where the vector spans several rows of a group: their length, and how values differ within one.
  unsigned rowLength = 0;
  const Uniformity* withinRow = nullptr;

  unsigned accessesInSteps = 0;
  llvm::Value* meterFrame = nullptr;

  // The current mask, the region's block that is being widened, and the start of its level.
  llvm::Value* mask = nullptr;
  const llvm::BasicBlock* source = nullptr;
  llvm::Instruction* levelStart = nullptr;

 private:
  struct Definition {
    Forms forms;
    const llvm::BasicBlock* source;
    llvm::Instruction* levelStart;
  };

  llvm::Value* reach(llvm::Value* made, const Definition& definition);

  llvm::DenseMap<const llvm::Value*, Definition> definitions_;
  llvm::DenseMap<llvm::Value*, llvm::AllocaInst*> homes_;
};

// Each emits one instruction for the lanes of the mask, and returns its result: wide, unless its shape is uniform.

llvm::Value* widenOperation(Widening& to, llvm::Instruction& instruction);
llvm::Value* widenAccess(Widening& to, llvm::Instruction& loadOrStore);
llvm::Value* widenAtomic(Widening& to, llvm::AtomicRMWInst& update);
llvm::Value* widenLaneOperation(Widening& to, llvm::CallInst& call);
llvm::Value* widenMatrixOperation(Widening& to, llvm::CallInst& call);
void widenMeter(Widening& to, llvm::CallInst& call);

/// The vector copy of a shared helper. It takes the wide arguments, and then the mask as an integer.
llvm::Function& widenHelper(llvm::Function& helper, const Widening& caller);

/// Lane i gets the lane `sources[i]` of a wide integer. The sources have 32 bits, and are below the width.
llvm::Value* permuteLanes(Widening& to, llvm::Value* wide, llvm::Value* sources);

/// Combines the active lanes of a wide integer. `reduction` is one of LLVM's intrinsics for that.
llvm::Value* reduceLanes(Widening& to, llvm::Intrinsic::ID reduction, llvm::Value* wide);

}  // namespace heddle::compiler
