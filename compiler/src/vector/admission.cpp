// Decides whether a region may be vectorised. Lanes run in lockstep, whereas fibers run one after another, so a region
// that could observe the difference gets a tail, or its kernel runs in rounds.

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "vector/passes.hpp"
#include "vector/uniformity.hpp"

namespace heddle::compiler {
namespace {

/// The lanes that reach a sub-group operation together must be those that would take part in it on fibers.
void requireSameParticipants(const Flow& flow, llvm::ArrayRef<llvm::CallInst*> operations, unsigned lanes) {
  const Uniformity uniformity(flow, {.lanes = lanes});
  const Uniformity ofRemaining(flow, {.lanes = lanes, .ignoresReturning = true});
  for (const llvm::CallInst* call : operations) {
    if (intrinsicOf(*call) == Intrinsic::MatrixLanes) {
      if (ofRemaining.isConverged(call->getParent())) continue;
      throw Declined{"a matrix instruction under a condition that may differ within a warp"};
    }
    if (!uniformity.of(call->getArgOperand(laneIterationArgument)).isUniform())
      throw NeedsRounds{"a sub-group operation that lanes reach in different iterations of a loop"};
    const CollectiveCall collective(*call);
    if (!collective.operationFor(Consumer::Vectorizer).isMasked) continue;
    const auto* mask = llvm::dyn_cast<llvm::ConstantInt>(collective.mask());
    if (mask == nullptr || mask->getValue().countr_one() < lanes)
      throw NeedsRounds{"a sub-group operation whose mask may leave out some lanes"};
    if (!ofRemaining.isConverged(call->getParent()))
      throw NeedsRounds{"a sub-group operation that waits for lanes which may be elsewhere"};
  }
}

struct Guard {
  const llvm::BranchInst* branch;
  bool holds;

  [[nodiscard]] llvm::BasicBlockEdge edge() const { return {branch->getParent(), branch->getSuccessor(holds ? 0 : 1)}; }
};

/// The branches that must have gone one way for the instruction to run, from the nearest outwards.
llvm::SmallVector<Guard> guardsOf(const Flow& flow, const llvm::Instruction& instruction) {
  llvm::SmallVector<Guard> guards;
  for (const auto* above = flow.dominators().getNode(instruction.getParent()); above; above = above->getIDom()) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(above->getBlock()->getTerminator());
    if (branch == nullptr || branch->isUnconditional()) continue;
    for (const Guard guard : {Guard{branch, true}, Guard{branch, false}}) {
      if (flow.dominators().dominates(guard.edge(), instruction.getParent())) guards.push_back(guard);
    }
  }
  return guards;
}

/// Whether at most one lane of a vector passes the guard, as with `if (lane == 0)`.
bool letsOneLanePass(const Guard& guard, const Uniformity& uniformity) {
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(guard.branch->getCondition());
  if (test == nullptr || test->getPredicate() != (guard.holds ? llvm::ICmpInst::ICMP_EQ : llvm::ICmpInst::ICMP_NE))
    return false;
  const VectorShape counted = uniformity.of(test->getOperand(0));
  return !counted.isVarying && counted.stride == 1 && uniformity.of(test->getOperand(1)).isUniform();
}

class OrderJudge {
 public:
  OrderJudge(const Flow& flow, const Geometry& geometry, llvm::ArrayRef<llvm::CallInst*> operations)
      : flow_(flow), geometry_(geometry), operations_(operations) {}

  /// Whether work-items reach the instruction once, and in linear order, on fibers as in vectors. On fibers, a
  /// work-item that has passed more sub-group operations arrives later.
  [[nodiscard]] bool isReachedInOrder(const llvm::Instruction& place, llvm::ArrayRef<Guard> guards) const {
    return !flow_.isInLoop(place) && isReachedInOneRound(place, guards);
  }

  /// Whether all work-items that reach the instruction have passed equally many sub-group operations.
  [[nodiscard]] bool isReachedInOneRound(const llvm::Instruction& place, llvm::ArrayRef<Guard> guards) const {
    if (operations_.empty() || llvm::any_of(guards, [&](const Guard& guard) { return keepsToFirstVector(guard); }))
      return true;
    if (!group_) group_.emplace(flow_, UniformityScope{.loadsAgree = false});
    return llvm::all_of(operations_, [&](const llvm::CallInst* call) {
      return group_->isConverged(call->getParent()) ||
             (!flow_.isInLoop(*call) && flow_.dominators().dominates(call, &place));
    });
  }

  /// Whether one lane of each vector has all of the effects, in one stretch of code.
  [[nodiscard]] bool areLeftToOneLane(llvm::ArrayRef<llvm::Instruction*> effects) const {
    const Uniformity uniformity(flow_, {.lanes = geometry_.width});
    const auto guards = guardsOf(flow_, *effects.front());
    return llvm::any_of(guards, [&](const Guard& guard) {
      const auto isBehind = [&](const llvm::Instruction* one) {
        return flow_.dominators().dominates(guard.edge(), one->getParent());
      };
      return letsOneLanePass(guard, uniformity) && llvm::all_of(effects, isBehind) &&
             llvm::none_of(operations_, isBehind) && isReachedInOrder(*guard.branch, guards);
    });
  }

