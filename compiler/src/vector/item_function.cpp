// Builds the item function: the kernel with its helpers inlined, as a function of one work-item's ids, specialised for
// one size of group.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "lowering/ids.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// Past this many inlined instructions a helper stays a call, which the lanes make one by one.
constexpr std::size_t inliningBudget = 20000;

llvm::Function& declareItemFunction(llvm::Module& module, const Geometry& geometry, std::uint64_t argumentBytes,
                                    bool wideIds) {
  llvm::LLVMContext& context = module.getContext();
  const unsigned bits = wideIds ? 64 : 32;
  llvm::SmallVector<llvm::Type*> types(ItemGroupX, llvm::PointerType::get(context, 0));
  types.resize(ItemX + 1, llvm::IntegerType::get(context, bits));
  auto* item = llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), types, false),
                                      llvm::GlobalValue::InternalLinkage, "heddle.item", module);
  item->addFnAttr(llvm::Attribute::NullPointerIsValid);
  for (const unsigned unchanging : {ItemArguments, ItemUniformsIn}) {
    item->addParamAttr(unchanging, llvm::Attribute::NoAlias);
    item->addParamAttr(unchanging, llvm::Attribute::ReadOnly);
  }
  item->addDereferenceableParamAttr(ItemArguments, argumentBytes);
  const auto bound = [&](unsigned parameter, std::uint64_t end) {
    item->addParamAttr(parameter, llvm::Attribute::NoUndef);
    item->addParamAttr(
        parameter, llvm::Attribute::get(context, llvm::Attribute::Range, llvm::ConstantRange({bits, 0}, {bits, end})));
  };
  bound(ItemGroupX, llvm::maxIntN(bits));
  bound(ItemX, geometry.joinsGroups ? llvm::maxIntN(bits) : geometry.size[0]);
  bound(ItemY, geometry.size[1]);
  bound(ItemZ, geometry.size[2]);
  return *item;
}

void specialize(Ids& ids, llvm::IRBuilder<>& builder, const Geometry& geometry,
                const protocol::NativeRequest& request) {
  llvm::Function& item = *builder.GetInsertBlock()->getParent();
  const auto number = [&](std::uint64_t value) { return llvm::ConstantInt::get(ids.type(), value); };
  ids.of(__HEDDLE_GROUP_ID)[0] = item.getArg(ItemGroupX);
  llvm::Value* rest = item.getArg(ItemX);
  for (unsigned axis = 0; axis < 3; ++axis) {
    llvm::Value* size = ids.of(__HEDDLE_LOCAL_SIZE)[axis] = number(request.variant.vector->localSize[axis]);
    ids.of(__HEDDLE_FULL_LOCAL_SIZE)[axis] = size;
    llvm::Value*& id = ids.of(__HEDDLE_LOCAL_ID)[axis] = item.getArg(ItemX - axis);
    if (!request.variant.vector->hasOffset) ids.of(__HEDDLE_GLOBAL_OFFSET)[axis] = number(0);
    if (axis > 0 && request.variant.vector->localSize[axis] == 1) id = number(0);
    if (!geometry.isFlat) continue;
    id = builder.CreateURem(rest, size);
    rest = builder.CreateUDiv(rest, size);
  }
  ids.derive();
  if (geometry.isFlat) ids.of(__HEDDLE_LOCAL_LINEAR_ID).fill(item.getArg(ItemX));
}

/// A short loop of shuffles has constant sources once it is unrolled, which the unroller's costs do not show.
void askToUnrollShuffles(llvm::Function& item) {
  constexpr unsigned mostTrips = 8;
  constexpr std::size_t mostInstructions = 200;
  if (callsIn(item, Intrinsic::Lanes).empty()) return;
  llvm::DominatorTree dominators(item);
  llvm::LoopInfo loops(dominators);
  const llvm::TargetLibraryInfoImpl none(llvm::Triple(item.getParent()->getTargetTriple()));
  llvm::TargetLibraryInfo library(none);
  llvm::AssumptionCache assumptions(item);
  llvm::ScalarEvolution evolution(item, library, assumptions, dominators, loops);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    std::size_t size = 0;
    bool shuffles = false;
    for (const llvm::BasicBlock* block : loop->blocks()) {
      size += block->size();
      shuffles |=
          llvm::any_of(*block, [](const llvm::Instruction& step) { return intrinsicOf(step) == Intrinsic::Lanes; });
    }
    if (!shuffles || !loop->isInnermost() || size > mostInstructions) continue;
    if (const unsigned trips = evolution.getSmallConstantTripCount(loop); trips > 0 && trips <= mostTrips)
      llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", trips);
  }
}

