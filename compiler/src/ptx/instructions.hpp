#pragma once

// The table of PTX's instructions. Each file of this folder that lowers some has their rows at its end.

#include "ptx/emitter.hpp"

namespace heddle::compiler::ptx {

struct Row {
  llvm::StringLiteral name;
  llvm::StringLiteral types;  ///< Each type among the instruction's modifiers must be one of these.
  void (*lower)(Emitter&);
};

/// The row with the longest name that begins the opcode and that allows its types. Null if there is none.
const Row* rowFor(llvm::StringRef opcode);

llvm::ArrayRef<Row> integerRows();
llvm::ArrayRef<Row> bitRows();
llvm::ArrayRef<Row> videoRows();
llvm::ArrayRef<Row> floatRows();
llvm::ArrayRef<Row> comparisonRows();
llvm::ArrayRef<Row> conversionRows();
llvm::ArrayRef<Row> memoryRows();
llvm::ArrayRef<Row> atomicRows();
llvm::ArrayRef<Row> warpRows();
llvm::ArrayRef<Row> barrierRows();
llvm::ArrayRef<Row> asyncRows();
llvm::ArrayRef<Row> mbarrierRows();
llvm::ArrayRef<Row> bulkCopyRows();
llvm::ArrayRef<Row> clusterRows();
llvm::ArrayRef<Row> matrixRows();
llvm::ArrayRef<Row> wmmaRows();
llvm::ArrayRef<Row> controlRows();

// What the files share.

/// Null if no special register has this name.
Value* readSpecialRegister(Emitter& e, const Operand& named);

Value* readClusterRegister(Emitter& e, llvm::StringRef name, std::optional<unsigned> axis);

/// The same place in the shared memory of the cluster's block with this rank. Both addresses have 64 bits.
Value* addressInBlock(Emitter& e, Value* address, Value* rank);

/// Takes all of an instruction that only steers a cache.
void steerCache(Emitter& e);

/// Refuses the instruction unless warps have 32 lanes.
void requireWarps(const Emitter& e);

/// Takes `.sync.aligned`, and makes the warp's lanes meet.
void convergeWarp(Emitter& e);

/// The comparison of integers that the next modifier names, such as `lt`.
llvm::CmpInst::Predicate takeIntegerComparison(Emitter& e, bool isSigned);

/// The thread's number in its warp. It refuses the instruction unless warps have 32 lanes.
Value* laneNumber(Emitter& e);

/// A sub-group operation of 32-bit operands. With a null mask, the lanes that are here together take part.
Value* warpOperation(Emitter& e, unsigned operation, Value* value, Value* source, Value* mask);

/// Tells the checks of a step such as `__HEDDLE_ARRIVE`.
void hint(Emitter& e, unsigned step, Value* value);

/// The semantics and the scope of an access, such as `.acquire.gpu`.
struct Ordering {
  llvm::AtomicOrdering order;
  unsigned scope;
};

/// `NotAtomic` if the instruction names no semantics.
Ordering takeOrdering(Emitter& e);

Value* loadAtomically(Emitter& e, Value* pointer, unsigned bits, Ordering ordering);
void storeAtomically(Emitter& e, Value* pointer, Value* value, Ordering ordering);

}  // namespace heddle::compiler::ptx