 private:
  [[nodiscard]] bool keepsToFirstVector(const Guard& guard) const {
    const llvm::Value* x = guard.branch->getFunction()->getArg(ItemX);
    return geometry_.size[1] * geometry_.size[2] == 1 &&
           llvm::isImpliedCondition(guard.branch->getCondition(), llvm::ICmpInst::ICMP_ULT, x,
                                    llvm::ConstantInt::get(x->getType(), geometry_.width),
                                    guard.branch->getDataLayout(), guard.holds) == true;
  }

  const Flow& flow_;
  const Geometry& geometry_;
  llvm::ArrayRef<llvm::CallInst*> operations_;
  mutable std::optional<Uniformity> group_;
};

bool leadsToAnyOf(llvm::ArrayRef<llvm::Instruction*> effects, llvm::ArrayRef<llvm::CallInst*> operations) {
  llvm::df_iterator_default_set<llvm::BasicBlock*> reached;
  for (llvm::Instruction* effect : effects) {
    for (llvm::BasicBlock* next : llvm::successors(effect->getParent()))
      llvm::for_each(llvm::depth_first_ext(next, reached), [](llvm::BasicBlock*) {});
  }
  return llvm::any_of(operations, [&](const llvm::CallInst* call) {
    return reached.contains(call->getParent()) || llvm::any_of(effects, [&](const llvm::Instruction* effect) {
             return effect->getParent() == call->getParent() && effect->comesBefore(call);
           });
  });
}

}  // namespace

void requireOneBarrierAtATime(llvm::Function& item, bool isThorough) {
  if (callsIn(item, Intrinsic::Sync).empty()) return;
  const Flow flow(item);
  const auto syncPoints = callsIn(item, Intrinsic::Sync);
  const Uniformity group(flow, {});
  for (const llvm::CallInst* sync : syncPoints) {
    for (const Guard& guard : guardsOf(flow, *sync)) {
      if (group.of(guard.branch->getCondition()).isUniform()) continue;
      const llvm::BasicBlockEdge otherWay = Guard{guard.branch, !guard.holds}.edge();
      const bool leadsToAnother = llvm::any_of(syncPoints, [&](const llvm::CallInst* other) {
        return isThorough ? llvm::isPotentiallyReachable(otherWay.getEnd(), other->getParent())
                          : flow.dominators().dominates(otherWay, other->getParent());
      });
      if (leadsToAnother) throw NeedsRounds{"barriers that different sub-groups may wait at"};
    }
  }
}

llvm::SmallVector<llvm::Instruction*> effectsOf(llvm::Function& region) {
  llvm::SmallVector<llvm::Instruction*> effects = instructionsOf(region);
  llvm::erase_if(effects, [](const llvm::Instruction* one) {
    return !showsOrder(*one) && !hasRole(*one, Role::Prints) && !hasRole(*one, Role::NeedsOneLane);
  });
  return effects;
}

bool needsTail(llvm::Function& region, const Geometry& geometry) {
  const Flow flow(region);
  // In rounds, a region's operations are at its ends, where they find their own participants.
  auto operations = geometry.runsInRounds ? llvm::SmallVector<llvm::CallInst*>() : callsIn(region, Intrinsic::Lanes);
  operations.append(callsIn(region, Intrinsic::MatrixLanes));
  if (!operations.empty()) requireSameParticipants(flow, operations, geometry.width);

  const auto effects = effectsOf(region);
  if (effects.empty()) return false;
  const OrderJudge judge(flow, geometry, operations);
  // After a fence, a work-item may rely on all that an earlier one did, whatever the addresses.
  const bool hasFences = llvm::any_of(llvm::instructions(region), ordersMemory);
  const auto keepsItsOrder = [&](llvm::ArrayRef<llvm::Instruction*> members) {
    return commute(members) ||
           (!hasFences && ((members.size() == 1 && judge.isReachedInOrder(*members[0], guardsOf(flow, *members[0]))) ||
                           judge.areLeftToOneLane(members)));
  };
  if (llvm::none_of(effects, [](const llvm::Instruction* one) { return hasRole(*one, Role::NeedsOneLane); }) &&
      (llvm::all_of(byAliasClass(effects), keepsItsOrder) || judge.areLeftToOneLane(effects)))
    return false;

  const auto isInOneRound = [&](const llvm::Instruction* one) {
    return judge.isReachedInOneRound(*one, guardsOf(flow, *one));
  };
  if (!operations.empty() && (leadsToAnyOf(effects, operations) || !llvm::all_of(effects, isInOneRound)))
    throw NeedsRounds{"sub-group operations beside atomics or prints whose order can be seen"};
  return true;
}

}  // namespace heddle::compiler
