// Widens a region's control flow by if-conversion. A uniform branch stays a branch. After a divergent branch both paths
// run, one after the other, each under its mask and skipped if that is empty. This is Moll and Hack's partial
// linearisation (PLDI 2018).

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <set>

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ProfDataUtils.h>
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "vector/passes.hpp"
#include "vector/widening.hpp"

namespace heddle::compiler {
namespace {

/// For shorter rows, a gather is as fast as a load for each.
constexpr unsigned shortestLoadedRow = 8;

/// For each phi, the variables in which its incoming edges store their values.
using Arrivals = llvm::DenseMap<const llvm::PHINode*, Widening::Forms>;

/// Whether the block is harmless under an empty mask, and cheaper to run than to test the mask.
bool needsNoGuard(const llvm::BasicBlock& block, const Uniformity& uniformity) {
  constexpr std::size_t mostInstructions = 10;
  const auto isHarmless = [&](const llvm::Instruction& instruction) {
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction))
      return branch->isUnconditional() || !uniformity.of(branch->getCondition()).isUniform();
    if (llvm::isa<llvm::PHINode>(instruction)) return true;
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const auto isNumber = [](const llvm::Value* value) { return !value->getType()->isVectorTy(); };
    return (call == nullptr || llvm::isTriviallyVectorizable(call->getIntrinsicID())) && isNumber(&instruction) &&
           llvm::all_of(instruction.operand_values(), isNumber) && !instruction.mayReadFromMemory() &&
           llvm::isSafeToSpeculativelyExecute(&instruction);
  };
  // Except at a join, an edge taken with no lanes could overwrite the value that another edge stored for a phi.
  const auto takesEmptyEdge = [&](const llvm::BasicBlock* next) {
    return next->phis().empty() || uniformity.isJoin(next) || next->hasNPredecessors(1) ||
           uniformity.flow().isLoopHeader(next);
  };
  return block.size() <= mostInstructions && llvm::all_of(block, isHarmless) &&
         llvm::all_of(llvm::successors(&block), takesEmptyEdge);
}

/// A block that is known to be rare stays so, which keeps its calls from costing the usual path its registers.
llvm::MDNode* weightsOfGuard(const llvm::BasicBlock& block) {
  constexpr std::uint64_t rareShare = 1000;
  const llvm::BasicBlock* before = block.getSinglePredecessor();
  std::array<std::uint64_t, 2> weights{};
  if (before == nullptr || !llvm::extractBranchWeights(*before->getTerminator(), weights[0], weights[1]))
    return nullptr;
  const unsigned way = before->getTerminator()->getSuccessor(0) == &block ? 0 : 1;
  return weights[way] * rareShare < weights[1 - way] ? llvm::MDBuilder(block.getContext()).createUnlikelyBranchWeights()
                                                     : nullptr;
}

/// Emits the scalar operation for the first lane. That lane may be inactive, so flags that could make poison are
/// dropped.
llvm::Value* emitForFirstLane(Widening& to, llvm::Instruction& instruction) {
  llvm::Instruction* copy = instruction.clone();
  for (llvm::Use& operand : copy->operands()) operand.set(to.first(operand));
  const auto isUniform = [&](const llvm::Value* operand) { return to.uniformity.of(operand).isUniform(); };
  if (llvm::all_of(instruction.operand_values(), isUniform)) return to.builder.Insert(copy);
  if (const auto* sum = llvm::dyn_cast<llvm::PossiblyDisjointInst>(copy); sum != nullptr && sum->isDisjoint()) {
    llvm::Value* added = to.builder.CreateAdd(copy->getOperand(0), copy->getOperand(1));
    copy->deleteValue();
    return added;
  }
  copy->dropPoisonGeneratingFlags();
  return to.builder.Insert(copy);
}

void emitInstruction(Widening& to, llvm::Instruction& instruction) {
  to.builder.SetCurrentDebugLocation(instruction.getDebugLoc());
  const VectorShape shape = to.uniformity.of(&instruction);
  Widening::Forms forms;
  if (intrinsicOf(instruction) == Intrinsic::Lanes) {
    (shape.isUniform() ? forms.first : forms.wide) = widenLaneOperation(to, llvm::cast<llvm::CallInst>(instruction));
  } else {
    const bool isVoid = instruction.getType()->isVoidTy();
    if (!isVoid && !shape.isVarying) forms.first = emitForFirstLane(to, instruction);
    if (isVoid || !shape.isKnown()) forms.wide = widenOperation(to, instruction);
  }
  to.define(instruction, forms);
}

class LevelEmitter {
 public:
  LevelEmitter(Widening& to, const Level& level, Arrivals& arrivals)
      : to_(to), builder_(to.builder), level_(level), arrivals_(arrivals), nodes_(level.nodes.size()) {}

