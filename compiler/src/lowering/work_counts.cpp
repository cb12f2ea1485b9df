// Counts what the source asks for, before the optimiser removes any of it: a benchmark's rates are made from that.

#include <llvm/IR/IntrinsicInst.h>

#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/matrix_call.hpp"
#include "common/memory_access.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

bool isGlobal(const llvm::Value* pointer) {
  const auto bases = underlyingObjectsOf(pointer);
  return pointer->getType()->getPointerAddressSpace() != AddressSpace::Local &&
         (bases.empty() || llvm::any_of(bases, [](const llvm::Value* base) {
            const auto* parameter = llvm::dyn_cast<llvm::Argument>(base);
            const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(base);
            return base->getType()->getPointerAddressSpace() != AddressSpace::Local &&
                   ((parameter != nullptr && !parameter->hasByValAttr()) ||
                    (variable != nullptr && symbolIndexOf(*variable)));
          }));
}

void addTo(llvm::IRBuilder<>& builder, std::size_t counter, llvm::Value* amount) {
  if (amount == builder.getInt64(0)) return;
  llvm::Value* total = builder.CreateConstGEP1_64(builder.getInt8Ty(), AbiAccess(builder).group(), counter);
  builder.CreateAtomicRMW(llvm::AtomicRMWInst::Add, total, amount, {}, llvm::AtomicOrdering::Monotonic,
                          builder.getContext().getOrInsertSyncScopeID(counterScope));
}

}  // namespace

std::uint64_t floatOperationsOf(const llvm::Instruction& instruction) {
  if (intrinsicOf(instruction) == Intrinsic::Matrix) {
    const auto made = abi::MatrixOperation::of(constantArgument(llvm::cast<llvm::CallInst>(instruction), 0));
    return made.multiplies() && !isInteger(made.a) ? 2ULL * made.m * made.n * made.k * made.blocks / made.lanes() : 0;
  }
  if (!instruction.getType()->isFPOrFPVectorTy() ||
      !llvm::isa<llvm::BinaryOperator, llvm::CallInst, llvm::AtomicRMWInst>(instruction))
    return 0;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (call != nullptr && (callee == nullptr || !callee->isDeclaration())) return 0;
  const bool isFused = callee != nullptr &&
                       (callee->getName().starts_with("llvm.fma") || callee->getName().starts_with("__heddle_fma_"));
  return std::uint64_t{laneCount(instruction.getType())} * (isFused ? 2 : 1);
}

void countWork(llvm::Module& module) {
  for (llvm::Instruction* instruction : instructionsOf(module)) {
    if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction)) continue;
    llvm::IRBuilder<> builder(instruction);
    addTo(builder, offsetof(abi::Group, operations), builder.getInt64(floatOperationsOf(*instruction)));
    if (intrinsicOf(*instruction) == Intrinsic::BulkCopy) {
      const auto copy =
          std::bit_cast<abi::BulkOperation>(constantArgument(*llvm::cast<llvm::CallInst>(instruction), 0));
      builder.SetInsertPoint(instruction->getNextNode());
      if (copy.way != abi::BulkOperation::Way::BetweenBlocks)
        addTo(builder, offsetof(abi::Group, bytes), builder.CreateZExt(instruction, builder.getInt64Ty()));
    } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(instruction)) {
      for (const llvm::Value* pointer : block->args()) {
        if (pointer->getType()->isPointerTy() && isGlobal(pointer))
          addTo(builder, offsetof(abi::Group, bytes), builder.CreateZExt(block->getLength(), builder.getInt64Ty()));
      }
    } else if (const auto access = MemoryAccess::of(*instruction); access && isGlobal(access->address())) {
      addTo(builder, offsetof(abi::Group, bytes),
            builder.getInt64((access->reads() && access->writes() ? 2 : 1) * access->bytes()));
    }
  }
}

}  // namespace heddle::compiler
