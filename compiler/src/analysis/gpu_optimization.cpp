// Does to a kernel's accesses what a GPU's compiler does, so that they are counted as it would issue them: a value that
// is read twice is loaded once, a sum stays in a register, and aligned neighbours become one wide access.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

#include "analysis/passes.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/memory_access.hpp"

namespace heddle::compiler {
namespace {

MemorySpace spaceOfObject(const llvm::Value* object) {
  const unsigned space = object->getType()->getPointerAddressSpace();
  if (space == AddressSpace::Local) return MemorySpace::Local;
  if (space == AddressSpace::Constant || llvm::isa<llvm::AllocaInst>(object)) return MemorySpace::Other;
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(object)) {
    if (parameter->hasByValAttr()) return MemorySpace::Other;
    return parameter->getParent()->use_empty() ? MemorySpace::Global : MemorySpace::Unknown;
  }
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object))
    return symbolIndexOf(*variable) ? MemorySpace::Global : MemorySpace::Other;
  return MemorySpace::Unknown;
}

/// Waits must stay where the source has them, and a maths function must not keep a load from moving.
void describeCalls(llvm::Function& kernel) {
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(kernel)) {
    const llvm::Function* callee = call->getCalledFunction();
    if (const std::optional<Intrinsic> intrinsic = intrinsicOf(*call)) {
      if (!isWait(*intrinsic)) continue;
      call->setConvergent();
      call->setCannotMerge();
      if (intrinsic == Intrinsic::Matrix) call->setOnlyAccessesInaccessibleMemory();
    } else if (callee != nullptr && callee->isDeclaration() && isHeddles(*callee) && !call->getType()->isVoidTy() &&
               llvm::none_of(call->args(), [](const llvm::Use& one) { return one->getType()->isPointerTy(); })) {
      call->setOnlyReadsMemory();
      call->setDoesNotThrow();
      call->addFnAttr(llvm::Attribute::WillReturn);
    }
  }
}

/// Tells the optimiser that local memory, global memory and each `restrict` parameter lie apart. Unlike `noalias`, the
/// scopes say nothing of barriers.
std::vector<std::uint64_t> separateMemories(llvm::Function& kernel, bool buffersOverlap) {
  llvm::MDBuilder nodes(kernel.getContext());
  llvm::MDNode* domain = nodes.createAnonymousAliasScopeDomain();
  llvm::MapVector<const llvm::Value*, llvm::Metadata*> scopes;
  // The kernel itself stands for local memory, and null for the other arguments' global memory.
  for (const llvm::Value* owner : std::array<const llvm::Value*, 2>{&kernel, nullptr})
    scopes[owner] = nodes.createAnonymousAliasScope(domain);
  std::vector<std::uint64_t> separate;
  for (const llvm::Argument& parameter : kernel.args()) {
    if (buffersOverlap || !kernel.getAttributes().hasParamAttr(parameter.getArgNo(), restrictAttribute)) continue;
    scopes[&parameter] = nodes.createAnonymousAliasScope(domain);
  }
  for (const llvm::Argument& parameter : kernel.args()) {
    if (scopes.size() > 2 && parameter.getType()->isPointerTy() && spaceOfObject(&parameter) == MemorySpace::Global)
      separate.push_back(parameter.getArgNo());
  }
  for (llvm::Instruction* instruction : instructionsOf(kernel)) {
    const std::optional<MemoryAccess> access = MemoryAccess::of(*instruction);
    const MemorySpace space = access ? spaceReachedBy(access->address()) : MemorySpace::Unknown;
    if (space != MemorySpace::Global && space != MemorySpace::Local) continue;
    llvm::SetVector<llvm::Metadata*> own;
    for (const llvm::Value* object : underlyingObjectsOf(access->address()))
      own.insert(scopes[space == MemorySpace::Local ? &kernel : (scopes.contains(object) ? object : nullptr)]);
    llvm::SetVector<llvm::Metadata*> others;
    for (const auto& [owner, scope] : scopes) others.insert(scope);
    others.set_subtract(own);
    instruction->setMetadata(llvm::LLVMContext::MD_alias_scope,
                             llvm::MDNode::get(kernel.getContext(), own.getArrayRef()));
    instruction->setMetadata(llvm::LLVMContext::MD_noalias,
                             llvm::MDNode::get(kernel.getContext(), others.getArrayRef()));
  }
  return separate;
}

