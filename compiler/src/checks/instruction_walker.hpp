#pragma once

// The one classification of a function's instructions that both checkers are built on. Each kind of instruction is a
// pure virtual function, so a new kind does not compile until both know it. An instruction that may touch memory and
// is of no kind is refused.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "checks/passes.hpp"
#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "common/matrix_call.hpp"
#include "common/memory_access.hpp"

namespace heddle::compiler {

/// Emits one checker's code. In each call the builder's insertion point is just before the instruction.
class Instrumenter {
 public:
  virtual ~Instrumenter() = default;

  virtual void access(llvm::IRBuilder<>& builder, const MemoryAccess& access, const ClassifiedAccess& classified) = 0;
  virtual void blockAccess(llvm::IRBuilder<>& builder, llvm::MemIntrinsic& block) = 0;
  /// `bound` is an `Intrinsic::Bound` or a `Subscript`.
  virtual void index(llvm::IRBuilder<>& builder, llvm::CallInst& bound) = 0;
  virtual void assumption(llvm::IRBuilder<>& builder, llvm::Value* holds) = 0;
  virtual void groupArgument(llvm::IRBuilder<>& builder, llvm::CallInst& call) = 0;
  virtual void asyncCopy(llvm::IRBuilder<>& builder, llvm::CallInst& call, Intrinsic step) = 0;
  virtual void fence(llvm::IRBuilder<>& builder, llvm::Value* spaces, llvm::Value* scope) = 0;
  virtual void barrier(llvm::IRBuilder<>& builder, llvm::Value* spaces) = 0;
  virtual void collective(llvm::IRBuilder<>& builder, const CollectiveCall& collective) = 0;
  virtual void matrix(llvm::IRBuilder<>& builder, const MatrixCall& matrix) = 0;
  virtual void bulkCopy(llvm::IRBuilder<>& builder, llvm::CallInst& call) = 0;

  /// A call of a function that could not be inlined, and such a function's return of a value.
  virtual void helperCall(llvm::IRBuilder<>& builder, llvm::CallInst& call) = 0;
  virtual void returnOfValue(llvm::IRBuilder<>& builder, llvm::ReturnInst& leave) = 0;

  /// A terminator that picks its successor by its first operand.
  virtual void branch(llvm::IRBuilder<>& builder, llvm::Instruction& terminator) = 0;

  /// Anything else. It touches none of the user's memory.
  virtual void computation(llvm::IRBuilder<>& builder, llvm::Instruction& instruction) = 0;
};

class InstructionWalker {
 public:
  /// Records the function's instructions. Any that are added later are instrumentation, and are not walked.
  InstructionWalker(llvm::Function& function, Consumer checker);

  [[nodiscard]] const Accesses& accesses() const { return accesses_; }

  /// In reverse post-order, so each comes after its operands unless it is a phi.
  [[nodiscard]] llvm::ArrayRef<llvm::Instruction*> instructions() const { return instructions_; }

  void walk(Instrumenter& instrumenter) const;

 private:
  void visit(Instrumenter& instrumenter, llvm::Instruction& instruction) const;
  void visitIntrinsic(Instrumenter& instrumenter, llvm::IRBuilder<>& builder, llvm::CallInst& call) const;

  Consumer checker_;
  Accesses accesses_;
  llvm::SmallVector<llvm::Instruction*> instructions_;
};

/// The function with a body that the instruction calls, or null.
llvm::Function* helperCalledBy(const llvm::Instruction& instruction);

}  // namespace heddle::compiler
