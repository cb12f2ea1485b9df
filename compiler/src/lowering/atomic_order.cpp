// Makes parallel groups deterministic: results must be as if groups ran one after another. Race-free groups can observe
// their order only through atomic and volatile accesses to global memory, so a group runs freely up to its first such
// access, and there waits for the ordering token. The plain read that seeds a compare-and-swap counts as one of them.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <set>

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/memory_access.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

bool isWithinGroup(const llvm::Instruction& access) {
  return llvm::all_of(std::array{addressReadBy(access), addressWrittenBy(access)},
                      [](const llvm::Value* address) { return address == nullptr || staysInGroup(address); });
}

void awaitTokenBefore(llvm::Instruction& access) {
  llvm::IRBuilder<> builder(&access);
  AbiAccess abi(builder);
  llvm::Value* hasToken = abi.loadChanging(builder.getInt8Ty(), abi.group(), offsetof(abi::Group, hasToken));
  emitRarely(builder, builder.CreateIsNull(hasToken), [&] {
    giveRole(*abi.callService(offsetof(abi::Services, awaitToken), builder.getVoidTy(), {}), Role::ServesAllLanes);
  });
}

/// Adds a volatile read of the runtime's state, so that the vector engine keeps the work-items' order from here on.
void showOrderBefore(llvm::Instruction& seed) {
  llvm::IRBuilder<> builder(&seed);
  AbiAccess abi(builder);
  abi.loadChanging(builder.getInt8Ty(), abi.group(), offsetof(abi::Group, hasToken))->setVolatile(true);
}

void keepToOneThread(llvm::Instruction* access) {
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access)) update->setSyncScopeID(llvm::SyncScope::SingleThread);
  if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(access))
    exchange->setSyncScopeID(llvm::SyncScope::SingleThread);
}

bool mayOverlap(const llvm::Value* first, const llvm::Value* second) {
  const auto firsts = underlyingObjectsOf(first);
  const auto seconds = underlyingObjectsOf(second);
  return firsts.empty() || seconds.empty() ||
         llvm::any_of(firsts, [&](const llvm::Value* base) { return llvm::is_contained(seconds, base); });
}

/// The plain reads of the swapped memory that the expected value comes from, or the calls that hide them.
void findSeeds(llvm::AtomicCmpXchgInst& swap, llvm::SetVector<llvm::Instruction*>& seeds) {
  llvm::SetVector<llvm::Value*> sources;
  sources.insert(swap.getCompareOperand());
  for (std::size_t next = 0; next < sources.size(); ++next) {
    auto* step = llvm::dyn_cast<llvm::Instruction>(sources[next]);
    if (step == nullptr || showsOrder(*step)) continue;
    const bool readsIt =
        step->mayReadFromMemory() && llvm::any_of(step->operand_values(), [&](const llvm::Value* operand) {
          return operand->getType()->isPointerTy() && !llvm::isa<llvm::Function>(operand) &&
                 staysInGroup(operand) == staysInGroup(swap.getPointerOperand()) &&
                 mayOverlap(operand, swap.getPointerOperand());
        });
    if (readsIt) seeds.insert(step);
    if (!llvm::isa<llvm::LoadInst>(step)) sources.insert(step->value_op_begin(), step->value_op_end());
  }
}

llvm::Value* flushed(llvm::IRBuilder<>& builder, llvm::Value* value) {
  llvm::Value* zero = builder.CreateCopySign(llvm::Constant::getNullValue(value->getType()), value);
  return builder.CreateSelect(builder.createIsFPClass(value, llvm::fcSubnormal), zero, value);
}