void deleteProvenChecks(llvm::Function& item) {
  for (llvm::CallInst* check : callsIn(item, Intrinsic::BailOutIf)) {
    if (check->getArgOperand(0) == llvm::ConstantInt::getFalse(item.getContext())) check->eraseFromParent();
  }
}

}  // namespace

llvm::Function& declareLike(llvm::Function& function) {
  auto* twin = llvm::Function::Create(function.getFunctionType(), function.getLinkage(), "", function.getParent());
  twin->setAttributes(function.getAttributes());
  return *twin;
}

bool isFixedLoad(const llvm::Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (load == nullptr) return false;
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(llvm::getUnderlyingObject(load->getPointerOperand(), 0));
  return load->hasMetadata(llvm::LLVMContext::MD_invariant_load) ||
         (parameter != nullptr && parameter->onlyReadsMemory());
}

llvm::Function& buildItemFunction(llvm::Function& kernel, const Geometry& geometry,
                                  const protocol::NativeRequest& request) {
  std::uint64_t argumentBytes = 0;
  for (const llvm::Argument& parameter : kernel.args()) argumentBytes += packedBytesOf(parameter);
  llvm::Function& item = declareItemFunction(*kernel.getParent(), geometry, argumentBytes, request.variant.wideIds);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(kernel.getContext(), "", &item));
  builder.SetCurrentDebugLocation(describeEntry(item, kernel));
  AbiAccess abi(builder, item.getArg(ItemHost));
  Ids ids(builder, abi, request.variant.wideIds);
  specialize(ids, builder, geometry, request);
  callKernel(builder, abi, kernel, item.getArg(ItemArguments));
  builder.CreateRetVoid();

  markSharedHelpers(*kernel.getParent());
  const auto recursive = recursiveFunctions(*kernel.getParent());
  std::size_t inlined = 0;
  inlineCalls(item, [&](llvm::Function& callee) {
    const std::size_t size = callee.getInstructionCount();
    if (recursive.contains(&callee) || isSharedHelper(&callee) ||
        (&callee != &kernel && inlined + size > inliningBudget))
      return false;
    inlined += size;
    return true;
  });
  ids.resolve(item);
  return item;
}

void simplifyItemFunction(llvm::Function& item, llvm::TargetMachine& machine) {
  const std::string tidy = "sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";
  runPasses(item, "sroa<modify-cfg>");
  shareConstantTables(item);
  runPasses(item, tidy + ",loop(loop-rotate)", &machine);
  const std::string unroll = "loop-unroll<O3;no-partial;no-runtime;no-peeling>,simplifycfg," + tidy;
  // The ranges of counters prove many checks, which would otherwise keep their loops from being unrolled. An outer
  // loop's are proved only once its inner loops are gone, hence the two turns.
  const bool hasChecks = !callsIn(item, Intrinsic::BailOutIf).empty();
  for (int turn = 0; turn < (hasChecks ? 2 : 1); ++turn) {
    if (hasChecks) runPasses(item, "loop(indvars-no-widen),instsimplify", &machine);
    deleteProvenChecks(item);
    askToUnrollShuffles(item);
    runPasses(item, unroll, &machine);
  }
  if (inlineRareHelpers(item)) runPasses(item, tidy, &machine);
  deleteProvenChecks(item);
  for (llvm::MemIntrinsic* block : instructionsOf<llvm::MemIntrinsic>(item)) lowerSmallBlock(*block);
  runPasses(item, "scalarizer,instsimplify,adce", &machine);
}

}  // namespace heddle::compiler
