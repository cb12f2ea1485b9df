// Permutes lanes by indices that are known only at run time. LLVM has no operation for that, and compiles the lane by
// lane form to a store of the whole vector for each lane, so on x86 this uses the CPU's own instruction.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <llvm/MC/MCSubtargetInfo.h>
#include "common/ir_tools.hpp"
#include "vector/widening.hpp"

namespace heddle::compiler {
namespace {

/// The words that one instruction permutes, or 0 if there is none.
unsigned nativeLanes(const Widening& to) {
  const llvm::MCSubtargetInfo& cpu = *to.machine.getMCSubtargetInfo();
  if (!cpu.getTargetTriple().isX86()) return 0;
  if (to.width >= 16 && cpu.checkFeatures("+avx512f")) return 16;
  return to.width >= 8 && cpu.checkFeatures("+avx2") ? 8 : 0;
}

llvm::Value* permuteWords(Widening& to, llvm::Value* words, llvm::Value* sources, unsigned native) {
  llvm::IRBuilder<>& builder = to.builder;
  const auto piece = [&](llvm::Value* whole, unsigned first) {
    return builder.CreateShuffleVector(whole, llvm::createSequentialMask(first, native, 0));
  };
  const auto instruction = native == 16 ? llvm::Intrinsic::x86_avx512_permvar_si_512 : llvm::Intrinsic::x86_avx2_permd;
  llvm::SmallVector<llvm::Value*> results;
  for (unsigned first = 0; first < to.width; first += native) {
    llvm::Value* indices = piece(sources, first);
    llvm::Value* result = nullptr;
    for (unsigned from = 0; from < to.width; from += native) {
      llvm::Value* picked = builder.CreateIntrinsic(instruction, {}, {piece(words, from), indices});
      result = from == 0 ? picked
                         : builder.CreateSelect(
                               builder.CreateICmpUGE(indices, llvm::ConstantInt::get(indices->getType(), from)), picked,
                               result);
    }
    results.push_back(result);
  }
  return results.size() == 1 ? results.front() : llvm::concatenateVectors(builder, results);
}

}  // namespace

llvm::Value* permuteLanes(Widening& to, llvm::Value* wide, llvm::Value* sources) {
  llvm::IRBuilder<>& builder = to.builder;
  const unsigned native = nativeLanes(to);
  if (native == 0 || !sources->getType()->isVectorTy()) {
    return buildLanes(builder, sources->getType()->getWithNewType(wide->getType()->getScalarType()),
                      [&](unsigned i) { return builder.CreateExtractElement(wide, laneOf(builder, sources, i)); });
  }
  // An idle lane may be poison, which must not spread to the others.
  wide = builder.CreateFreeze(wide);
  const auto permuted = [&](llvm::Value* part) {
    return builder.CreateZExt(permuteWords(to, builder.CreateTrunc(part, sources->getType()), sources, native),
                              wide->getType());
  };
  if (wide->getType() == sources->getType()) return permuted(wide);
  return builder.CreateOr(permuted(wide), builder.CreateShl(permuted(builder.CreateLShr(wide, 32)), 32));
}

}  // namespace heddle::compiler
