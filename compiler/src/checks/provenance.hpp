#pragma once

#include "checks/check_calls.hpp"
#include "checks/check_table.hpp"

namespace heddle::compiler {

/// The operands from which a pointer, or an integer that holds one, may inherit its object.
llvm::SmallVector<llvm::Value*, 2> carriersOf(const llvm::Value& value);

/// Gives each pointer of a function the `abi::Object` that it came from, as a value beside it.
class Provenance {
 public:
  Provenance(CheckCalls& calls, CheckTableBuilder& table) : calls_(calls), table_(table) {}

  /// Tells the checker of a variable that stays in memory.
  void declare(llvm::AllocaInst& variable);

  /// Also takes an integer that was made from a pointer.
  llvm::Value* objectOf(llvm::Value* pointer);

  /// If the value is a pointer, tells the checker its object, since tracking in registers ends here.
  void escape(llvm::IRBuilder<>& builder, llvm::Value* value);

 private:
  llvm::Value* derive(llvm::Value& pointer);
  llvm::Value* identify(llvm::IRBuilder<>& builder, llvm::Value& pointer);

  CheckCalls& calls_;
  CheckTableBuilder& table_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> objects_;
};

}  // namespace heddle::compiler