  /// Emits the level for the lanes of `entering`, and leaves the builder at the point where all of them have left it.
  void emit(llvm::Value* entering) {
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    llvm::BasicBlock* top = builder_.CreateBr(to_.newBlock())->getSuccessor(0);
    builder_.SetInsertPoint(top);
    llvm::PHINode* live =
        to_.uniformity.isDivergent(level_) ? builder_.CreatePHI(to_.widen(builder_.getInt1Ty()), 2) : nullptr;
    for (Emitted& node : nodes_) node.entry = to_.newBlock();
    start_ = builder_.CreateBr(nodes_.front().entry);
    addVariables();
    for (unsigned number = 0; number < level_.again(); ++number) emitNode(number, live != nullptr ? live : entering);

    if (level_.loop != nullptr) builder_.SetCurrentDebugLocation(level_.loop->getStartLoc());
    llvm::BasicBlock* after = to_.newBlock();
    for (const unsigned number : {level_.again(), level_.out()}) {
      builder_.SetInsertPoint(nodes_[number].entry);
      const bool goesRound = number == level_.again();
      builder_.CreateBr(live != nullptr ? route(number, level_.end()) : (goesRound ? top : after));
    }
    builder_.SetInsertPoint(nodes_.back().entry);
    if (live != nullptr) {
      llvm::Value* staying = maskOf(level_.again());
      live->addIncoming(to_.orAll(entering), before);
      live->addIncoming(staying, builder_.GetInsertBlock());
      builder_.CreateCondBr(to_.any(staying), top, after);
    } else {
      builder_.CreateBr(after);
    }
    builder_.SetInsertPoint(after);
  }

 private:
  struct Emitted {
    llvm::BasicBlock* entry = nullptr;
    llvm::AllocaInst* mask = nullptr;  ///< The lanes that have reached the node. Only a masked node has it.
    std::set<unsigned> deferred;       ///< Later nodes at which lanes may be waiting.
  };

  void addVariables() {
    for (const auto& [node, emitted] : llvm::zip(level_.nodes, nodes_)) {
      if (to_.uniformity.isMasked(node))
        emitted.mask = to_.addVariableAt(start_, llvm::Constant::getNullValue(to_.widen(builder_.getInt1Ty())));
      if (node.block == nullptr) continue;
      for (const llvm::PHINode& phi : node.block->phis()) {
        if (arrivals_.contains(&phi)) continue;
        const VectorShape shape = to_.uniformity.of(&phi);
        const auto variable = [&](llvm::Type* type) { return to_.addVariableAt(start_, llvm::PoisonValue::get(type)); };
        arrivals_[&phi] = {shape.isVarying ? nullptr : variable(phi.getType()),
                           shape.isKnown() ? nullptr : variable(to_.widen(phi.getType()))};
      }
    }
  }

  llvm::Value* load(llvm::Value* variable) {
    if (variable == nullptr) return nullptr;
    return builder_.CreateLoad(llvm::cast<llvm::AllocaInst>(variable)->getAllocatedType(), variable);
  }

  llvm::Value* maskOf(unsigned number) { return load(nodes_[number].mask); }

  /// The block to branch to from a node: the earliest of `targets` and the deferred nodes. The rest are deferred to it.
  llvm::BasicBlock* route(unsigned from, llvm::ArrayRef<unsigned> targets) {
    std::set<unsigned> due = nodes_[from].deferred;
    due.insert(targets.begin(), targets.end());
    Emitted& next = nodes_[*due.begin()];
    next.deferred.insert(std::next(due.begin()), due.end());
    return next.entry;
  }

