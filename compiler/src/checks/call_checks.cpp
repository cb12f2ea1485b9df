// The full checks of calls: tells the checker of fences, barriers and asynchronous copies, and carries taints through
// collectives and through calls that were not inlined.

#include "checks/function_checks.hpp"
#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"

namespace heddle::compiler {
namespace {

using abi::CheckServices;

/// The record that carries taints across a call: a mask and an origin for each parameter, and then for the result.
class Handover {
 public:
  Handover(llvm::IRBuilder<>& builder, const llvm::Function& callee) : builder_(builder) {
    llvm::SmallVector<llvm::Type*> values(callee.getFunctionType()->params());
    if (!callee.getReturnType()->isVoidTy()) values.push_back(callee.getReturnType());
    llvm::SmallVector<llvm::Type*> members;
    for (llvm::Type* type : values) members.append({maskTypeOf(type), originTypeOf(type)});
    type_ = llvm::StructType::get(callee.getContext(), members);
  }

  [[nodiscard]] llvm::Type* type() const { return type_; }

  void put(llvm::Value* record, unsigned index, Taint taint) {
    builder_.CreateStore(taint.mask, builder_.CreateStructGEP(type_, record, 2 * index));
    builder_.CreateStore(taint.origin, builder_.CreateStructGEP(type_, record, 2 * index + 1));
  }

  Taint get(llvm::Value* record, unsigned index) {
    const auto load = [&](unsigned member) {
      return builder_.CreateLoad(type_->getElementType(member), builder_.CreateStructGEP(type_, record, member));
    };
    return {load(2 * index), load(2 * index + 1)};
  }

 private:
  llvm::IRBuilder<>& builder_;
  llvm::StructType* type_;
};

}  // namespace

void noteFence(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope) {
  checks.table.hasFences = true;
  checks.calls.call(builder, offsetof(CheckServices, fence), builder.getVoidTy(), {spaces, scope});
}

void noteBarrier(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* spaces) {
  llvm::Value* known =
      builder.CreateLoad(spaces->getType(), checks.calls.member(offsetof(abi::CheckedGroup, barrierSpaces)));
  emitRarely(builder, builder.CreateICmpNE(known, spaces),
             [&] { checks.calls.call(builder, offsetof(CheckServices, reachBarrier), builder.getVoidTy(), spaces); });
}

void noteGroupArgument(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* value) {
  checks.calls.call(builder, offsetof(CheckServices, groupArgument), builder.getVoidTy(),
                    {builder.getInt32(checks.table.addProbe(*builder.GetInsertPoint())),
                     builder.CreateZExt(value, builder.getInt64Ty())});
}

void checkCollective(FunctionChecks& checks, llvm::IRBuilder<>& builder, const CollectiveCall& collective) {
  llvm::CallInst& call = collective.call();
  if (collective.isGroupWide()) {
    // The operation may be chosen at run time.
    llvm::Value* isUnfenced = builder.CreateIsNull(builder.CreateAnd(collective.word(), __HEDDLE_FENCED));
    noteBarrier(checks, builder,
                builder.CreateSelect(isUnfenced, builder.getInt32(0), builder.getInt32(__HEDDLE_FENCE_ALL)));
  } else if (const auto operation = collective.operation(); !operation || operation->isBarrier()) {
    checks.table.hasSubGroupBarriers = true;
  }
  for (llvm::Value* lanes : llvm::drop_begin(call.args(), 2)) checks.requireWritten(builder, lanes, abi::Use::Lane);

  llvm::Value* value = collective.value();
  checks.calls.call(builder, offsetof(CheckServices, giveOperandTaint), builder.getVoidTy(),
                    {builder.getInt32(checks.table.addProbe(call)), checks.taints.of(value).mask,
                     checks.taints.originIfAny(builder, value)});
  if (call.use_empty()) return;
  continueAfter(builder, call);
  llvm::Value* taint = checks.calls.call(builder, offsetof(CheckServices, takeResultTaint),
                                         llvm::StructType::get(builder.getInt64Ty(), builder.getInt64Ty()), {});
  checks.taints.set(&call, {builder.CreateExtractValue(taint, 0), builder.CreateExtractValue(taint, 1)});
}

void noteAsyncCopy(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call, Intrinsic step) {
  llvm::SmallVector<llvm::Value*> arguments(call.args());

  if (step != Intrinsic::EndCopy) arguments.insert(arguments.begin(), builder.getInt32(checks.table.addProbe(call)));
  const auto forward = [&](std::size_t service) {
    return checks.calls.call(builder, service, call.getType(), arguments);
  };
  if (step == Intrinsic::BeginCopy) {
    // The engines delete the call, and leave this argument in its place.
    call.setArgOperand(infoOf(step).passesOn, forward(offsetof(CheckServices, beginCopy)));
  } else if (step == Intrinsic::BeginOwnCopy) {
    arguments.push_back(checks.provenance.objectOf(call.getArgOperand(0)));
    forward(offsetof(CheckServices, beginOwnCopy));
  } else if (step == Intrinsic::CopyStep || step == Intrinsic::BarrierStep || step == Intrinsic::AsyncStep) {
    checks.table.hasFences = checks.table.hasFences || step != Intrinsic::CopyStep;
    forward(offsetof(CheckServices, takeStep));
  } else {
    forward(step == Intrinsic::EndCopy ? offsetof(CheckServices, endCopy) : offsetof(CheckServices, awaitCopies));
  }
}

void handOver(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  Handover handover(builder, *call.getCalledFunction());
  llvm::Value* record = addVariable(*call.getFunction(), handover.type());
  for (const llvm::Use& argument : call.args()) {
    handover.put(record, argument.getOperandNo(), checks.taints.of(argument));
    checks.provenance.escape(builder, argument);
  }
  builder.CreateStore(record, checks.calls.member(offsetof(abi::CheckedGroup, handover)));
  continueAfter(builder, call);
  if (!call.getType()->isVoidTy()) checks.taints.set(&call, handover.get(record, call.arg_size()));
}

llvm::Value* takeOver(FunctionChecks& checks, llvm::Function& function) {
  llvm::IRBuilder<>& builder = checks.calls.prologue();
  llvm::Value* record =
      builder.CreateLoad(builder.getPtrTy(), checks.calls.member(offsetof(abi::CheckedGroup, handover)));
  Handover handover(builder, function);
  for (llvm::Argument& parameter : function.args())
    checks.taints.set(&parameter, handover.get(record, parameter.getArgNo()));
  return record;
}

void handBack(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::ReturnInst& leave, llvm::Value* record) {
  const llvm::Function& function = *leave.getFunction();
  checks.provenance.escape(builder, leave.getReturnValue());
  Handover(builder, function).put(record, function.arg_size(), checks.taints.of(leave.getReturnValue()));
}

}  // namespace heddle::compiler
