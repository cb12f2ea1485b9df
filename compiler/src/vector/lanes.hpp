#pragma once

#include <llvm/IR/IRBuilder.h>

namespace heddle::compiler {

/// Builds with wide values, which have a lane for each work-item. A wide scalar is a vector; a wide vector or aggregate
/// is an aggregate of its wide parts. A null mask stands for all lanes.
class Lanes {
 public:
  Lanes(llvm::LLVMContext& context, unsigned lanes) : builder(context), width(lanes) {}

  [[nodiscard]] llvm::Type* widen(llvm::Type* type) const;
  llvm::Value* splat(llvm::Value* value);

  /// 0, `stride`, twice that, and so on.
  [[nodiscard]] llvm::Constant* steps(llvm::Type* integer, std::int64_t stride) const;

  llvm::Value* blend(llvm::Value* mask, llvm::Value* chosen, llvm::Value* other);
  llvm::Value* extract(llvm::Value* wide, llvm::Type* type, llvm::Value* lane);
  llvm::Value* insert(llvm::Value* wide, llvm::Value* value, llvm::Value* lane);

  /// Lane i of a wide scalar gets the lane i ^ `bits`.
  llvm::Value* flip(llvm::Value* wide, llvm::Value* bits);

  /// Stores a wide scalar, and returns a function that loads one lane: in a loop that is faster than extracting lanes.
  std::function<llvm::Value*(llvm::Value* lane)> spill(llvm::Value* wide);

  /// Whether the wide form of this type is an array in memory, as `spill` needs.
  static bool canSpill(const llvm::Type* type);

  /// Converts between a wide scalar or vector and its order in memory, where consecutive lanes are `pitch` elements
  /// apart.
  llvm::Value* interleave(llvm::Value* wide, unsigned pitch);
  llvm::Value* deinterleave(llvm::Value* flat, llvm::Type* type, unsigned pitch);

  /// Makes one wide vector from one vector for each lane. Their length is a power of two, up to the width.
  llvm::Value* transpose(llvm::ArrayRef<llvm::Value*> vectors);

  llvm::Value* orAll(llvm::Value* mask);
  llvm::Value* bitsOf(llvm::Value* mask);
  llvm::Value* any(llvm::Value* mask);

  /// The lanes of the mask in which the condition holds. Outside the mask the condition may be LLVM's poison.
  llvm::Value* within(llvm::Value* mask, llvm::Value* condition);

  /// Emits a branch. Both arms give a value, or both null.
  llvm::Value* choose(llvm::Value* condition, llvm::function_ref<llvm::Value*()> then,
                      llvm::function_ref<llvm::Value*()> otherwise);

  /// Emits a loop over the lanes of a mask that is not empty, from the first. Returns what they give, made wide.
  llvm::Value* forEachLane(llvm::Value* mask, llvm::Type* result, llvm::function_ref<llvm::Value*(llvm::Value*)> body);

  llvm::BasicBlock* newBlock();

  llvm::IRBuilder<> builder;
  const unsigned width;

 private:
  llvm::Value* partOf(llvm::Value* value, unsigned index);
  llvm::Value* assemble(llvm::Type* type, llvm::function_ref<llvm::Value*(unsigned)> part);
};

}  // namespace heddle::compiler
