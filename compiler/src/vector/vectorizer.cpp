// The vector engine's pipeline: SPMD vectorisation, also called whole-function vectorisation, with one work-item in
// each lane. It replaces a fiber switch for each work-item at each barrier by loops over the group. passes.hpp lists
// the steps.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>

#include "common/abi_access.hpp"
#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/matrix_call.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// Shorter rows would leave most of a vector idle.
constexpr std::uint64_t shortestRow = 4;

/// The fast checks' shadows double the private memory, which must not take a kernel past the device's limit.
constexpr std::uint64_t mostFastCheckedPrivateBytes = 64 << 10;

/// Eight rows of floats in 32 lanes, which add about half a second to the compile.
constexpr std::uint64_t mostJoinedBytes = 1024;

/// Code of this `costOf` takes about a second to compile. Widening makes an instruction cost at least 4.
constexpr std::uint64_t mostQuickCost = 14000;
constexpr std::uint64_t leastCostOfWidened = 4;

constexpr llvm::StringLiteral widePipeline =
    "sroa<modify-cfg>,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),"
    "loop-mssa(simple-loop-unswitch<nontrivial>),simplifycfg,loop-mssa(licm),gvn,loop(indvars,loop-deletion),dse,"
    "instcombine<no-verify-fixpoint>,adce,"
    "simplifycfg";

bool usesLocalMemory(const llvm::Function& kernel) {
  const auto isLocal = [](const llvm::Value& value) {
    return value.getType()->isPointerTy() && value.getType()->getPointerAddressSpace() == AddressSpace::Local;
  };
  return llvm::any_of(kernel.args(), isLocal) || llvm::any_of(kernel.getParent()->globals(), isLocal);
}

bool hasSubGroupOperations(llvm::Module& module) {
  return !callsTo(module, Intrinsic::SubGroupCollective).empty() || !callsTo(module, Intrinsic::Matrix).empty();
}

/// Such a loop is bound by the latency of its own results, so twice the lanes cost almost nothing.
bool hasLoopWithinRegion(llvm::Function& item) {
  const llvm::DominatorTree dominators(item);
  const llvm::LoopInfo loops(dominators);
  const auto syncPoints = callsIn(item, Intrinsic::Sync);
  return llvm::any_of(loops.getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    return llvm::none_of(syncPoints, [&](const llvm::CallInst* sync) { return loop->contains(sync); });
  });
}

unsigned preferredWidth(llvm::Function& item, const Geometry& geometry, const llvm::TargetMachine& machine) {
  const llvm::TargetTransformInfo target = machine.getTargetTransformInfo(item);
  const std::uint64_t bits = target.getRegisterBitWidth(llvm::TargetTransformInfo::RGK_FixedWidthVector);
  const std::uint64_t lanes = std::max<std::uint64_t>(bits / 32, 1) * (hasLoopWithinRegion(item) ? 2 : 1);
  return geometry.joinsGroups ? lanes : std::min(lanes, llvm::PowerOf2Ceil(geometry.size[0]));
}

/// Whether a work-item may see what another has written since the last barrier.
bool communicatesBetweenBarriers(llvm::Function& item) {
  return llvm::any_of(llvm::instructions(item), [](const llvm::Instruction& instruction) {
    if (intrinsicOf(instruction) == Intrinsic::Lanes)
      return CollectiveCall(llvm::cast<llvm::CallInst>(instruction)).operationFor(Consumer::Vectorizer).isBarrier();
    return ordersMemory(instruction);
  });
}

/// Whether the results may depend on the order in which the work-items run.
bool mayShowOrder(llvm::Module& module) {
  llvm::SmallVector<llvm::Instruction*> effects;
  for (llvm::Function& function : module) llvm::append_range(effects, effectsOf(function));
  return !llvm::all_of(byAliasClass(effects), commute) ||
         llvm::any_of(std::array{Intrinsic::Yield, Intrinsic::Spin, Intrinsic::Print},
                      [&](Intrinsic step) { return !callsTo(module, step).empty(); });
}

/// Roughly the machine instructions that the code becomes, which is what the rest of its compile depends on.
std::uint64_t costOf(llvm::Module& module) {
  constexpr unsigned registerBits = 512;
  std::uint64_t cost = 0;
  for (const llvm::Instruction* instruction : instructionsOf(module)) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
    const bool scatters = call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::masked_scatter;
    const bool gathers = call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::masked_gather;
    llvm::Type* type = scatters ? call->getArgOperand(0)->getType() : instruction->getType();
    const bool isOneByOne = (scatters || gathers) && !type->isPtrOrPtrVectorTy() && type->getScalarSizeInBits() < 32;
    cost += isOneByOne ? 3 * laneCount(type) : 1 + type->getPrimitiveSizeInBits() / (registerBits + 1);
  }
  return cost;
}

/// The state that the vectoriser's passes share. Each public function is one pass.
class Vectorizer {
 public:
  explicit Vectorizer(KernelBuild& build)
      : build_(build), variant_(build.request.variant), launch_(variant_.vector.value()) {}

