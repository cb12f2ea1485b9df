// Results must be as if groups ran one after another. Race-free groups can tell their order only through atomic and
// volatile accesses to global memory, so a group runs freely up to its first, and there waits for its turn.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <set>

#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "native/passes.hpp"

namespace heddle::compiler {
namespace {

bool staysInGroup(const llvm::Value* pointer) {
  if (pointer->getType()->getPointerAddressSpace() == AddressSpace::Local) return true;
  const auto origins = originsOf(pointer);
  return !origins.empty() && llvm::all_of(origins, [](const llvm::Value* origin) {
    return llvm::isa<llvm::AllocaInst>(origin) || origin->getType()->getPointerAddressSpace() == AddressSpace::Local;
  });
}

bool staysInGroup(const llvm::Instruction& access) {
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&access);
      copy != nullptr && !staysInGroup(copy->getSource()))
    return false;
  return staysInGroup(access.getOperand(llvm::isa<llvm::StoreInst>(access) ? 1 : 0));
}

void awaitTurnBefore(llvm::Instruction& access) {
  llvm::IRBuilder<> builder(&access);
  AbiAccess abi(builder);
  llvm::Value* hasTurn = abi.loadChanging(builder.getInt8Ty(), abi.group(), offsetof(abi::Group, hasTurn));
  emitRarely(builder, builder.CreateIsNull(hasTurn),
             [&] { abi.callService(offsetof(abi::Services, awaitTurn), builder.getVoidTy(), {}); });
}

void keepToGroup(llvm::Instruction* access) {
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access)) update->setSyncScopeID(llvm::SyncScope::SingleThread);
  if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(access))
    exchange->setSyncScopeID(llvm::SyncScope::SingleThread);
}

bool isCounter(const llvm::Instruction& instruction) {
  return llvm::getAtomicSyncScopeID(&instruction) == instruction.getContext().getOrInsertSyncScopeID(counterScope);
}

}  // namespace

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

void makeGroupAtomicsPlain(llvm::Module& module) {
  for (llvm::Instruction* access : instructionsOf(module)) {
    if (llvm::getAtomicSyncScopeID(access) != llvm::SyncScope::SingleThread && !isCounter(*access)) continue;
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access)) {
      llvm::lowerAtomicRMWInst(update);
    } else if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(access)) {
      llvm::lowerAtomicCmpXchgInst(exchange);
    }
  }
}

bool orderAtomics(llvm::Module& module, bool isSerial) {
  llvm::SmallVector<llvm::Instruction*> global;
  llvm::SmallVector<llvm::Instruction*> local;
  bool mayMeetOtherCode = false;
  for (llvm::Instruction* instruction : instructionsOf(module)) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction)) mayMeetOtherCode |= call->isIndirectCall();
    if (showsOrder(*instruction)) (isSerial || staysInGroup(*instruction) ? local : global).push_back(instruction);
  }
  // Code that is called through a pointer may have been compiled apart, so neither side knows all of the atomics.
  mayMeetOtherCode |= llvm::any_of(module, [](const llvm::Function& function) { return function.hasAddressTaken(); });

  const bool mayWait = !callsTo(module, Intrinsic::Lap).empty();
  const bool prints = !callsTo(module, Intrinsic::Print).empty();
  const bool isOrdered = isSerial || mayMeetOtherCode || mayWait || !commute(global);
  if (isOrdered) llvm::for_each(global, [](llvm::Instruction* access) { awaitTurnBefore(*access); });
  llvm::for_each(local, keepToGroup);
  return isOrdered || prints;
}

}  // namespace heddle::compiler
