#include "intrinsics.hpp"
#include "ir_tools.hpp"

#include <array>

namespace heddle::compiler {
namespace {

constexpr llvm::StringLiteral prefix = "__heddle_";
constexpr llvm::StringLiteral symbolMetadata = "heddle.symbol";

// In the order of Intrinsic.
constexpr std::array<llvm::StringLiteral, 19> names{"query",
                                                    "barrier",
                                                    "fence",
                                                    "group_collective",
                                                    "sub_group_collective",
                                                    "print",
                                                    "stop",
                                                    "begin_copy",
                                                    "end_copy",
                                                    "await_copies",
                                                    "bound",
                                                    "lap",
                                                    "leave_loop",
                                                    "work_item",
                                                    "meet",
                                                    "leave",
                                                    "lanes",
                                                    "doubt",
                                                    "touch"};

std::string nameOf(Intrinsic intrinsic) { return (prefix + names.at(static_cast<std::size_t>(intrinsic))).str(); }

llvm::SmallVector<llvm::Type*> typesOf(llvm::ArrayRef<llvm::Value*> values) {
  return llvm::to_vector(llvm::map_range(values, [](llvm::Value* value) { return value->getType(); }));
}

llvm::AtomicRMWInst::BinOp toLlvm(AtomicOperation operation, bool isFloat) {
  using Op = llvm::AtomicRMWInst;
  switch (operation.op) {
    case __HEDDLE_ADD: return isFloat ? Op::FAdd : Op::Add;
    case __HEDDLE_SUB: return isFloat ? Op::FSub : Op::Sub;
    case __HEDDLE_MIN: return isFloat ? Op::FMin : (operation.isSigned ? Op::Min : Op::UMin);
    case __HEDDLE_MAX: return isFloat ? Op::FMax : (operation.isSigned ? Op::Max : Op::UMax);
    case __HEDDLE_AND: return Op::And;
    case __HEDDLE_OR: return Op::Or;
    case __HEDDLE_XOR: return Op::Xor;
    case __HEDDLE_WRAPPING_INCREMENT: return Op::UIncWrap;
    case __HEDDLE_WRAPPING_DECREMENT: return Op::UDecWrap;
    default: return Op::Xchg;
  }
}

}  // namespace

llvm::CallInst* callIntrinsic(llvm::IRBuilder<>& builder, Intrinsic intrinsic, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Type* result = builder.getVoidTy();
  if (llvm::is_contained({Intrinsic::Query, Intrinsic::BeginCopy, Intrinsic::Meet, Intrinsic::Lanes}, intrinsic))
    result = builder.getInt64Ty();
  if (intrinsic == Intrinsic::WorkItem) result = builder.getPtrTy();
  const bool variadic = intrinsic == Intrinsic::Print;
  auto* type = llvm::FunctionType::get(result, typesOf(variadic ? arguments.take_front() : arguments), variadic);
  return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(nameOf(intrinsic), type),
                            arguments);
}

std::optional<Intrinsic> intrinsicOf(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  const auto* found = name.consume_front(prefix) ? llvm::find(names, name) : names.end();
  if (found == names.end()) return std::nullopt;
  return static_cast<Intrinsic>(found - names.begin());
}

std::optional<Intrinsic> intrinsicOf(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  if (call == nullptr || call->getCalledFunction() == nullptr) return std::nullopt;
  return intrinsicOf(*call->getCalledFunction());
}

llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Module& module, Intrinsic intrinsic) {
  return callsTo(module, nameOf(intrinsic));
}

llvm::SmallVector<llvm::CallInst*> callsIn(llvm::Function& function, Intrinsic intrinsic) {
  return callsIn(function, nameOf(intrinsic));
}

llvm::Value* emitQuery(llvm::IRBuilder<>& builder, unsigned what, unsigned dimension) {
  return callIntrinsic(builder, Intrinsic::Query, {builder.getInt32(what), builder.getInt32(dimension)});
}

bool isWait(Intrinsic intrinsic) {
  return llvm::is_contained(
      {Intrinsic::Barrier, Intrinsic::GroupCollective, Intrinsic::SubGroupCollective, Intrinsic::Lap}, intrinsic);
}

void dropCheckHints(llvm::Module& module) {
  for (llvm::CallInst* call : callsTo(module, Intrinsic::Bound)) replaceAndErase(*call, call->getArgOperand(1));
  for (llvm::CallInst* call : callsTo(module, Intrinsic::BeginCopy)) replaceAndErase(*call, call->getArgOperand(0));
  for (const Intrinsic hint : {Intrinsic::EndCopy, Intrinsic::AwaitCopies}) {
    for (llvm::CallInst* call : callsTo(module, hint)) call->eraseFromParent();
  }
}

std::uint64_t constantArgument(const llvm::CallInst& call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

llvm::CallInst* callLibrary(llvm::IRBuilder<>& builder, const llvm::Twine& name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  auto* type = llvm::FunctionType::get(result, typesOf(arguments), false);
  return builder.CreateCall(module.getOrInsertFunction((prefix + name).str(), type), arguments);
}

bool isHeddles(const llvm::Function& function) { return function.getName().starts_with(prefix); }

llvm::Value* emitAtomic(llvm::IRBuilder<>& builder, AtomicOperation operation, llvm::Value* pointer,
                        llvm::Value* operand, llvm::Value* expected) {
  constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;
  constexpr std::array<llvm::StringLiteral, 3> scopes{"workgroup", "device", ""};
  const llvm::SyncScope::ID scope = builder.getContext().getOrInsertSyncScopeID(scopes.at(operation.scope));
  if (operation.op == __HEDDLE_COMPARE_EXCHANGE) {
    return builder.CreateExtractValue(
        builder.CreateAtomicCmpXchg(pointer, expected, operand, {}, relaxed, relaxed, scope), 0);
  }
  return builder.CreateAtomicRMW(toLlvm(operation, operand->getType()->isFloatingPointTy()), pointer, operand, {},
                                 relaxed, scope);
}

void setSymbolIndex(llvm::GlobalVariable& variable, unsigned index) {
  llvm::LLVMContext& context = variable.getContext();
  auto* number = llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), index));
  variable.setMetadata(symbolMetadata, llvm::MDNode::get(context, number));
}

std::optional<unsigned> symbolIndexOf(const llvm::GlobalVariable& variable) {
  const llvm::MDNode* node = variable.getMetadata(symbolMetadata);
  if (node == nullptr) return std::nullopt;
  return llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getZExtValue();
}

}  // namespace heddle::compiler
