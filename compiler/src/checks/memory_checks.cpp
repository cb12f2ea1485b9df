// The full checks of memory accesses. Each access first calls the checker, and then uses the address that the checker
// returns, which is a harmless one if the access is invalid.

#include <bit>

#include "checks/function_checks.hpp"
#include "common/abi_access.hpp"
#include "common/ir_tools.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

using abi::CheckedGroup;
using abi::CheckServices;

llvm::Value* wordOf(llvm::IRBuilder<>& builder, const abi::Access& access) {
  return builder.getInt64(std::bit_cast<std::uint64_t>(access));
}

/// Calls a service that returns an `abi::Reading`, redirects the access, and returns the taint of what it will find.
Taint redirectReading(FunctionChecks& checks, llvm::IRBuilder<>& builder, std::size_t service, llvm::Use& pointer,
                      llvm::Type* type, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Value* reading =
      checks.calls.call(builder, service, llvm::StructType::get(builder.getPtrTy(), builder.getInt64Ty()), arguments);
  pointer.set(builder.CreateExtractValue(reading, 0));
  llvm::Value* origin = builder.CreateExtractValue(reading, 1);
  llvm::Value* mask = builder.CreateLoad(maskTypeOf(type), checks.calls.member(offsetof(CheckedGroup, mask)));
  return {builder.CreateSelect(builder.CreateIsNull(origin), llvm::Constant::getNullValue(mask->getType()), mask),
          origin};
}

void checkAtomic(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Instruction& atomic, llvm::Use& pointer,
                 std::size_t variant, llvm::SmallVector<llvm::Value*> arguments) {
  const llvm::AtomicOrdering ordering = orderingOf(atomic);
  const auto fence = [&](unsigned side) {
    noteFence(checks, builder, builder.getInt32(__HEDDLE_FENCE_ALL | side),
              builder.getInt32(hasGroupScope(atomic) ? __HEDDLE_SCOPE_GROUP : __HEDDLE_SCOPE_DEVICE));
  };
  if (llvm::isReleaseOrStronger(ordering)) fence(__HEDDLE_ONLY_RELEASES);

  llvm::Value* origin = builder.getInt64(0);
  for (llvm::Use& operand : atomic.operands()) {
    if (&operand == &pointer) continue;
    llvm::Value* own = checks.taints.originIfAny(builder, operand);
    origin = builder.CreateSelect(builder.CreateIsNull(own), origin, own);
  }
  arguments.push_back(origin);
  Taint found = redirectReading(checks, builder, offsetof(CheckServices, update) + variant, pointer,
                                atomic.getAccessType(), arguments);
  if (llvm::isa<llvm::AtomicCmpXchgInst>(atomic)) {
    const Taint none = checks.taints.of(&atomic);
    found = {
        builder.CreateInsertValue(builder.CreateInsertValue(none.mask, found.mask, 0), anyOf(builder, found.mask), 1),
        builder.CreateInsertValue(builder.CreateInsertValue(none.origin, found.origin, 0), found.origin, 1)};
  }
  if (!atomic.getType()->isVoidTy()) checks.taints.set(&atomic, found);
  if (llvm::isAcquireOrStronger(ordering)) fence(__HEDDLE_ONLY_ACQUIRES);
}

/// The last lane of four is left out, since it often only pads three.
llvm::Value* hasUnwrittenLane(llvm::IRBuilder<>& builder, llvm::Value* mask) {
  if (laneCount(mask->getType()) == 4) mask = builder.CreateShuffleVector(mask, llvm::ArrayRef{0, 1, 2});
  return anyOf(builder, builder.CreateICmpEQ(mask, llvm::Constant::getAllOnesValue(mask->getType())));
}

void checkStore(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* value, llvm::Use& pointer,
                std::size_t variant, llvm::SmallVector<llvm::Value*> arguments) {
  checks.provenance.escape(builder, value);
  builder.CreateStore(value, checks.calls.member(offsetof(CheckedGroup, value)));
  if (checks.taints.mayBeTainted(value))
    builder.CreateStore(checks.taints.of(value).mask, checks.calls.member(offsetof(CheckedGroup, mask)));
  arguments.push_back(checks.taints.originIfAny(builder, value));
  pointer.set(checks.calls.call(builder, offsetof(CheckServices, write) + variant, builder.getPtrTy(), arguments));
}

}  // namespace

llvm::Value* targetOf(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* pointer) {
  llvm::Value* object = checks.provenance.objectOf(pointer);
  if (!checks.taints.mayBeTainted(pointer)) return object;
  return builder.CreateSelect(checks.requireWritten(builder, pointer, abi::Use::Address),
                              checks.calls.object(abi::Nowhere), object);
}

