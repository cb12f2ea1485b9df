// Resolves the calls of PTX's functions. They pass integers and arrays of them, whatever the callee was written in.

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/call_tree.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "ptx/emitter.hpp"
#include "ptx/passes.hpp"

namespace heddle::compiler {
namespace {

using llvm::Value;

/// A variable that holds the value's bytes, and has room for the other type.
Value* spillAs(llvm::IRBuilder<>& builder, Value* value, llvm::Type* type) {
  llvm::Function& function = *builder.GetInsertBlock()->getParent();
  const llvm::DataLayout& layout = function.getDataLayout();
  llvm::AllocaInst* room = addVariable(
      function, layout.getTypeAllocSize(type) > layout.getTypeAllocSize(value->getType()) ? type : value->getType());
  room->setAlignment(llvm::Align(16));
  builder.CreateStore(value, room);
  return room;
}

Value* reinterpret(llvm::IRBuilder<>& builder, Value* value, llvm::Type* type, bool isSigned) {
  if (value->getType()->isAggregateType() || type->isAggregateType())
    return builder.CreateLoad(type, spillAs(builder, value, type));
  return ptx::convertBits(builder, value, type, isSigned);
}

void callWithOwnTypes(llvm::CallInst& call, llvm::Function& callee) {
  if (call.arg_size() < callee.arg_size() || (callee.getReturnType()->isVoidTy() && !call.getType()->isVoidTy()))
    return setObjection(call, "the call does not fit the parameters of '" + sourceNameOf(callee) + "'");
  llvm::IRBuilder<> builder(&call);
  llvm::SmallVector<Value*> arguments;
  for (const llvm::Argument& parameter : callee.args()) {
    Value* given = call.getArgOperand(parameter.getArgNo());
    arguments.push_back(parameter.hasByValAttr() ? spillAs(builder, given, parameter.getParamByValType())
                                                 : reinterpret(builder, given, parameter.getType(), false));
  }
  llvm::CallInst* fitting = builder.CreateCall(&callee, arguments);
  fitting->setAttributes(callee.getAttributes().removeFnAttributes(call.getContext()));
  const bool isSigned = callee.hasRetAttribute(llvm::Attribute::SExt);
  replaceAndErase(call, call.use_empty() ? nullptr : reinterpret(builder, fitting, call.getType(), isSigned));
}

/// Gives PTX's system calls the names and the types that `lowerCLibrary` knows.
void declareSystemCalls(llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  const auto redeclare = [&](llvm::StringRef name, llvm::StringRef usual, llvm::Type* result, llvm::Type* parameter) {
    llvm::Function* own = module.getFunction(name);
    if (own == nullptr || !own->isDeclaration()) return;
    own->setName("");
    // nvcc's own `__assert_fail` calls `__assertfail`.
    if (llvm::Function* wrapper = module.getFunction(usual); wrapper != nullptr && isFromPtx(*wrapper))
      wrapper->setName(usual + ".ptx");
    own->replaceAllUsesWith(module.getOrInsertFunction(usual, result, parameter).getCallee());
    own->eraseFromParent();
  };
  redeclare("malloc", "malloc", types.getPtrTy(), types.getInt64Ty());
  redeclare("free", "free", types.getVoidTy(), types.getPtrTy());
  redeclare("__assertfail", "__assert_fail", types.getVoidTy(), types.getPtrTy());
}

/// The variables that an address may be that of. Empty if it may be anything else.
llvm::SmallVector<llvm::GlobalVariable*> variablesAt(Value* address) {
  llvm::SmallVector<llvm::GlobalVariable*> variables;
  llvm::SetVector<Value*> sources;
  sources.insert(address);
  for (std::size_t next = 0; next < sources.size(); ++next) {
    auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(sources[next]);
    const unsigned opcode = llvm::Operator::getOpcode(sources[next]);
    if (variable != nullptr && variable->hasInitializer()) {
      variables.push_back(variable);
    } else if (llvm::Instruction::isCast(opcode) || opcode == llvm::Instruction::PHI ||
               opcode == llvm::Instruction::Select) {
      for (Value* way : llvm::drop_begin(llvm::cast<llvm::User>(sources[next])->operand_values(),
                                         opcode == llvm::Instruction::Select ? 1 : 0))
        sources.insert(way);
    } else {
      return {};
    }
  }
  return variables;
}

std::string textOf(llvm::GlobalVariable& variable) {
  llvm::Type* byte = llvm::Type::getInt8Ty(variable.getContext());
  std::string text;
  while (const auto* letter = llvm::dyn_cast_or_null<llvm::ConstantInt>(llvm::ConstantFoldLoadFromConst(
             variable.getInitializer(), byte, llvm::APInt(64, text.size()), variable.getDataLayout()))) {
    if (letter->isZero()) break;
    text += static_cast<char>(letter->getZExtValue());
  }
  return text;
}

/// The arguments lie in a buffer, each at its own alignment. Returns their number.
unsigned printFrom(llvm::IRBuilder<>& builder, llvm::StringRef format, Value* buffer) {
  static const llvm::Regex conversion("%([-+ #0-9.*]*)([hlLzjt]*)(.)");
  llvm::SmallVector<Value*> arguments{builder.CreateGlobalString(format)};
  std::uint64_t offset = 0;
  const auto take = [&](llvm::Type* type) {
    const std::uint64_t bytes = type->isIntegerTy(32) ? 4 : 8;
    offset = llvm::alignTo(offset, bytes) + bytes;
    Value* address = builder.CreateAdd(buffer, builder.getInt64(offset - bytes));
    arguments.push_back(builder.CreateLoad(type, builder.CreateIntToPtr(address, builder.getPtrTy())));
  };
  for (llvm::SmallVector<llvm::StringRef> parts; conversion.match(format, &parts);
       format = format.drop_front(parts[0].end() - format.begin())) {
    if (parts[3] == "%") continue;
    for (std::size_t stars = parts[1].count('*'); stars > 0; --stars) take(builder.getInt32Ty());
    if (llvm::StringRef("aAeEfFgG").contains(parts[3])) {
      take(builder.getDoubleTy());
    } else if (parts[3] == "s" || parts[3] == "p") {
      take(builder.getPtrTy());
    } else {
      take(builder.getIntNTy(parts[2].empty() || parts[2].starts_with("h") ? 32 : 64));
    }
  }
  callIntrinsic(builder, Intrinsic::Print, arguments);
  return arguments.size() - 1;
}

/// Compilers merge calls that differ in their formats, so there may be several.
void lowerVprintf(llvm::CallInst& call) {
  const auto isWide = [](const Value* argument) { return argument->getType()->isIntegerTy(64); };
  const bool fits = call.arg_size() == 2 && llvm::all_of(call.args(), isWide) && !call.getType()->isAggregateType();
  const auto formats = fits ? variablesAt(call.getArgOperand(0)) : llvm::SmallVector<llvm::GlobalVariable*>();
  if (formats.empty())
    return setObjection(call, "the emulator does not support vprintf with a format that is no literal");
  llvm::IRBuilder<> builder(&call);
  Value* count = builder.getInt32(0);
  for (llvm::GlobalVariable* format : formats) {
    Value* isChosen = formats.size() == 1 ? builder.getTrue()
                                          : builder.CreateICmpEQ(call.getArgOperand(0),
                                                                 builder.CreatePtrToInt(format, builder.getInt64Ty()));
    if (formats.size() > 1) builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(isChosen, &call, false));
    const unsigned taken = printFrom(builder, textOf(*format), call.getArgOperand(1));
    builder.SetInsertPoint(&call);
    count = builder.CreateSelect(isChosen, builder.getInt32(taken), count);
  }
  replaceAndErase(call, call.use_empty() ? nullptr : builder.CreateZExtOrTrunc(count, call.getType()));
}

}  // namespace

void resolvePtxCalls(llvm::Module& module) {
  if (llvm::none_of(module, isFromPtx)) return;
  declareSystemCalls(module);
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(module)) {
    auto* callee = llvm::dyn_cast<llvm::Function>(call->getCalledOperand());
    if (callee != nullptr && callee->getFunctionType() != call->getFunctionType()) callWithOwnTypes(*call, *callee);
  }
  const auto recursive = recursiveFunctions(module);
  llvm::SetVector<llvm::Function*> functions;
  for (llvm::Function& function : llvm::make_filter_range(module, isFromPtx)) {
    if (!functions.contains(&function)) functions.set_union(calleesFirst(function));
  }
  for (llvm::Function* function : functions) {
    if (!isFromPtx(*function)) continue;
    runPasses(*function, "mem2reg");
    inlineCalls(*function, [&](llvm::Function& callee) { return isFromPtx(callee) && !recursive.contains(&callee); });
    runPasses(*function, "sroa<preserve-cfg>");
  }
  for (llvm::CallInst* call : callsTo(module, "vprintf")) {
    if (llvm::cast<llvm::Function>(call->getCalledOperand())->isDeclaration()) lowerVprintf(*call);
  }
}

}  // namespace heddle::compiler
