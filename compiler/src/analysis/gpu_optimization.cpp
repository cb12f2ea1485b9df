// Does to a kernel's accesses what a GPU's compiler does, so that they are counted as it would issue them: a value that
// is read twice is loaded once, a sum stays in a register, and short loops are unrolled.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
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

/// Reads a piece as wide as the alignment, and returns what stores it.
std::function<void()> readPiece(llvm::IRBuilder<>& builder, llvm::MemIntrinsic& block, llvm::Value* offset,
                                llvm::Align alignment) {
  const std::uint64_t unit = alignment.value();
  llvm::Type* type = unit > 4 ? llvm::FixedVectorType::get(builder.getInt32Ty(), unit / 4)
                              : llvm::cast<llvm::Type>(builder.getIntNTy(8 * unit));
  llvm::Value* source = block.getArgOperand(1);
  llvm::Value* piece = llvm::isa<llvm::MemTransferInst>(block)
                           ? builder.CreateAlignedLoad(type, builder.CreatePtrAdd(source, offset), alignment)
                           : builder.CreateBitCast(builder.CreateVectorSplat(unit, source), type);
  return [=, &builder, &block] {
    builder.CreateAlignedStore(piece, builder.CreatePtrAdd(block.getRawDest(), offset), alignment);
  };
}

void expandAsLoop(llvm::MemIntrinsic& block, llvm::Align alignment) {
  llvm::IRBuilder<> builder(&block);
  llvm::Value* length = builder.CreateZExt(block.getLength(), builder.getInt64Ty());
  llvm::Instruction* jump = llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(length), &block, false);
  builder.SetInsertPoint(jump->getParent());
  jump->eraseFromParent();
  emitLoop(builder, length, alignment.value(),
           [&](llvm::Value* offset) { readPiece(builder, block, offset, alignment)(); });
  builder.CreateBr(block.getParent());
}

/// A copy or a fill becomes accesses as wide as its alignment allows, which the later passes can forward and join.
void expandBlocks(llvm::Function& kernel) {
  constexpr std::uint64_t mostPieces = 64;
  for (llvm::MemIntrinsic* block : instructionsOf<llvm::MemIntrinsic>(kernel)) {
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(block->getLength());
    auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(block);
    llvm::Align alignment = llvm::commonAlignment(std::min(block->getDestAlign().valueOrOne(), widestAccess),
                                                  known != nullptr ? known->getZExtValue() : 1);
    if (copy != nullptr) alignment = std::min(alignment, copy->getSourceAlign().valueOrOne());
    const bool isCounted = spaceReachedBy(block->getRawDest()) != MemorySpace::Other ||
                           (copy != nullptr && spaceReachedBy(copy->getRawSource()) != MemorySpace::Other);
    if (block->isVolatile()) continue;
    if (known != nullptr && known->getZExtValue() / alignment.value() <= mostPieces) {
      llvm::IRBuilder<> builder(block);
      llvm::SmallVector<std::function<void()>> stores;
      for (std::uint64_t at = 0; at < known->getZExtValue(); at += alignment.value())
        stores.push_back(readPiece(builder, *block, builder.getInt64(at), alignment));
      for (const std::function<void()>& store : stores) store();
    } else if (isCounted && !llvm::isa<llvm::MemMoveInst>(block)) {
      expandAsLoop(*block, alignment);
    } else {
      continue;
    }
    block->eraseFromParent();
  }
}

/// While it lives, loops are unrolled as readily as by a GPU's compiler. The pass takes no such parameter.
class EagerUnrolling {
 public:
  EagerUnrolling() { threshold_.addOccurrence(0, "", "2500"); }
  EagerUnrolling(const EagerUnrolling&) = delete;
  EagerUnrolling& operator=(const EagerUnrolling&) = delete;
  ~EagerUnrolling() { threshold_.reset(); }

 private:
  llvm::cl::Option& threshold_ = *llvm::cl::getRegisteredOptions().at("unroll-threshold");
};

}  // namespace

MemorySpace spaceReachedBy(const llvm::Value* pointer) {
  if (pointer->getType()->getPointerAddressSpace() == AddressSpace::Local) return MemorySpace::Local;
  if (pointer->getType()->getPointerAddressSpace() == AddressSpace::Constant) return MemorySpace::Other;
  const auto objects = underlyingObjectsOf(pointer);
  const bool areAlike = !objects.empty() && llvm::all_equal(llvm::map_range(objects, spaceOfObject));
  return areAlike ? spaceOfObject(objects.front()) : MemorySpace::Unknown;
}

void alignCopiesByType(llvm::Module& module) {
  for (llvm::MemTransferInst* copy : instructionsOf<llvm::MemTransferInst>(module)) {
    // A declared array's alignment is no type's, and tells nothing of the other side.
    const auto ofType = [](const llvm::Value* side, llvm::MaybeAlign alignment) {
      return llvm::isa<llvm::GlobalVariable>(llvm::getUnderlyingObject(side)) ? llvm::Align() : alignment.valueOrOne();
    };
    const llvm::Align both = std::max(ofType(copy->getRawDest(), copy->getDestAlign()),
                                      ofType(copy->getRawSource(), copy->getSourceAlign()));
    if (llvm::isa<llvm::GlobalVariable>(llvm::getUnderlyingObject(copy->getRawDest())))
      copy->setDestAlignment(std::max(both, copy->getDestAlign().valueOrOne()));
    if (llvm::isa<llvm::GlobalVariable>(llvm::getUnderlyingObject(copy->getRawSource())))
      copy->setSourceAlignment(std::max(both, copy->getSourceAlign().valueOrOne()));
  }
}

std::vector<std::uint64_t> optimizeAsForGpu(llvm::Function& kernel, bool buffersOverlap) {
  // Not instcombine, which turns sums into bit patterns that hide which addresses are neighbours.
  const std::string tidy = "sroa<preserve-cfg>,early-cse<memssa>,instsimplify,simplifycfg";
  describeCalls(kernel);
  runPasses(kernel, "sroa<preserve-cfg>");
  expandBlocks(kernel);

  std::vector<std::uint64_t> separate = separateMemories(kernel, buffersOverlap);
  const EagerUnrolling eager;
  runPasses(kernel, tidy + ",loop-mssa(loop-rotate,licm),loop-unroll<O3;no-partial;no-runtime;no-peeling>," + tidy +
                        ",gvn,loop-mssa(licm),dse,adce,lower-switch");
  return separate;
}

}  // namespace heddle::compiler
