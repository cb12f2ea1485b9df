#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "checks/check_calls.hpp"
#include "checks/instruction_walker.hpp"
#include "checks/passes.hpp"
#include "checks/provenance.hpp"
#include "checks/taints.hpp"

namespace heddle::compiler {

/// What the checks of one function's instructions share.
struct FunctionChecks {
  CheckTableBuilder& table;
  CheckCalls& calls;
  Provenance& provenance;
  Taints& taints;

  /// Emits a report for the case that the value has an unwritten bit. Returns that condition, or for an
  /// address whether the access is to be dropped.
  llvm::Value* requireWritten(llvm::IRBuilder<>& builder, llvm::Value* value, abi::Use use);

  llvm::BasicBlock* ending = nullptr;  ///< Where a work-item goes that the checker has ended, once that is needed.
};

/// The branches that only pick between values, and for each value picked, the condition.
struct Choices {
  llvm::DenseSet<llvm::Instruction*> branches;
  Taints::Conditions conditions;
};
/// It adds the conditions to the function.
Choices findChoices(llvm::Function& function);

// Each function below checks the instruction at the builder's insertion point.

// memory_checks.cpp
/// The object to check an access against: `abi::Nowhere`, which suppresses it, if the pointer has unwritten bits.
llvm::Value* targetOf(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* pointer);
void checkAccess(FunctionChecks& checks, llvm::IRBuilder<>& builder, const MemoryAccess& access,
                 ClassifiedAccess classified);
void checkBlockAccess(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::MemIntrinsic& block);
void checkIndex(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& bound);

// arithmetic_checks.cpp
bool mayDivideByZero(const llvm::Instruction& instruction);
using FaultReport = llvm::function_ref<void(abi::ArithmeticFault, llvm::Value* happens)>;
void findArithmeticFaults(llvm::IRBuilder<>& builder, llvm::Instruction& operation, FaultReport report);
void checkIntegerArithmetic(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Instruction& operation);
void checkFiniteness(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Instruction& operation);

// matrix_checks.cpp
/// Puts a mark before each use of what may be a result of `wgmma`. `checkAccumulatorUse` checks those marks.
void markAccumulatorUses(llvm::Function& function);
void checkAccumulatorUse(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Instruction& instruction);
void checkMatrixOperation(FunctionChecks& checks, llvm::IRBuilder<>& builder, const MatrixCall& matrix);
void noteBulkWrite(CheckTableBuilder& table, const llvm::CallInst& copy);
void checkBulkCopy(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call);

// call_checks.cpp
void noteBarrier(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* spaces);
void checkCollective(FunctionChecks& checks, llvm::IRBuilder<>& builder, const CollectiveCall& collective);
void noteAsyncCopy(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call, Intrinsic step);
void noteFence(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope);
void noteGroupArgument(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::Value* value);
void handOver(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::CallInst& call);

/// At the start of a called function: loads its arguments' taints. Returns the record that `handBack` needs.
llvm::Value* takeOver(FunctionChecks& checks, llvm::Function& function);
void handBack(FunctionChecks& checks, llvm::IRBuilder<>& builder, llvm::ReturnInst& leave, llvm::Value* record);

}  // namespace heddle::compiler
