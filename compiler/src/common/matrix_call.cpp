#include "common/matrix_call.hpp"

#include "common/ir_tools.hpp"
#include "common/marks.hpp"

namespace heddle::compiler {

llvm::SmallVector<llvm::Value*> MatrixCall::words() const {
  return llvm::to_vector_of<llvm::Value*>(llvm::drop_begin(call_.args(), call_.getFunctionType()->getNumParams()));
}

llvm::AllocaInst* MatrixCall::frameIn(llvm::Function& function, llvm::Type* slot) const {
  constexpr llvm::StringLiteral frameMark = "heddle.matrix.frame";
  llvm::Type* type = llvm::ArrayType::get(slot, std::max<std::size_t>({words().size(), resultWords(), 1}));
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* frame = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (frame != nullptr && frame->getAllocatedType() == type && frame->hasMetadata(frameMark)) return frame;
  }
  llvm::AllocaInst* frame = addVariable(function, type);
  addMark(*frame, frameMark);
  return frame;
}

llvm::SmallVector<llvm::Value*> emitMatrixOperation(llvm::IRBuilder<>& builder, const abi::MatrixOperation& operation,
                                                    llvm::ArrayRef<llvm::Value*> words) {
  assert(words.size() == operation.inputWords());
  llvm::SmallVector<llvm::Value*> arguments{builder.getInt64(operation.word())};
  llvm::append_range(arguments, words);
  llvm::SmallVector<llvm::Value*> results(operation.wordsOf(abi::MatrixOperand::D));
  llvm::Value* all = callIntrinsic(builder, Intrinsic::Matrix, arguments, results.size());
  for (unsigned i = 0; i < results.size(); ++i) results[i] = builder.CreateExtractValue(all, i);
  return results;
}

llvm::SmallVector<llvm::Value*> toWords(llvm::IRBuilder<>& builder, llvm::Value* value) {
  llvm::SmallVector<llvm::Value*> words(value->getType()->getPrimitiveSizeInBits() / 32);
  if (words.size() == 1) return {builder.CreateBitCast(value, builder.getInt32Ty())};
  llvm::Value* all = builder.CreateBitCast(value, llvm::FixedVectorType::get(builder.getInt32Ty(), words.size()));
  for (unsigned i = 0; i < words.size(); ++i) words[i] = builder.CreateExtractElement(all, i);
  return words;
}

llvm::Value* fromWords(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> words, llvm::Type* type) {
  llvm::Type* all =
      words.size() == 1 ? words[0]->getType() : llvm::FixedVectorType::get(words[0]->getType(), words.size());
  return builder.CreateBitCast(buildLanes(builder, all, [&](unsigned lane) { return words[lane]; }), type);
}

}  // namespace heddle::compiler