void checkAccess(FunctionChecks& checks, llvm::IRBuilder<>& builder, const MemoryAccess& access,
                 ClassifiedAccess classified) {
  llvm::Instruction& instruction = access.instruction();
  llvm::Use& pointer = access.addressUse();
  classified.access.probe = checks.table.addProbe(instruction, "", classified.context);
  keepLocalDenormals(instruction);
  llvm::Value* word = wordOf(builder, classified.access);
  // The stores that SROA makes of a struct's copy have no statement, and those of integers may be padding.
  if (access.isStore() && (instruction.hasMetadata(statementMark) || instruction.getAccessType()->isFPOrFPVectorTy()) &&
      checks.taints.mayBeTainted(instruction.getOperand(0))) {
    abi::Access unwritten = classified.access;
    unwritten.storesUnwritten = 1;
    word = builder.CreateSelect(hasUnwrittenLane(builder, checks.taints.of(instruction.getOperand(0)).mask),
                                wordOf(builder, unwritten), word);
  }
  if (classified.access.form != abi::AtomicForm::Other)
    builder.CreateStore(instruction.getOperand(1), checks.calls.member(offsetof(CheckedGroup, value)));
  const llvm::SmallVector<llvm::Value*> arguments{targetOf(checks, builder, pointer), pointer, word};
  const std::size_t variant = abi::sizeClassOf(classified.access) * sizeof(void*);
  if (instruction.isAtomic()) return checkAtomic(checks, builder, instruction, pointer, variant, arguments);
  if (access.isStore()) return checkStore(checks, builder, instruction.getOperand(0), pointer, variant, arguments);
  checks.taints.set(&instruction, redirectReading(checks, builder, offsetof(CheckServices, read) + variant, pointer,
                                                  instruction.getType(), arguments));
}

void checkBlockAccess(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::MemIntrinsic& block) {
  const auto accessOf = [&](abi::AccessKind kind, llvm::MaybeAlign alignment) {
    return wordOf(builder,
                  {.probe = checks.table.addProbe(block),
                   .kind = kind,
                   .alignmentMask = abi::alignmentMaskFor(std::min(alignment.valueOrOne(), widestAccess).value()),
                   .storesUnwritten = block.hasMetadata(statementMark)});
  };
  llvm::Value* bytes = builder.CreateZExt(block.getLength(), builder.getInt64Ty());
  bytes = builder.CreateSelect(checks.requireWritten(builder, block.getLength(), abi::Use::Address),
                               builder.getInt64(0), bytes);
  llvm::SmallVector<llvm::Value*> arguments{targetOf(checks, builder, block.getRawDest()), block.getRawDest(),
                                            accessOf(abi::AccessKind::Write, block.getDestAlign())};
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&block)) {
    arguments.append({targetOf(checks, builder, copy->getRawSource()), copy->getRawSource(),
                      accessOf(abi::AccessKind::Read, copy->getSourceAlign()), bytes});
    checks.calls.call(builder, offsetof(CheckServices, copy), builder.getVoidTy(), arguments);
  } else {
    llvm::Value* value = llvm::cast<llvm::MemSetInst>(block).getValue();
    arguments.append(
        {bytes, builder.CreateZExt(value, builder.getInt32Ty()), checks.taints.originIfAny(builder, value)});
    checks.calls.call(builder, offsetof(CheckServices, fill), builder.getVoidTy(), arguments);
  }
  block.eraseFromParent();
}

void checkIndex(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& bound) {
  const auto kind = intrinsicOf(bound) == Intrinsic::Bound ? abi::Indexed::Span
                                                           : static_cast<abi::Indexed>(constantArgument(bound, 3));
  llvm::Value* index = bound.getArgOperand(1);
  const Taint taint = checks.taints.of(index);
  llvm::Value* isOutside = builder.CreateICmpUGE(index, bound.getArgOperand(2));
  isOutside = builder.CreateAnd(isOutside, builder.CreateNot(anyOf(builder, taint.mask)));
  // If this Span is a row that was itself out of bounds, the defect is already reported.
  llvm::Value* isUnreported = builder.CreateNot(anyOf(builder, checks.taints.of(bound.getArgOperand(0)).mask));
  llvm::Value* object = checks.provenance.objectOf(bound.getArgOperand(0));
  emitRarely(builder, builder.CreateAnd(isOutside, isUnreported), [&] {
    checks.calls.call(builder, offsetof(CheckServices, indexOutOfBounds), builder.getVoidTy(),
                      {builder.getInt32(checks.table.addProbe(bound)), object, index, bound.getArgOperand(2),
                       builder.getInt32(static_cast<unsigned>(kind))});
  });
  checks.taints.set(&bound, taint);
  if (kind < abi::Indexed::Row) checks.taints.markReportedIf(builder, isOutside, &bound);
}

}  // namespace heddle::compiler