  void admit(llvm::Module& module) {
    if (build_.callsThroughPointers ||
        llvm::any_of(module, [](const llvm::Function& one) { return one.hasAddressTaken(); }))
      throw Declined{"a call through a pointer"};
    if (build_.recurses && variant_.hasFullChecks()) throw Declined{"recursion"};
    admitIntrinsics(module, Consumer::Vectorizer);
    if (variant_.hasFullChecks() && hasSubGroupOperations(module))
      throw Declined{"a sub-group operation that must be checked step by step"};
    for (llvm::CallInst* call : callsTo(module, Intrinsic::Matrix)) {
      if (MatrixCall(*call).operation().kind == abi::MatrixKind::WarpGroup) throw Declined{"a warpgroup's product"};
      if (build_.runsInRounds) throw Declined{"a matrix instruction, and lanes that may not run in step"};
    }
    if (!build_.runsInRounds &&
        (!callsTo(module, Intrinsic::Spin).empty() || !callsTo(module, Intrinsic::Yield).empty()))
      throw NeedsRounds{"a loop that may wait"};
    if (build_.recurses) unwindRecursion(*build_.root);
  }

  void markSyncPoints(llvm::Module& module) {
    llvm::Function& kernel = *build_.root;
    const bool hasMeters = variant_.instrumentation == protocol::Instrumentation::Meters;
    hasLaneOperations_ = build_.runsInRounds || hasSubGroupOperations(module) || hasMeters;
    runsGroupByGroup_ = build_.reply.needsToken || variant_.isChecked() || hasMeters ||
                        !callsTo(module, Intrinsic::Stop).empty() || !callsTo(module, Intrinsic::Matrix).empty();
    build_.reply.showsOrder = mayShowOrder(module);
    points_ = lowerSyncPoints(kernel, build_);

    const auto [x, y, z] = launch_.localSize;
    geometry_ = {.size = launch_.localSize,
                 .hasBarriers = points_.size() > 1,
                 .hasLocalMemory = usesLocalMemory(kernel),
                 .runsInRounds = build_.runsInRounds};
    geometry_.joinsGroups = !geometry_.hasBarriers && !geometry_.hasLocalMemory && !hasLaneOperations_ &&
                            !runsGroupByGroup_ && !seesGroupsInX(kernel, variant_.wideIds);
    geometry_.isFlat = !geometry_.joinsGroups && y * z > 1 &&
                       (hasLaneOperations_ ? x % build_.request.target.subGroupSize != 0 : x < shortestRow);
    if (geometry_.isFlat) geometry_.size = {x * y * z, 1, 1};
  }

  void buildItem(llvm::Module& /*module*/) {
    requireEarlier(!points_.empty(), "mark-sync-points");
    item_ = &buildItemFunction(*build_.root, geometry_, build_.request);
    setCodeAttributes(*item_, build_.machine, true);
  }

  void simplifyItem(llvm::Module& /*module*/) {
    simplifyItemFunction(item(), build_.machine);
    requireQuick(item().getInstructionCount() * leastCostOfWidened);
    if (build_.runsInRounds) settleRoundWaits(item(), points_);
    if (build_.request.target.pairsBarriers && !variant_.hasFastChecks() && !build_.runsInRounds)
      requireOneBarrierAtATime(item(), variant_.hasFullChecks());
  }

  void placeVariables(llvm::Module& /*module*/) {
    // The full checker's services take one work-item at a time.
    if (!variant_.hasFullChecks()) {
      geometry_.width =
          hasLaneOperations_ ? build_.request.target.subGroupSize : preferredWidth(item(), geometry_, build_.machine);
    }
    build_.reply.privateBytes = placePrivateMemory(item(), geometry_);
    if (variant_.hasFastChecks() && build_.reply.privateBytes > mostFastCheckedPrivateBytes)
      throw Declined{"too much private memory"};
  }

  void cutRegions(llvm::Module& /*module*/) {
    regions_ =
        cutIntoRegions(item(), geometry_, points_,
                       !variant_.hasFullChecks() && variant_.watched.empty() && !communicatesBetweenBarriers(item()));
    for (auto& [code, region] : regions_.byCode) {
      region.width = points_[code].isRare ? 1 : geometry_.width;
      if (region.width > 1) region.needsTail = needsTail(*region.function, geometry_);
      if (region.needsTail && build_.runsInRounds && !build_.reply.showsOrder)
        throw Declined{"a built-in whose order can be seen, beside sub-group operations"};
    }
  }

  void endRegions(llvm::Module& /*module*/) {
    requireEarlier(!regions_.byCode.empty(), "cut-regions");
    closeRegions(regions_, geometry_, points_, build_.request);
  }

  void splitTails(llvm::Module& /*module*/) {
    for (Region& region : regions()) {
      if (region.needsTail) region.tail = &splitOffTail(*region.function, geometry_);
    }
    meterLoneLanes(regions_);
  }