/// Additions of floats do not commute, so only the holder of the ordering token makes them, and plain accesses will do.
void lowerFlushingAddition(llvm::AtomicRMWInst& update) {
  llvm::IRBuilder<> builder(&update);
  llvm::Value* operand = update.getValOperand();
  llvm::Value* old = builder.CreateAlignedLoad(update.getType(), update.getPointerOperand(), update.getAlign());
  llvm::Value* sum = builder.CreateFAdd(old, operand);
  builder.CreateAlignedStore(sum, update.getPointerOperand(), update.getAlign());
  // A denormal term cannot change a sum this large, so most additions are done, with nothing more to wait for.
  constexpr double unaffected = 0x1p-99;
  llvm::Value* isSmall = builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, sum),
                                               llvm::ConstantFP::get(sum->getType(), unaffected));

  emitRarely(builder, isSmall->getType()->isVectorTy() ? builder.CreateOrReduce(isSmall) : isSmall, [&] {
    builder.CreateAlignedStore(flushed(builder, builder.CreateFAdd(flushed(builder, old), flushed(builder, operand))),
                               update.getPointerOperand(), update.getAlign());
  });
  replaceAndErase(update, old);
}

/// Gives a flushing addition a twin that does not flush, for the case that its pointer leads to local memory.
void splitByAddressSpace(llvm::Instruction& update) {
  llvm::IRBuilder<> builder(&update);
  llvm::Instruction* ifLocal = nullptr;
  llvm::Instruction* ifGlobal = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(emitIsLocal(builder, update.getOperand(0)), &update, &ifLocal, &ifGlobal);
  builder.SetInsertPoint(&update);
  llvm::PHINode* found = builder.CreatePHI(update.getType(), 2);
  const bool isUsed = !update.use_empty();
  update.replaceAllUsesWith(found);
  llvm::Instruction* twin = update.clone();
  twin->setMetadata(flushesMark, nullptr);
  twin->insertBefore(ifLocal);
  update.moveBefore(ifGlobal);
  found->addIncoming(twin, twin->getParent());
  found->addIncoming(&update, update.getParent());
  if (!isUsed) found->eraseFromParent();
}

bool isCounter(const llvm::Instruction& instruction) {
  return llvm::getAtomicSyncScopeID(&instruction) == instruction.getContext().getOrInsertSyncScopeID(counterScope);
}

}  // namespace

bool staysInGroup(const llvm::Value* pointer) {
  if (pointer->getType()->getPointerAddressSpace() == AddressSpace::Local) return true;
  const auto bases = underlyingObjectsOf(pointer);
  return !bases.empty() && llvm::all_of(bases, [](const llvm::Value* base) {
    return llvm::isa<llvm::AllocaInst>(base) || base->getType()->getPointerAddressSpace() == AddressSpace::Local;
  });
}

bool showsOrder(const llvm::Instruction& instruction) {
  return (instruction.isAtomic() || instruction.isVolatile()) && !llvm::isa<llvm::FenceInst>(instruction) &&
         !isCounter(instruction);
}

llvm::AtomicOrdering orderingOf(const llvm::Instruction& instruction) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) return load->getOrdering();
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) return store->getOrdering();
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) return update->getOrdering();
  if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) return fence->getOrdering();
  const auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
  return exchange != nullptr ? exchange->getMergedOrdering() : llvm::AtomicOrdering::NotAtomic;
}

std::optional<llvm::Intrinsic::ID> combinerOf(const llvm::AtomicRMWInst& update) {
  using Op = llvm::AtomicRMWInst;
  switch (update.getOperation()) {
    case Op::Add:
    case Op::Sub: return llvm::Intrinsic::vector_reduce_add;
    case Op::And: return llvm::Intrinsic::vector_reduce_and;
    case Op::Or: return llvm::Intrinsic::vector_reduce_or;
    case Op::Xor: return llvm::Intrinsic::vector_reduce_xor;
    case Op::Min: return llvm::Intrinsic::vector_reduce_smin;
    case Op::Max: return llvm::Intrinsic::vector_reduce_smax;
    case Op::UMin: return llvm::Intrinsic::vector_reduce_umin;
    case Op::UMax: return llvm::Intrinsic::vector_reduce_umax;
    default: return std::nullopt;
  }
}

bool commute(llvm::ArrayRef<llvm::Instruction*> accesses) {
  std::set<std::pair<llvm::Intrinsic::ID, llvm::Type*>> kinds;
  for (llvm::Instruction* access : accesses) {
    const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access);
    if (update == nullptr || !update->use_empty() || !combinerOf(*update)) return false;
    kinds.emplace(*combinerOf(*update), update->getType());
  }
  return kinds.size() <= 1;
}

