// The full checks of the tensor cores' instructions and of bulk copies. The checker follows taints through a matrix
// operation. It also marks each result of `wgmma` as tainted, so that it hears of a use before the wait.

#include "checks/function_checks.hpp"
#include "common/abi_access.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"

namespace heddle::compiler {
namespace {

using abi::CheckServices;

constexpr llvm::StringLiteral accumulatorUseMark = "heddle.accumulator.use";

bool mayBePrivate(const llvm::Value* pointer) {
  const auto objects = underlyingObjectsOf(pointer);
  return objects.empty() || llvm::any_of(objects, llvm::IsaPred<llvm::AllocaInst>);
}

/// The checker itself sees the taints that go to memory, or to another matrix operation.
bool onlyMoves(const llvm::Instruction& user) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&user)) return !store->isAtomic();
  return intrinsicOf(user) == Intrinsic::Matrix ||
         !(user.hasMetadata(computesMark) || user.isAtomic() || user.isTerminator() || llvm::isa<llvm::CallInst>(user));
}

}  // namespace

void markAccumulatorUses(llvm::Function& function) {
  llvm::SetVector<llvm::Instruction*> carriers;
  for (llvm::CallInst* call : callsIn(function, Intrinsic::Matrix)) {
    if (MatrixCall(*call).operation().kind == abi::MatrixKind::WarpGroup) carriers.insert(call);
  }
  if (carriers.empty()) return;
  for (llvm::LoadInst* load : instructionsOf<llvm::LoadInst>(function)) {
    if (!load->getType()->isPointerTy() && mayBePrivate(load->getPointerOperand())) carriers.insert(load);
  }
  for (std::size_t next = 0; next < carriers.size(); ++next) {
    for (llvm::Use& use : llvm::make_early_inc_range(carriers[next]->uses())) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (onlyMoves(*user)) {
        if (!llvm::isa<llvm::StoreInst, llvm::CallInst, llvm::LoadInst>(user)) carriers.insert(user);
      } else if (!use->getType()->isAggregateType()) {
        llvm::Value* mark = llvm::IRBuilder<>(user).CreateFreeze(use);
        addMark(*llvm::cast<llvm::Instruction>(mark), accumulatorUseMark);
        use.set(mark);
      }
    }
  }
}

void checkAccumulatorUse(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Instruction& instruction) {
  if (!instruction.hasMetadata(accumulatorUseMark)) return;
  const Taint taint = checks.taints.of(&instruction);
  llvm::Value* bits = builder.CreateAnd(checks.taints.originIfAny(builder, &instruction), abi::accumulatorBits);
  llvm::Value* isAccumulator = builder.CreateICmpEQ(bits, builder.getInt64(abi::accumulatorBits));
  checks.taints.set(&instruction, {builder.CreateSelect(
                                       isAccumulator, llvm::Constant::getNullValue(taint.mask->getType()), taint.mask),
                                   taint.origin});
  emitRarely(builder, isAccumulator, [&] {
    checks.calls.call(builder, offsetof(CheckServices, useAccumulator), builder.getVoidTy(),
                      {builder.getInt32(checks.table.addProbe(instruction)), taint.origin});
  });
}

void checkMatrixOperation(FunctionChecks& checks, llvm::IRBuilder<>& builder, const MatrixCall& matrix) {
  llvm::CallInst& call = matrix.call();
  llvm::Type* word = builder.getInt64Ty();
  llvm::Value* frame = matrix.frameIn(*call.getFunction(), llvm::StructType::get(word, word));
  const auto member = [&](std::size_t index, std::size_t offset) {
    return builder.CreatePtrAdd(frame, builder.getInt64(index * sizeof(abi::Taint) + offset));
  };
  for (const auto& [index, operand] : llvm::enumerate(matrix.words())) {
    const Taint taint = checks.taints.of(operand);
    builder.CreateStore(builder.CreateZExt(taint.mask, word), member(index, offsetof(abi::Taint, mask)));
    builder.CreateStore(taint.origin, member(index, offsetof(abi::Taint, origin)));
  }
  checks.table.hasFences = checks.table.hasFences || matrix.operation().kind == abi::MatrixKind::WarpGroup;
  checks.calls.call(builder, offsetof(CheckServices, giveMatrixTaints), builder.getVoidTy(),
                    {builder.getInt32(checks.table.addProbe(call)), frame});

  continueAfter(builder, call);
  for (llvm::User* user : call.users()) {
    const unsigned index = llvm::cast<llvm::ExtractValueInst>(user)->getIndices().front();
    llvm::Value* mask = builder.CreateLoad(word, member(index, offsetof(abi::Taint, mask)));
    checks.taints.set(user, {builder.CreateTrunc(mask, user->getType()),
                             builder.CreateLoad(word, member(index, offsetof(abi::Taint, origin)))});
  }
}

void noteBulkWrite(CheckTableBuilder& table, const llvm::CallInst& copy) {
  const auto operation = std::bit_cast<abi::BulkOperation>(constantArgument(copy, 0));
  if (operation.way != abi::BulkOperation::Way::Store) return;
  // Only its map knows where a tensor lies.
  operation.axes > 0 ? table.noteUnknownWrite() : table.noteWrite(copy.getArgOperand(1));
}

void checkBulkCopy(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  checks.table.hasFences = true;
  for (llvm::Value* operand : llvm::drop_begin(call.args(), 3))
    checks.requireWritten(builder, operand, abi::Use::Address);
  const auto objectOf = [&](unsigned index) { return targetOf(checks, builder, call.getArgOperand(index)); };
  const llvm::SmallVector<llvm::Value*> arguments{builder.getInt32(checks.table.addProbe(call)), objectOf(1),
                                                  objectOf(2), storeArguments(builder, call)};
  replaceAndErase(call, checks.calls.call(builder, offsetof(CheckServices, bulkCopy), call.getType(), arguments));
}

}  // namespace heddle::compiler
