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

/// Whether any order of them leaves the same memory: they are one integer operation, and nobody looks at the results.
bool commute(llvm::ArrayRef<llvm::Instruction*> accesses) {
  using Op = llvm::AtomicRMWInst;
  std::set<std::pair<Op::BinOp, llvm::Type*>> kinds;
  for (llvm::Instruction* access : accesses) {
    const auto* update = llvm::dyn_cast<Op>(access);
    if (update == nullptr || !update->use_empty()) return false;
    const Op::BinOp op = update->getOperation() == Op::Sub ? Op::Add : update->getOperation();
    if (!llvm::is_contained({Op::Add, Op::And, Op::Or, Op::Xor, Op::Min, Op::Max, Op::UMin, Op::UMax}, op))
      return false;
    kinds.emplace(op, update->getType());
  }
  return kinds.size() <= 1;
}

void awaitTurnBefore(llvm::Instruction& access) {
  llvm::IRBuilder<> builder(&access);
  AbiAccess abi(builder);
  llvm::Value* hasTurn = abi.load(builder.getInt8Ty(), abi.group(), offsetof(abi::Group, hasTurn));
  emitRarely(builder, builder.CreateIsNull(hasTurn),
             [&] { abi.callService(offsetof(abi::Services, awaitTurn), builder.getVoidTy(), {}); });
}

/// A group runs on one thread, and switches only where it waits.
void makePlain(llvm::Instruction& access) {
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access)) {
    llvm::lowerAtomicRMWInst(update);
  } else if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&access)) {
    llvm::lowerAtomicCmpXchgInst(exchange);
  }
}

}  // namespace

AtomicOrder orderAtomics(llvm::Module& module, bool checked) {
  llvm::SmallVector<llvm::Instruction*> global;
  llvm::SmallVector<llvm::Instruction*> local;
  bool mayMeetOtherCode = false;
  for (llvm::Instruction* instruction : instructionsOf(module)) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction)) mayMeetOtherCode |= call->isIndirectCall();
    if (llvm::isa<llvm::FenceInst>(instruction) || (!instruction->isAtomic() && !instruction->isVolatile())) continue;
    (checked || staysInGroup(*instruction) ? local : global).push_back(instruction);
  }
  // Code that is called through a pointer may have been compiled apart, so neither side knows all of the atomics.
  mayMeetOtherCode |= llvm::any_of(module, [](const llvm::Function& function) { return function.hasAddressTaken(); });

  const bool mayWait = !callsTo(module, Intrinsic::Lap).empty();
  const bool prints = !callsTo(module, Intrinsic::Print).empty();
  const bool isOrdered = checked || mayMeetOtherCode || mayWait || !commute(global);
  if (isOrdered) llvm::for_each(global, [](llvm::Instruction* access) { awaitTurnBefore(*access); });
  llvm::for_each(local, [](llvm::Instruction* access) { makePlain(*access); });
  return {.takesTurns = isOrdered || prints,
          .ordersWorkItems = isOrdered || prints || !local.empty() || !global.empty()};
}

}  // namespace heddle::compiler