void keepLocalDenormals(llvm::Instruction& access) {
  if (access.hasMetadata(flushesMark) && isWithinGroup(access)) access.setMetadata(flushesMark, nullptr);
}

void makeGroupAtomicsPlain(llvm::Module& module) {
  for (llvm::Instruction* access : instructionsOf(module)) {
    if (access->hasMetadata(flushesMark)) {
      lowerFlushingAddition(*llvm::cast<llvm::AtomicRMWInst>(access));
      continue;
    }
    if (llvm::getAtomicSyncScopeID(access) != llvm::SyncScope::SingleThread && !isCounter(*access)) continue;
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access)) {
      llvm::lowerAtomicRMWInst(update);
    } else if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(access)) {
      llvm::lowerAtomicCmpXchgInst(exchange);
    }
  }
}

void orderAtomics(llvm::Module& module, KernelBuild& build) {
  const protocol::Variant& variant = build.request.variant;
  for (llvm::AtomicRMWInst* update : instructionsOf<llvm::AtomicRMWInst>(module)) {
    keepLocalDenormals(*update);
    const auto bases = underlyingObjectsOf(update->getPointerOperand());
    const bool mayBeLocal =
        bases.empty() || llvm::any_of(bases, [](const llvm::Value* base) { return staysInGroup(base); });
    if (update->hasMetadata(flushesMark) && mayBeLocal) splitByAddressSpace(*update);
  }
  llvm::SmallVector<llvm::Instruction*> global;
  llvm::SmallVector<llvm::Instruction*> local;
  bool mayCallOtherCode = false;
  for (llvm::Instruction* instruction : instructionsOf(module)) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction)) mayCallOtherCode |= call->isIndirectCall();

    if (showsOrder(*instruction))
      (variant.hasFullChecks() || isWithinGroup(*instruction) ? local : global).push_back(instruction);
  }
  if (!variant.hasFullChecks()) {
    for (const std::uint64_t number :
         markAliasClasses(llvm::to_vector_of<llvm::Instruction*>(llvm::concat<llvm::Instruction*>(global, local)),
                          *build.root, variant.buffersOverlap)) {
      if (!llvm::is_contained(build.reply.separateBuffers, number)) build.reply.separateBuffers.push_back(number);
    }
  }
  // Code that is called through a pointer may have been compiled apart, so neither side knows all of the atomics.
  mayCallOtherCode |= llvm::any_of(module, [](const llvm::Function& function) { return function.hasAddressTaken(); });

  const bool mayWait = !callsTo(module, Intrinsic::Spin).empty() || !callsTo(module, Intrinsic::Yield).empty();
  const bool isOrdered =
      variant.hasFullChecks() || mayCallOtherCode || mayWait || !llvm::all_of(byAliasClass(global), commute);
  build.reply.needsToken = isOrdered || callsOrderedService(module);
  build.reply.hasGlobalAtomics = !global.empty() || mayCallOtherCode || (variant.hasFullChecks() && !local.empty());

  llvm::SetVector<llvm::Instruction*> seeds;
  const auto addSeeds = [&](llvm::Instruction* access) {
    if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(access)) findSeeds(*swap, seeds);
  };
  llvm::for_each(global, addSeeds);
  for (llvm::Instruction* access : llvm::concat<llvm::Instruction* const>(global, seeds)) {
    if (!isOrdered) break;
    awaitTokenBefore(*access);
    // The host, or another device, may be at an atomic of the system's scope at the same time.
    if (llvm::getAtomicSyncScopeID(access) != llvm::SyncScope::System) keepToOneThread(access);
  }
  llvm::for_each(local, keepToOneThread);
  if (!variant.vector || variant.hasFullChecks()) return;
  llvm::for_each(local, addSeeds);
  for (llvm::Instruction* seed : seeds) showOrderBefore(*seed);
}

}  // namespace heddle::compiler
