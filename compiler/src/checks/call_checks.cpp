// Tells the checker of what orders memory, and carries taints through collectives and through calls.

#include "checks/function_checks.hpp"
#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"

namespace heddle::compiler {
namespace {

using abi::CheckServices;

void noteBarrier(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* spaces) {
  llvm::Value* known =
      builder.CreateLoad(spaces->getType(), checks.calls.member(offsetof(abi::CheckedGroup, barrierSpaces)));
  emitRarely(builder, builder.CreateICmpNE(known, spaces),
             [&] { checks.calls.call(builder, offsetof(CheckServices, reachBarrier), builder.getVoidTy(), spaces); });
}

void checkCollective(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  llvm::Value* operation = call.getArgOperand(0);
  if (intrinsicOf(call) == Intrinsic::GroupCollective) {
    llvm::Value* spaces = builder.CreateSelect(builder.CreateIsNull(builder.CreateAnd(operation, __HEDDLE_FENCED)),
                                               builder.getInt32(0), builder.getInt32(__HEDDLE_FENCE_ALL));
    noteBarrier(checks, builder, spaces);
  } else if (builder.CreateIsNull(builder.CreateAnd(operation, 0xFF)) != builder.getFalse()) {
    checks.table.hasSubGroupBarriers = true;
  }
  for (llvm::Value* lanes : llvm::drop_begin(call.args(), 2)) checks.requireWritten(builder, lanes, abi::Use::Lane);

  llvm::Value* value = call.getArgOperand(1);
  checks.calls.call(builder, offsetof(CheckServices, offer), builder.getVoidTy(),
                    {builder.getInt32(checks.table.addProbe(call)), checks.taints.of(value).mask,
                     checks.taints.originIfAny(builder, value)});
  if (call.use_empty()) return;
  continueAfter(builder, call);
  llvm::Value* taint = checks.calls.call(builder, offsetof(CheckServices, receive),
                                         llvm::StructType::get(builder.getInt64Ty(), builder.getInt64Ty()), {});
  checks.taints.set(&call, {builder.CreateExtractValue(taint, 0), builder.CreateExtractValue(taint, 1)});
}

/// A mask and an origin for each parameter, and then for the result.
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

void checkIntrinsic(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  const llvm::SmallVector<llvm::Value*> arguments(call.args());
  const auto forward = [&](std::size_t service) {
    return checks.calls.call(builder, service, call.getType(), arguments);
  };
  switch (*intrinsicOf(call)) {
    case Intrinsic::Barrier: noteBarrier(checks, builder, arguments[0]); break;
    case Intrinsic::Fence: noteFence(checks, builder, arguments[0], arguments[1]); break;
    case Intrinsic::GroupCollective:
    case Intrinsic::SubGroupCollective: checkCollective(checks, builder, call); break;
    case Intrinsic::Bound: checkSpanIndex(checks, builder, call); break;
    // `dropCheckHints` leaves the argument in the call's place.
    case Intrinsic::BeginCopy: call.setArgOperand(0, forward(offsetof(CheckServices, beginCopy))); break;
    case Intrinsic::EndCopy: forward(offsetof(CheckServices, endCopy)); break;
    case Intrinsic::AwaitCopies: forward(offsetof(CheckServices, awaitCopies)); break;
    default: break;
  }
}

void handOver(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  Handover handover(builder, *call.getCalledFunction());
  llvm::Value* record = addVariable(*call.getFunction(), handover.type());
  for (const llvm::Use& argument : call.args()) {
    handover.put(record, argument.getOperandNo(), checks.taints.of(argument));
    checks.provenance.letGo(builder, argument);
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
  checks.provenance.letGo(builder, leave.getReturnValue());
  Handover(builder, function).put(record, function.arg_size(), checks.taints.of(leave.getReturnValue()));
}

}  // namespace heddle::compiler