  void lowerStamps(llvm::Module& /*module*/) {
    for (const Region& region : regions()) {
      lowerStampUpdates(*region.function, region.width);
      if (region.tail != nullptr) lowerStampUpdates(*region.tail, 1);
    }
  }

  void joinRegionsLoads(llvm::Module& /*module*/) {
    std::uint64_t budget = mostJoinedBytes;
    for (const Region& region : regions()) joinLoads(*region.function, region.width, budget);
  }

  void widen(llvm::Module& /*module*/) {
    for (Region& region : regions()) {
      assert(llvm::isPowerOf2_32(region.width) && (region.width == 1 || region.width == geometry_.width));
      if (region.width > 1) region.function = &widenRegion(*region.function, region.width, launch_, build_.machine);
    }
  }

  void buildEntry(llvm::Module& module) {
    protocol::NativeReply& reply = build_.reply;
    reply.takesSeveralGroups = llvm::all_of(regions(), std::mem_fn(&Region::isConvergent)) && !runsGroupByGroup_;
    reply.scratchBytes = geometry_.scratchBytes;
    reply.runsInRounds = build_.runsInRounds;
    llvm::Function& entry = buildGroupLoops(regions_, geometry_, points_, reply.takesSeveralGroups);
    lowerBailOuts(entry);
    entry.setSubprogram(item().getSubprogram());
    for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(entry)) {
      if (!call->getDebugLoc() && entry.getSubprogram() != nullptr)
        call->setDebugLoc(llvm::DILocation::get(module.getContext(), 0, 0, entry.getSubprogram()));
    }
    keepOnly(module, {&entry, &importsOf(module)});
    reply.readsCurrentWorkItem = resolveRemainingWorkItems(module);
    requireQuick(costOf(module));
    regions_ = {};
    item_ = nullptr;
  }

  void optimize(llvm::Module& module) {
    requireValid(module, "before it is optimised");
    for (llvm::Function& function : module) {
      if (function.isDeclaration()) continue;
      setCodeAttributes(function, build_.machine, true);
      runPasses(function, widePipeline, &build_.machine);
    }
  }

 private:
  /// `heddle-compiler opt` may be given the passes in any order.
  static void requireEarlier(bool hasRun, const std::string& pass) {
    if (!hasRun) throw Refusal("the pass '" + pass + "' must run first");
  }

  void requireQuick(std::uint64_t cost) const {
    if (build_.request.onlyIfQuick && cost > mostQuickCost) throw SlowToCompile();
  }

  llvm::Function& item() {
    requireEarlier(item_ != nullptr, "build-item-function");
    return *item_;
  }

  std::vector<std::reference_wrapper<Region>> regions() {
    requireEarlier(!regions_.byCode.empty(), "cut-regions");
    std::vector<std::reference_wrapper<Region>> all;
    all.reserve(regions_.byCode.size());
    for (auto& [code, region] : regions_.byCode) all.emplace_back(region);
    return all;
  }

  KernelBuild& build_;
  const protocol::Variant& variant_;
  const protocol::VectorLaunch& launch_;
  bool hasLaneOperations_ = false;
  bool runsGroupByGroup_ = false;
  std::vector<SyncPoint> points_;
  Geometry geometry_{};
  llvm::Function* item_ = nullptr;
  Regions regions_{};
};

}  // namespace

Passes vectorPasses(KernelBuild& build) {
  using llvm::Module;
  const auto step = [state = std::make_shared<Vectorizer>(build)](void (Vectorizer::*pass)(Module&)) {
    return [=](Module& module) { (*state.*pass)(module); };
  };
  const protocol::Variant& variant = build.request.variant;
  return {
      {"admit-to-vectors", step(&Vectorizer::admit)},
      {"mark-sync-points", step(&Vectorizer::markSyncPoints)},
      {"lower-vector-calls", [](Module& module) { lowerServiceCalls(module, false); }},
      {"lay-out-memory", [&](Module& module) { build.reply.staticLocalBytes = layOutMemory(module, false); }},
      {"link-built-ins", [&](Module& module) { linkBuiltIns(module, build.machine); }},
      {"build-item-function", step(&Vectorizer::buildItem)},
      {"simplify-item-function", step(&Vectorizer::simplifyItem)},
      {"place-private-memory", step(&Vectorizer::placeVariables)},
      {"cut-regions", step(&Vectorizer::cutRegions)},
      {"close-regions", step(&Vectorizer::endRegions)},
      {"split-off-tails", step(&Vectorizer::splitTails)},
      // No pass that forwards a store to a load may come between this one and the widening: see
      // fast_check_lowering.cpp.
      {"lower-stamp-updates", step(&Vectorizer::lowerStamps), variant.hasFastChecks()},
      {"join-loads", step(&Vectorizer::joinRegionsLoads), !variant.vector->wideOffsets},
      {"widen", step(&Vectorizer::widen)},
      {"build-group-loops", step(&Vectorizer::buildEntry)},
      {"make-group-atomics-plain", makeGroupAtomicsPlain},
      {"optimize-vectors", step(&Vectorizer::optimize)},
  };
}

}  // namespace heddle::compiler
