// Takes each function through the steps of passes.hpp, and hands each of its instructions to the check for its kind.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include "checks/function_checks.hpp"
#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "native/passes.hpp"
#include "stages.hpp"

namespace heddle::compiler {
namespace {

llvm::Function* helperCalledBy(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isDeclaration() ? callee : nullptr;
}

/// Inlines what can be, so that each access has its chain of calls. Returns the kernel and what it still calls.
llvm::SmallVector<llvm::Function*> flatten(llvm::Function& kernel) {
  const auto recursive = recursiveFunctions(*kernel.getParent());
  llvm::SetVector<llvm::Function*> functions;
  functions.insert(&kernel);
  for (std::size_t next = 0; next < functions.size(); ++next) {
    inlineCalls(*functions[next], [&](llvm::Function& callee) { return !recursive.contains(&callee); });
    for (const llvm::Instruction& instruction : llvm::instructions(*functions[next])) {
      llvm::Function* helper = helperCalledBy(instruction);
      if (helper == &kernel || llvm::isa<llvm::VAStartInst>(instruction)) {
        throw Refusal("the checks cannot take '" + sourceNameOf(kernel) + "', which " +
                      (helper == &kernel ? "calls itself" : "calls a function that takes variable arguments"));
      }
      if (helper != nullptr) functions.insert(helper);
    }
  }
  return functions.takeVector();
}

/// The callee makes its own copy now, which has the original's taints.
void passByAddress(llvm::Function& helper) {
  for (unsigned i = 0; i < helper.arg_size(); ++i) {
    helper.removeParamAttr(i, llvm::Attribute::ByVal);
    for (llvm::User* call : helper.users())
      llvm::cast<llvm::CallInst>(call)->removeParamAttr(i, llvm::Attribute::ByVal);
  }
}

llvm::SmallVector<llvm::Value*> taintSources(llvm::Function& function, const Accesses& accesses, bool isKernel) {
  llvm::SmallVector<llvm::Value*> sources;
  for (llvm::Argument& parameter : function.args()) {
    if (!isKernel) sources.push_back(&parameter);
  }
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const std::optional<Intrinsic> intrinsic = intrinsicOf(instruction);
    if (accesses.contains(&instruction) || instruction.hasMetadata(unwrittenMark) || mayDivideByZero(instruction) ||
        helperCalledBy(instruction) != nullptr || intrinsic == Intrinsic::Bound || (intrinsic && isWait(*intrinsic))) {
      sources.push_back(&instruction);
    }
  }
  return sources;
}

void checkComputation(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Instruction& instruction,
                      bool findsNonFinite) {
  checks.taints.propagate(instruction);
  if (auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction))
    checkIntegerArithmetic(checks, builder, *operation);
  // The run goes on past an overflow or a stray pointer, so the optimiser must assume neither away.
  instruction.dropPoisonGeneratingFlags();
  if (findsNonFinite) checkFiniteness(checks, builder, instruction);
}

void checkFunction(llvm::Function& function, CheckTableBuilder& table, const protocol::NativeRequest& request) {
  const bool isKernel = &function == &table.kernel();
  const Accesses accesses = classifyAccesses(function);
  const auto variables = instructionsOf<llvm::AllocaInst>(function);
  const auto sources = taintSources(function, accesses, isKernel);
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (llvm::isa<llvm::MemIntrinsic>(instruction) ||
        (accesses.contains(&instruction) && !llvm::isa<llvm::LoadInst>(instruction)))
      table.noteWrite(instruction.getOperand(llvm::isa<llvm::StoreInst>(instruction) ? 1 : 0));
  }
  // In an order in which each comes after its operands. What is added from here on is not the user's.
  llvm::SmallVector<llvm::Instruction*> instructions;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function))
    llvm::append_range(instructions, llvm::make_pointer_range(*block));
  const Choices choices = findChoices(function);
  Taints taints(table, sources, choices.conditions);
  instrumentFutileWaits(function);
  if (request.debug) mirrorVariables(function);

  CheckCalls calls(function);
  Provenance provenance(calls, table);
  FunctionChecks checks{table, calls, provenance, taints};
  llvm::Value* record = isKernel ? nullptr : takeOver(checks, function);
  for (llvm::AllocaInst* variable : variables) provenance.declare(*variable);

  for (llvm::Instruction* instruction : instructions) {
    llvm::IRBuilder<> builder(instruction);
    auto* leave = llvm::dyn_cast<llvm::ReturnInst>(instruction);
    if (const auto* access = accesses.find(instruction); access != accesses.end()) {
      checkAccess(checks, builder, *instruction, access->second);
    } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(instruction)) {
      checkBlockAccess(checks, builder, *block);
    } else if (llvm::isa<llvm::FenceInst>(instruction)) {
      noteFence(checks, builder, builder.getInt32(__HEDDLE_FENCE_ALL), builder.getInt32(__HEDDLE_SCOPE_DEVICE));
    } else if (intrinsicOf(*instruction)) {
      checkIntrinsic(checks, builder, *llvm::cast<llvm::CallInst>(instruction));
    } else if (helperCalledBy(*instruction) != nullptr) {
      handOver(checks, builder, *llvm::cast<llvm::CallInst>(instruction));
    } else if (leave != nullptr && leave->getReturnValue() != nullptr) {
      handBack(checks, builder, *leave, record);
    } else if (instruction->isTerminator() && instruction->getNumSuccessors() > 1) {
      checks.requireWritten(builder, instruction->getOperand(0),
                            choices.branches.contains(instruction) ? abi::Use::Choice : abi::Use::Branch);
    } else {
      checkComputation(checks, builder, *instruction, request.findsNonFinite);
    }
  }
  taints.completePhis();
  function.addFnAttr(checkedAttribute);
}

}  // namespace

llvm::Value* FunctionChecks::requireWritten(llvm::IRBuilder<>& builder, llvm::Value* value, abi::Use use) {
  const Taint taint = taints.of(value);
  llvm::Value* isUnwritten = anyOf(builder, taint.mask);
  if (isUnwritten == builder.getFalse()) return isUnwritten;
  // A loop's branch is placed at its keyword, and its condition at its operator.
  auto* condition = llvm::dyn_cast<llvm::CmpInst>(value);
  const unsigned probe =
      table.addProbe(condition != nullptr && condition->getDebugLoc() ? *condition : *builder.GetInsertPoint());
  emitRarely(builder, isUnwritten, [&] {
    calls.call(builder, offsetof(abi::CheckServices, useUnwritten), builder.getVoidTy(),
               {builder.getInt32(probe), builder.getInt32(static_cast<unsigned>(use)), taint.origin});
  });
  return isUnwritten;
}

llvm::SmallVector<llvm::Function*> exposeToChecks(llvm::Function& kernel) {
  auto functions = flatten(kernel);
  keepOnly(*kernel.getParent(), &kernel);
  for (llvm::Function* function : functions) {
    exposeAccesses(*function);
    markSource(*function);
    if (function != &kernel) passByAddress(*function);
    promoteSoundVariables(*function);
  }
  return functions;
}

void addChecks(llvm::Function& kernel, const protocol::NativeRequest& request) {
  const auto functions = exposeToChecks(kernel);
  CheckTableBuilder table(kernel);
  table.addSharedVariables();
  for (llvm::Function* function : functions) checkFunction(*function, table, request);
  table.emit();
}

bool isChecked(const llvm::Function& function) { return function.hasFnAttribute(checkedAttribute); }

}  // namespace heddle::compiler
