#pragma once

#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {

/// The word of an `mbarrier`, with the fields of `abi::mbarrier`. No other thread runs between its load and its store.
class MemoryBarrier {
 public:
  MemoryBarrier(Emitter& e, Value* pointer, bool isRelaxed = false);

  /// Takes the instruction's type, semantics and state space.
  static MemoryBarrier at(Emitter& e, unsigned addressIndex);

  static Value* pendingOf(Emitter& e, Value* word);

  void initialize(Value* count);
  Value* load();

  /// Counts arrivals, of which `dropped` will not come again, and bytes to wait for. Returns the old word.
  Value* update(Value* arrivals, Value* dropped, Value* bytes, std::optional<unsigned> step);

  /// Counts the bytes of the running asynchronous operation as arrived, and ends that operation.
  void completeOperation(Value* bytes);

  /// Whether the phase of this parity is over.
  Value* hasCompleted(Value* parity);

 private:
  Value* pack(Value* expected, Value* pending, Value* bytes, Value* phase);
  Value* keyOf(Value* parity);

  Emitter& e_;
  llvm::IRBuilder<>& builder_;
  bool isRelaxed_;
  Value* pointer_;
};

}  // namespace heddle::compiler::ptx
