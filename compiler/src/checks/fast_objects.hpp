#pragma once

#include "checks/check_table.hpp"

namespace heddle::compiler {

/// What a pointer may lead to, as far as the code shows.
struct Pointees {
  enum Kind { Argument, Private, Local, Global } kind;  ///< `Argument` is the compiler's own copy of one.
  llvm::SmallVector<const llvm::Value*, 2> objects;     ///< The table's variables, or the private ones.
  bool isLoaded = false;  ///< The pointer may come from memory, and so lead to any global object.
};

/// Throws `Declined` if the pointer's origin is not known, or may be of several kinds.
Pointees pointeesOf(const llvm::Value* pointer);

/// Finds where an access lies in its object, for the fast checks.
class FastObjects {
 public:
  struct Location {
    llvm::Value* offset;
    llvm::Value* bytes;    ///< Of the object.
    llvm::Value* lowBits;  ///< It is aligned as the address is, up to the alignment that was asked about.
    llvm::Value* object;   ///< The `abi::FastCheckedObject`, unless it is private.
    llvm::Value* number;   ///< The variable's index, or `abi::otherDoubt`.
    llvm::Value* shadow;   ///< In a private variable: where the access's unwritten bits are kept.
  };

  /// `prologue` inserts before the kernel's own code.
  FastObjects(llvm::IRBuilder<>& prologue, CheckTableBuilder& table);

  /// The pointer must not be of the kind `Argument`.
  Location locate(llvm::IRBuilder<>& builder, llvm::Value* pointer, llvm::Align alignment);

  /// The `abi::FastCheckState`.
  [[nodiscard]] llvm::Value* state() const { return state_; }

 private:
  /// What goes with a pointer through the code. `Distance` is from `Start`, and `Origin` from there to the object.
  enum Part { Start, Distance, Origin, Bytes, Object, Number, Shadow, Parts };
  using Trace = std::array<llvm::Value*, Parts>;

  Trace traceOf(llvm::Value* pointer);
  Trace traceOfRoot(llvm::Value* root);
  Trace traceOfChoice(llvm::Instruction& choice);

  llvm::IRBuilder<>& prologue_;
  CheckTableBuilder& table_;
  llvm::Value* state_;
  llvm::Value* objects_;
  llvm::DenseMap<llvm::Value*, Trace> traces_;
};

}  // namespace heddle::compiler