  void emitNode(unsigned number, llvm::Value* levelMask) {
    const Level::Node& node = level_.nodes[number];
    builder_.SetInsertPoint(nodes_[number].entry);
    const bool isMasked = nodes_[number].mask != nullptr;
    llvm::Value* mask = isMasked ? maskOf(number) : levelMask;
    if (isMasked && (node.inner != nullptr || !needsNoGuard(*node.block, to_.uniformity))) {
      builder_.SetInsertPoint(builder_
                                  .CreateCondBr(to_.any(mask), to_.newBlock(), route(number, node.reconvergesAt),
                                                weightsOfGuard(*node.block))
                                  ->getSuccessor(0));
    }
    if (node.inner != nullptr) {
      LevelEmitter(to_, *node.inner, arrivals_).emit(mask);
      addLanes(node.successors[0], mask);
      builder_.CreateBr(route(number, node.successors));
      return;
    }
    to_.mask = mask;
    to_.source = node.block;
    to_.levelStart = start_;
    for (llvm::Instruction& instruction : *node.block) {
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
        to_.define(*phi, {load(arrivals_[phi].first), load(arrivals_[phi].wide)});
      } else if (!instruction.isTerminator()) {
        emitInstruction(to_, instruction);
      }
    }
    emitBranch(number);
  }

  void emitBranch(unsigned number) {
    const Level::Node& node = level_.nodes[number];
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(node.block->getTerminator());
    builder_.SetCurrentDebugLocation(node.block->getTerminator()->getDebugLoc());
    if (branch != nullptr && branch->isUnconditional()) takeEdge(node, 0, to_.mask);
    if (branch == nullptr || branch->isUnconditional()) {
      builder_.CreateBr(route(number, node.successors));
    } else if (to_.uniformity.of(branch->getCondition()).isUniform()) {
      const llvm::BranchInst* kept = builder_.CreateCondBr(to_.first(branch->getCondition()), to_.newBlock(),
                                                           to_.newBlock(), branch->getMetadata("prof"));
      for (const unsigned way : {0, 1}) {
        builder_.SetInsertPoint(kept->getSuccessor(way));
        takeEdge(node, way, to_.mask);
        builder_.CreateBr(route(number, node.successors[way]));
      }
    } else {
      llvm::Value* condition = to_.wide(branch->getCondition());
      takeEdge(node, 0, to_.within(to_.mask, condition));
      takeEdge(node, 1, to_.within(to_.mask, builder_.CreateNot(condition)));
      builder_.CreateBr(route(number, node.successors));
    }
  }

  void addLanes(unsigned number, llvm::Value* lanes) {
    if (nodes_[number].mask != nullptr)
      builder_.CreateStore(builder_.CreateOr(maskOf(number), to_.orAll(lanes)), nodes_[number].mask);
  }

  void takeEdge(const Level::Node& from, unsigned way, llvm::Value* lanes) {
    const llvm::BasicBlock* target = from.block->getTerminator()->getSuccessor(way);
    for (const llvm::PHINode& phi : target->phis()) {
      llvm::Value* value = phi.getIncomingValueForBlock(from.block);
      if (llvm::isa<llvm::UndefValue>(value)) continue;
      const auto [first, wide] = arrivals_[&phi];
      if (first != nullptr) builder_.CreateStore(to_.first(value), first);
      if (wide != nullptr)
        builder_.CreateStore(to_.blend(to_.uniformity.isJoin(target) ? lanes : nullptr, to_.wide(value), load(wide)),
                             wide);
    }
    addLanes(from.successors[way], lanes);
  }

  Widening& to_;
  llvm::IRBuilder<>& builder_;
  const Level& level_;
  Arrivals& arrivals_;
  std::vector<Emitted> nodes_;
  llvm::Instruction* start_ = nullptr;
};

}  // namespace

llvm::Function& widenRegion(llvm::Function& region, unsigned lanes, const protocol::VectorLaunch& launch,
                            const llvm::TargetMachine& machine) {
  const Flow flow(region);
  const Uniformity uniformity(flow, {.lanes = lanes});
  Widening to(declareLike(region), uniformity, lanes, launch.wideOffsets, machine);
  std::optional<Uniformity> withinRow;
  if (const std::uint64_t row = launch.localSize[0]; row >= shortestLoadedRow && row < lanes && lanes % row == 0) {
    to.rowLength = row;
    to.withinRow = &withinRow.emplace(flow, UniformityScope{.lanes = to.rowLength});
  }
  for (const llvm::Argument& parameter : region.args())
    to.define(parameter, {to.function.getArg(parameter.getArgNo())});
  Arrivals arrivals;
  LevelEmitter(to, flow.top(), arrivals).emit(nullptr);
  to.builder.CreateRetVoid();
  llvm::EliminateUnreachableBlocks(to.function);
  runPasses(to.function, "mem2reg,adce");
  return to.function;
}

llvm::Function& widenHelper(llvm::Function& helper, const Widening& caller) {
  const std::string name = (helper.getName() + ".wide").str();
  if (llvm::Function* known = helper.getParent()->getFunction(name)) return *known;
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Type* type : helper.getFunctionType()->params()) types.push_back(caller.widen(type));
  types.push_back(llvm::Type::getIntNTy(helper.getContext(), caller.width));
  auto* wide = llvm::Function::Create(llvm::FunctionType::get(caller.widen(helper.getReturnType()), types, false),
                                      llvm::GlobalValue::InternalLinkage, name, helper.getParent());
  wide->setCallingConv(llvm::CallingConv::Fast);
  wide->setDoesNotAccessMemory();
  wide->setDoesNotThrow();
  wide->setWillReturn();

  llvm::stripDebugInfo(helper);
  setCodeAttributes(helper, caller.machine, true);
  const Flow flow(helper);
  const Uniformity uniformity(flow, {.lanes = caller.width, .isHelper = true});
  Widening to(*wide, uniformity, caller.width, false, caller.machine);
  for (const llvm::Argument& parameter : helper.args())
    to.define(parameter, {nullptr, wide->getArg(parameter.getArgNo())});
  Arrivals arrivals;
  LevelEmitter(to, flow.top(), arrivals)
      .emit(to.builder.CreateBitCast(wide->getArg(helper.arg_size()), to.widen(to.builder.getInt1Ty())));
  to.source = nullptr;
  to.builder.CreateRet(to.wide(instructionsOf<llvm::ReturnInst>(helper).front()->getReturnValue()));
  llvm::EliminateUnreachableBlocks(*wide);
  runPasses(*wide, "mem2reg,adce");
  return *wide;
}

}  // namespace heddle::compiler
