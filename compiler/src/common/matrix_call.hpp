#pragma once

#include <llvm/IR/IRBuilder.h>

#include "common/intrinsics.hpp"
#include "matrices.hpp"

namespace heddle::compiler {

/// A call of `Intrinsic::Matrix` or `MatrixLanes`. It takes the operation and then a lane's words, and gives an array
/// of the result's. `MatrixLanes` has its site and the lane's linear id after the operation.
class MatrixCall {
 public:
  explicit MatrixCall(llvm::CallInst& call) : call_(call) {}

  [[nodiscard]] llvm::CallInst& call() const { return call_; }
  [[nodiscard]] abi::MatrixOperation operation() const { return abi::MatrixOperation::of(constantArgument(call_, 0)); }
  [[nodiscard]] llvm::SmallVector<llvm::Value*> words() const;
  [[nodiscard]] unsigned resultWords() const { return call_.getType()->getArrayNumElements(); }

  /// An array with a slot for each word, and for each of the result's. A function's calls share these variables.
  [[nodiscard]] llvm::AllocaInst* frameIn(llvm::Function& function, llvm::Type* slot) const;

 private:
  llvm::CallInst& call_;
};

/// Returns the words of D.
llvm::SmallVector<llvm::Value*> emitMatrixOperation(llvm::IRBuilder<>& builder, const abi::MatrixOperation& operation,
                                                    llvm::ArrayRef<llvm::Value*> words);

/// A number or a vector as 32-bit words, from its lowest bits up, and the way back.
llvm::SmallVector<llvm::Value*> toWords(llvm::IRBuilder<>& builder, llvm::Value* value);
llvm::Value* fromWords(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> words, llvm::Type* type);

}  // namespace heddle::compiler