/// A copy of a struct becomes accesses as wide as its alignment allows, which the later passes can forward and join.
void expandSmallBlocks(llvm::Function& kernel) {
  constexpr std::uint64_t mostPieces = 64;
  for (llvm::MemIntrinsic* block : instructionsOf<llvm::MemIntrinsic>(kernel)) {
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block->getLength());
    auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(block);
    if (length == nullptr || length->isZero() || block->isVolatile()) continue;
    llvm::Align alignment =
        llvm::commonAlignment(std::min(block->getDestAlign().valueOrOne(), widestAccess), length->getZExtValue());
    if (copy != nullptr) alignment = std::min(alignment, copy->getSourceAlign().valueOrOne());
    const std::uint64_t unit = alignment.value();
    if (length->getZExtValue() / unit > mostPieces) continue;
    llvm::IRBuilder<> builder(block);
    llvm::Type* type = unit > 4 ? llvm::FixedVectorType::get(builder.getInt32Ty(), unit / 4)
                                : llvm::cast<llvm::Type>(builder.getIntNTy(8 * unit));
    llvm::SmallVector<llvm::Value*> pieces;
    for (std::uint64_t at = 0; at < length->getZExtValue(); at += unit) {
      pieces.push_back(copy != nullptr
                           ? builder.CreateAlignedLoad(
                                 type, builder.CreatePtrAdd(copy->getRawSource(), builder.getInt64(at)), alignment)
                           : builder.CreateBitCast(builder.CreateVectorSplat(unit, block->getArgOperand(1)), type));
    }
    for (const auto& [index, piece] : llvm::enumerate(pieces))
      builder.CreateAlignedStore(piece, builder.CreatePtrAdd(block->getRawDest(), builder.getInt64(index * unit)),
                                 alignment);
    block->eraseFromParent();
  }
}

/// A GPU's compiler takes signed overflow for impossible, and so sees that `a[i + 1]` follows `a[i]`. Here such a sum
/// wraps, which only differs for an index that is out of bounds anyway.
void widenIndices(llvm::Function& kernel) {
  for (llvm::SExtInst* extension : instructionsOf<llvm::SExtInst>(kernel)) {
    if (!extension->getSrcTy()->isIntegerTy(32) ||
        !llvm::all_of(extension->users(), llvm::IsaPred<llvm::GetElementPtrInst>))
      continue;
    llvm::SmallVector<llvm::Value*> terms{extension->getOperand(0)};
    for (std::size_t next = 0; next < terms.size() && next < 8; ++next) {
      auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(terms[next]);
      if (sum == nullptr || sum->getOpcode() != llvm::Instruction::Add || !sum->hasOneUse()) continue;
      sum->setHasNoSignedWrap();
      llvm::append_range(terms, sum->operand_values());
    }
  }
}

}  // namespace

MemorySpace spaceReachedBy(const llvm::Value* pointer) {
  if (pointer->getType()->getPointerAddressSpace() == AddressSpace::Local) return MemorySpace::Local;
  if (pointer->getType()->getPointerAddressSpace() == AddressSpace::Constant) return MemorySpace::Other;
  const auto objects = underlyingObjectsOf(pointer);
  const bool areAlike = !objects.empty() && llvm::all_equal(llvm::map_range(objects, spaceOfObject));
  return areAlike ? spaceOfObject(objects.front()) : MemorySpace::Unknown;
}

std::vector<std::uint64_t> optimizeAsForGpu(llvm::Function& kernel, bool buffersOverlap) {
  const std::string tidy = "sroa<preserve-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";
  // The layout aligns them so, and a GPU's assembler too knows where each lies.
  for (llvm::GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.getAddressSpace() == AddressSpace::Local)
      variable.setAlignment(std::max(variable.getAlign().valueOrOne(), widestAccess));
  }
  describeCalls(kernel);
  runPasses(kernel, "sroa<preserve-cfg>");
  expandSmallBlocks(kernel);
  widenIndices(kernel);
  std::vector<std::uint64_t> separate = separateMemories(kernel, buffersOverlap);
  runPasses(kernel, tidy + ",loop-mssa(loop-rotate,licm),loop-unroll<O3;no-partial;no-runtime;no-peeling>," + tidy +
                        ",gvn,loop-mssa(licm),dse,adce,infer-alignment,load-store-vectorizer,dce,lower-switch");
  return separate;
}

}  // namespace heddle::compiler
