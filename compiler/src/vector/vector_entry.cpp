#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>

#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// Shorter rows would leave most of a vector idle.
constexpr std::uint64_t shortestRow = 4;

/// A screen doubles it, which must not take a kernel past the device's limit.
constexpr std::uint64_t mostScreenedPrivateBytes = 64 << 10;

/// Eight rows of floats in 32 lanes, which add about half a second to the compile.
constexpr std::uint64_t mostJoinedRowBytes = 1024;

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

/// A loop waits for its own results, so a second vector beside the first comes almost free.
bool hasLoopWithinRegion(llvm::Function& item) {
  const llvm::DominatorTree dominators(item);
  const llvm::LoopInfo loops(dominators);
  const auto meetings = callsIn(item, Intrinsic::Meet);
  return llvm::any_of(loops.getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    return llvm::none_of(meetings, [&](const llvm::CallInst* meeting) { return loop->contains(meeting); });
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
      return (constantArgument(llvm::cast<llvm::CallInst>(instruction), LaneOperation) & 0xFF) == __HEDDLE_SYNC;
    return ordersMemory(instruction);
  });
}

}  // namespace

void buildVectorEntry(llvm::Function& kernel, const protocol::NativeRequest& request, llvm::TargetMachine& machine,
                      protocol::NativeReply& reply) {
  llvm::Module& module = *kernel.getParent();
  if (!callsTo(module, Intrinsic::Lap).empty()) throw NeedsFibers{"a loop that may wait"};
  const bool hasLaneOperations = !callsTo(module, Intrinsic::SubGroupCollective).empty();
  if (hasLaneOperations && request.checked)
    throw NeedsFibers{"a sub-group operation that must be checked step by step"};
  const bool runsGroupByGroup = reply.takesTurns || !callsTo(module, Intrinsic::Stop).empty();
  const std::vector<MeetingPlace> places = lowerMeetings(kernel);

  const auto [x, y, z] = request.localSize;
  Geometry geometry{
      .size = request.localSize, .hasBarriers = places.size() > 1, .hasLocalMemory = usesLocalMemory(kernel)};
  geometry.joinsGroups = !geometry.hasBarriers && !geometry.hasLocalMemory && !hasLaneOperations && !runsGroupByGroup &&
                         !seesGroupsInX(kernel, request.wideIds);
  geometry.isFlat =
      !geometry.joinsGroups && y * z > 1 && (hasLaneOperations ? x % request.subGroupSize != 0 : x < shortestRow);
  if (geometry.isFlat) geometry.size = {x * y * z, 1, 1};

  lowerServiceCalls(module, nullptr, false);
  reply.staticLocalBytes = layOutMemory(module, false);
  linkBuiltIns(module, machine);
  llvm::Function& item = buildItemFunction(kernel, geometry, request);
  setCodeAttributes(item, machine, true);
  simplifyItemFunction(item, machine);
  if (!request.checked)
    geometry.width = hasLaneOperations ? request.subGroupSize : preferredWidth(item, geometry, machine);
  reply.privateBytes = placePrivateMemory(item, geometry);
  if (request.screens && reply.privateBytes > mostScreenedPrivateBytes)
    throw NeedsFibers{"too much private memory to screen"};

  Regions regions = cutIntoRegions(item, geometry, !request.checked && !communicatesBetweenBarriers(item));
  for (auto& [code, region] : regions.byCode) region.width = admissibleWidth(*region.function, geometry);
  closeRegions(regions, geometry, places, request);
  reply.takesRowsOfGroups = !runsGroupByGroup;
  std::uint64_t rowBudget = mostJoinedRowBytes;
  for (auto& [code, region] : regions.byCode) {
    reply.takesRowsOfGroups = reply.takesRowsOfGroups && region.isTrusted;
    lowerTouches(*region.function);
    if (region.width == 1) continue;
    if (!request.wideOffsets) joinRowLoads(*region.function, region.width, rowBudget);
    region.function = &widenRegion(*region.function, region.width, request.wideOffsets, machine);
  }
  reply.scratchBytes = geometry.scratchBytes;

  llvm::Function& entry = buildGroupLoops(regions, geometry, places, reply.takesRowsOfGroups);
  lowerDoubts(entry);
  entry.setSubprogram(item.getSubprogram());
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(entry)) {
    if (!call->getDebugLoc())
      call->setDebugLoc(llvm::DILocation::get(module.getContext(), 0, 0, entry.getSubprogram()));
  }
  keepOnly(module, {&entry, &importsOf(module)});
  makeGroupAtomicsPlain(module);
  requireValid(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    setCodeAttributes(function, machine, true);
    runPasses(function, widePipeline, &machine);
  }
}

}  // namespace heddle::compiler
