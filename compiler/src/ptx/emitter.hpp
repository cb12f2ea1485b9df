#pragma once

#include <llvm/ADT/SmallBitVector.h>

#include "ptx/passes.hpp"
#include "ptx/scopes.hpp"
#include "ptx/types.hpp"

namespace heddle::compiler::ptx {

using llvm::Value;

/// What the lowering must know of a statement's surroundings.
struct Setting {
  static Setting of(const InstructionSet& set);
  void noteArrivals(const std::vector<Statement>& statements);
  unsigned subGroupSize = 32;
  unsigned architecture = 80;  ///< The compute capability.
  bool isVolatile = false;
  bool hasArrivals = false;  ///< Somewhere in the module, a warp arrives at a barrier and does not wait.
  bool isModule = false;     ///< It is of a module of PTX, and in no `asm` statement.
};

enum class Space { Generic, Global, Shared, Local, Constant, Parameter };

/// The bits of an integer, a float or a pointer, cut or extended to another such type.
Value* convertBits(llvm::IRBuilder<>& builder, Value* value, llvm::Type* type, bool isSigned = false);

/// The bits of a literal as a value of this type. Throws `Invalid`.
llvm::ConstantInt* literalOf(llvm::IRBuilder<>& builder, const Operand& source, Type type);

/// Convert between a generic address and the small one of shared memory. Both are integers of 64 bits.
Value* toShared(llvm::IRBuilder<>& builder, Value* generic);
Value* fromShared(llvm::IRBuilder<>& builder, Value* address);

/// Emits the statement at the builder's place. Throws `Invalid`.
void lowerStatement(llvm::IRBuilder<>& builder, Scopes& scopes, const Statement& statement, const Setting& setting);

/// One instruction, as its row of the table sees it. The row must take every modifier and use every operand; one that
/// is left over refuses the instruction, so none is ignored.
class Emitter {
 public:
  Emitter(llvm::IRBuilder<>& builder, Scopes& scopes, const Instruction& instruction, const Setting& setting);

  /// Finds the instruction's row, and runs it.
  void lower();

  /// The name of the row, such as "add" or "cp.async".
  [[nodiscard]] llvm::StringRef name() const { return name_; }

  [[nodiscard]] const std::string& opcode() const { return instruction_.opcode; }

  /// Takes the modifier if the instruction has it.
  bool take(llvm::StringRef modifier);

  /// Takes the first modifier that is one of these, and returns it. Empty if there is none.
  llvm::StringRef takeAny(std::initializer_list<llvm::StringRef> modifiers);

  llvm::StringRef takeIf(llvm::function_ref<bool(llvm::StringRef)> matches);

  /// Like `takeAny`, but returns its index, and refuses if there is none.
  unsigned choose(std::initializer_list<llvm::StringRef> modifiers);

  /// Takes the hints about caches, which change no result.
  void takeCacheHints();
  Space takeSpace();

  /// Takes the next type among the modifiers.
  Type takeType();

  [[noreturn]] void refuse() const;
  void require(bool holds) const;
  void requireArchitecture(unsigned first, unsigned last = ~0U) const;

  [[nodiscard]] std::size_t operandCount() const { return instruction_.operands.size(); }
  const Operand& operand(std::size_t index);

  /// The elements of a vector operand, or else the operand alone.
  llvm::SmallVector<Operand, 4> elements(std::size_t index);

  /// The value as an integer of the type's size.
  Value* read(const Operand& source, Type type);
  Value* read(std::size_t index, Type type) { return read(operand(index), type); }
  Value* predicate(std::size_t index) { return read(index, {Type::Kind::Predicate, 1}); }
  std::uint64_t constant(std::size_t index);

  /// A wider register gets the value extended.
  void write(const Operand& target, Value* value, bool isSigned = false);
  void write(std::size_t index, Value* value, bool isSigned = false) { write(operand(index), value, isSigned); }

  /// Writes to operand 0, which may be `d` or `d|p`.
  void writePair(Value* first, Value* second);

  /// The generic pointer that an operand in brackets stands for. A tensor's has its coordinates too.
  Value* address(std::size_t index, Space space, bool isOfTensor = false);

  /// Emits `body` so that it runs only if the condition holds.
  void when(Value* condition, llvm::function_ref<void()> body);
  llvm::BasicBlock* addBlock();

  Value* number(Type type, std::uint64_t value) { return builder.getIntN(type.size(), value); }
  Value* extend(Value* value, Type from, unsigned bits) {
    return builder.CreateIntCast(value, builder.getIntNTy(bits), from.isSigned());
  }

  /// So many bits of an integer, from a constant place up.
  Value* field(Value* value, unsigned low, unsigned bits);

  /// The integer whose lowest bits are the first part's.
  Value* join(llvm::ArrayRef<Value*> parts);

  /// The same for parts of one type, in a way that the checks take for a copy, and not for a computation.
  Value* pack(llvm::ArrayRef<Value*> parts);

  /// The value, kept within what an integer of this type holds. It is signed, and wider than that.
  Value* clampTo(Value* value, Type type);

  llvm::IRBuilder<>& builder;
  Scopes& scopes;
  const Setting& setting;

 private:
  std::optional<Register> registerOf(const Operand& named);

  /// A register's, a variable's or a special register's value, in its own type.
  Value* valueOf(const Operand& named);

  const Instruction& instruction_;
  llvm::StringRef name_;
  llvm::SmallVector<llvm::StringRef> modifiers_;
  llvm::SmallBitVector isUsed_;
};

}  // namespace heddle::compiler::ptx
