#pragma once

#include <llvm/IR/Instructions.h>

#include <string>
#include <vector>

#include "translate/passes.hpp"

namespace heddle::compiler {

/// The scalars of a value, in order. Vectors and aggregates have no form of their own in the emitted code.
using Scalars = std::vector<std::string>;
llvm::SmallVector<llvm::Type*> scalarTypesOf(llvm::Type* type);

/// An integer of 128 bits is kept like a vector of two words.
llvm::Type* splitIfWide(llvm::Type* type);

/// A C string literal that means these bytes, whatever they are.
std::string literalOf(llvm::StringRef text);

/// The emitted kernel's variables and statements so far. Integers are unsigned, and as wide as C allows; pointers
/// point to bytes.
class CValues {
 public:
  CValues(llvm::Function& kernel, const protocol::TranslateRequest& request);

  const protocol::TranslateRequest& request;
  std::string declarations;
  std::string statements;

  /// The instruction that is being written.
  const llvm::Instruction* place = nullptr;

  [[nodiscard]] Memory memoryOf(const llvm::Value& pointer) const { return memories_.lookup(&pointer); }

  /// The address space's keyword and a blank, or nothing.
  [[nodiscard]] std::string qualifierOf(Memory memory) const;

  /// The C type of a scalar. A pointer's address space is that of `owner`, the value that it belongs to.
  [[nodiscard]] std::string typeOf(llvm::Type* scalar, const llvm::Value* owner = nullptr) const;

  /// A new name, after the user's own for the value if it has one.
  std::string nameFor(const llvm::Value& value, llvm::StringRef fallback = "t");
  void suggestName(const llvm::Value& value, llvm::StringRef name) { names_.try_emplace(&value, name); }

  /// Declares a variable for each scalar of the value.
  Scalars declare(const llvm::Value& value);

  const Scalars& of(const llvm::Value* value);
  void bind(const llvm::Value& value, Scalars scalars) { scalars_[&value] = std::move(scalars); }

  /// Gives the value variables of its own, set to these expressions.
  void define(const llvm::Value& value, const Scalars& expressions);
  void add(const std::string& statement) { statements += "  " + statement + "\n"; }

  // Conversions of one scalar's expression.
  [[nodiscard]] std::string asSigned(const std::string& value, llvm::Type* type) const;
  [[nodiscard]] std::string narrowed(const std::string& value, llvm::Type* type) const;
  [[nodiscard]] static std::string bitsOf(const std::string& value, llvm::Type* type);
  [[nodiscard]] std::string fromBits(const std::string& bits, llvm::Type* type, const llvm::Value* owner) const;

  /// The scalars of `from` for use in `by`, with pointers cast to the address space of `by`.
  [[nodiscard]] Scalars adopted(const llvm::Value* from, const llvm::Value& by);

 private:
  void appendConstant(const llvm::Constant& value, Scalars& scalars);

  Memories memories_;
  llvm::DenseMap<const llvm::Value*, llvm::StringRef> names_;
  std::unordered_map<const llvm::Value*, Scalars> scalars_;
  unsigned count_ = 0;
};

// Each writes one kind of instruction, and says whether it was of its kind.
bool writeWideComputation(CValues& values, const llvm::Instruction& instruction);  // c_wide_integers.cpp
bool writeComputation(CValues& values, const llvm::Instruction& instruction);      // c_arithmetic.cpp
bool writeAccess(CValues& values, const llvm::Instruction& instruction);           // c_accesses.cpp
void writeAssembly(CValues& values, const llvm::CallInst& call);
bool writeCall(CValues& values, const llvm::CallInst& call, protocol::TranslateReply& reply);  // c_calls.cpp
bool writeIntrinsic(CValues& values, const llvm::CallInst& call);                              // c_intrinsics.cpp

}  // namespace heddle::compiler
