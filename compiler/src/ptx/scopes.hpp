#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>

#include <vector>

#include "ptx/parser.hpp"

namespace heddle::compiler::ptx {

/// Where a register's value is kept.
struct Register {
  llvm::Value* storage;
  llvm::Type* type;
};

/// A variable in memory.
struct Storage {
  llvm::Value* pointer = nullptr;
  bool isParameter = false;

  [[nodiscard]] llvm::Type* type() const;  ///< Of a parameter.
};

/// The declarations that are still in scope at the end of these statements. A later `asm` statement may use them.
std::vector<Declaration> outlivingDeclarations(const std::vector<Statement>& statements);

/// The names of a function that is being lowered: one of a module's, or one that stands for an `asm` statement.
class Scopes {
 public:
  /// `outliving` has the declarations of the whole module that outlive their statements.
  Scopes(llvm::Function& function, const std::vector<Statement>& statements, llvm::ArrayRef<Declaration> outliving);

  /// Each adds a name to the innermost scope that is open.
  Register addRegister(const std::string& name, llvm::Type* type);
  void addVariable(const std::string& name, Storage storage) { scopes_[open_.back()].variables[name] = storage; }

  void open() { open_.push_back(++opened_); }
  void close();

  /// The register, or its lanes if it is a vector. Empty if there is none of this name.
  llvm::SmallVector<Register, 1> find(llvm::StringRef name);

  /// Throws `Invalid` if the statement has no such label.
  llvm::BasicBlock* label(llvm::StringRef name);

  /// The labels of a `.branchtargets`. Throws `Invalid`.
  [[nodiscard]] const std::vector<std::string>& branchTargets(llvm::StringRef name) const;

  /// Also finds the module's variables and functions. Its pointer is null if there is none of this name.
  [[nodiscard]] Storage findVariable(llvm::StringRef name) const;

  Register carryFlag();

  /// Emits the function's return. An `asm` statement has none.
  std::function<void()> leave;

 private:
  struct Scope {
    std::vector<Declaration> declarations;
    llvm::StringMap<llvm::SmallVector<Register, 1>> registers;
    llvm::StringMap<llvm::BasicBlock*> labels;
    llvm::StringMap<Storage> variables;
    llvm::StringMap<std::vector<std::string>> branchTargets;
    bool isClosed = false;
  };

  Register makeRegister(llvm::Type* type);

  llvm::Function& function_;
  llvm::ArrayRef<Declaration> outliving_;
  std::vector<Scope> scopes_;  // In the order of their opening braces, after the statement's own.
  std::vector<std::size_t> open_{0};
  std::size_t opened_ = 0;
};

}  // namespace heddle::compiler::ptx
