// Rewrites what the fast checks have no rule for into what they have. A path that cannot be rewritten bails out, so
// only a launch that takes it pays. The rewrites change the number of accesses and their callers, which the race
// detector's findings would show.

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "checks/function_checks.hpp"
#include "checks/provenance.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/refusal.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

/// Past this, compiling the fast checks would take longer than it saves.
constexpr std::size_t mostInstructions = 30000;

/// Of the unoptimised code. It lets a small function go about twenty calls deep.
constexpr std::size_t mostInlinedRecursion = 600;

void bailOutInsteadOf(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  bailOutIf(builder, builder.getTrue());
  replaceAndErase(call, call.use_empty() ? nullptr : llvm::Constant::getNullValue(call.getType()));
}

/// Inlines recursive calls, the shallowest first, and bails out of those that are left.
void unrollRecursion(llvm::Function& kernel) {
  const auto recursive = recursiveFunctions(*kernel.getParent());
  if (recursive.empty() || recursive.contains(&kernel)) return;
  for (std::size_t inlined = 0, before = ~0ULL; std::exchange(before, inlined) != inlined;) {
    inlineCalls(kernel, [&](llvm::Function& callee) { return !recursive.contains(&callee); });
    for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(kernel)) {
      if (!recursive.contains(call->getCalledFunction())) continue;
      inlined += call->getCalledFunction()->getInstructionCount();
      llvm::InlineFunctionInfo unused;
      if (inlined > mostInlinedRecursion && before > 0) {
        bailOutInsteadOf(*call);
      } else if (!llvm::InlineFunction(*call, unused, false, nullptr, /*InsertLifetime=*/false).isSuccess()) {
        throw Declined{"recursion"};
      }
    }
  }
}

bool fillsVariable(const llvm::MemIntrinsic& block) {
  const auto objects = underlyingObjectsOf(block.getRawDest());
  return llvm::isa<llvm::MemSetInst>(block) && llvm::isa<llvm::ConstantInt>(block.getLength()) &&
         !llvm::cast<llvm::ConstantInt>(block.getLength())->isZero() && objects.size() == 1 &&
         llvm::isa<llvm::AllocaInst>(objects.front());
}

bool mayRace(const llvm::MemIntrinsic* block) {
  const auto cannotRace = [](const llvm::Value* object) {
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object);
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(object);
    return llvm::isa<llvm::AllocaInst>(object) || (variable != nullptr && variable->isConstant()) ||
           (parameter != nullptr && parameter->hasByValAttr());
  };
  return llvm::any_of(block->args(), [&](const llvm::Value* operand) {
    if (!operand->getType()->isPointerTy()) return false;
    const auto objects = underlyingObjectsOf(operand);
    return objects.empty() || !llvm::all_of(objects, cannotRace);
  });
}

bool mayOverlap(const llvm::MemTransferInst& copy) {
  const auto targets = underlyingObjectsOf(copy.getRawDest());
  const auto sources = underlyingObjectsOf(copy.getRawSource());
  return targets.size() != 1 || sources.size() != 1 || targets == sources ||
         !(llvm::isa<llvm::AllocaInst>(targets.front()) || llvm::isa<llvm::AllocaInst>(sources.front()));
}

/// The assumptions become checks: of the alignment that the call claims, and that a forward copy is right.
void expandToLoop(llvm::MemIntrinsic& block) {
  if (block.isVolatile()) throw Declined{"a volatile copy"};
  llvm::IRBuilder<> builder(&block);
  const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&block);
  llvm::Value* bytes = builder.CreateZExt(block.getLength(), builder.getInt64Ty());
  const auto number = [&](llvm::Value* pointer) { return builder.CreatePtrToInt(pointer, builder.getInt64Ty()); };
  std::uint64_t unit =
      1ULL << std::min(2U, llvm::computeKnownBits(bytes, block.getDataLayout()).countMinTrailingZeros());
  for (unsigned side = 0; side < (copy != nullptr ? 2 : 1); ++side) {
    const std::uint64_t alignment = std::min(block.getParamAlign(side).valueOrOne(), widestAccess).value();
    unit = std::min(unit, alignment);
    if (alignment > unit)
      builder.CreateAssumption(
          builder.CreateIsNull(builder.CreateAnd(number(block.getArgOperand(side)), alignment - 1)));
  }
  if (copy != nullptr && mayOverlap(*copy)) {
    llvm::Value* ahead = builder.CreateSub(number(copy->getRawDest()), number(copy->getRawSource()));
    builder.CreateAssumption(builder.CreateOr(builder.CreateICmpUGE(ahead, bytes), builder.CreateIsNull(ahead)));
  }

  llvm::Type* type = builder.getIntNTy(8 * unit);
  llvm::Value* count = builder.CreateUDiv(bytes, builder.getInt64(unit));
  const auto [body, index] = llvm::SplitBlockAndInsertSimpleForLoop(
      count, llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(count), &block, false));
  // Its counter claims not to overflow, which would be checked.
  for (llvm::User* step : index->users()) llvm::cast<llvm::Instruction>(step)->dropPoisonGeneratingFlags();
  builder.SetInsertPoint(body);
  builder.SetCurrentDebugLocation(block.getDebugLoc());
  llvm::Value* value = copy != nullptr
                           ? builder.CreateLoad(type, builder.CreateGEP(type, copy->getRawSource(), index))
                           : builder.CreateBitCast(builder.CreateVectorSplat(unit, block.getArgOperand(1)), type);
  builder.CreateStore(value, builder.CreateGEP(type, block.getRawDest(), index));
  block.eraseFromParent();
}

/// Makes an integer that derives from one local variable's address, as a shared address of PTX does, an offset in it.
void restorePointer(llvm::IntToPtrInst& cast) {
  llvm::SetVector<llvm::Value*> sources;
  sources.insert(cast.getOperand(0));
  llvm::SmallSetVector<llvm::Value*, 2> roots;
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const auto carriers = carriersOf(*sources[next]);
    sources.insert(carriers.begin(), carriers.end());
    if (carriers.empty() && sources[next]->getType()->isPointerTy()) roots.insert(sources[next]);
  }
  if (roots.size() != 1 || !llvm::isa<llvm::GlobalVariable>(roots[0]) ||
      roots[0]->getType()->getPointerAddressSpace() != AddressSpace::Local)
    return;
  llvm::IRBuilder<> builder(&cast);
  llvm::Value* start = builder.CreateAddrSpaceCast(roots[0], cast.getType());
  llvm::Value* offset = builder.CreateSub(builder.CreateZExt(cast.getOperand(0), builder.getInt64Ty()),
                                          builder.CreatePtrToInt(start, builder.getInt64Ty()));
  replaceAndErase(cast, builder.CreatePtrAdd(start, offset));
}

}  // namespace

void exposeToFastChecks(llvm::Function& kernel, bool watches) {
  if (watches && !recursiveFunctions(*kernel.getParent()).empty()) throw Declined{"recursion beside a race or a fence"};
  unrollRecursion(kernel);
  exposeToChecks(kernel);
  if (watches && llvm::any_of(instructionsOf<llvm::MemIntrinsic>(kernel), mayRace))
    throw Declined{"a copy or a fill beside a race or a fence"};
  if (kernel.getInstructionCount() > mostInstructions) throw Declined{"too much code"};
  // A bail-out could not take the text back.
  for (llvm::CallInst* print : callsIn(kernel, Intrinsic::Print)) bailOutInsteadOf(*print);
  shareConstantTables(kernel);
  for (llvm::IntToPtrInst* cast : instructionsOf<llvm::IntToPtrInst>(kernel)) restorePointer(*cast);
  for (llvm::MemIntrinsic* block : instructionsOf<llvm::MemIntrinsic>(kernel)) {
    if (!fillsVariable(*block)) lowerSmallBlock(*block);
  }
  for (llvm::MemIntrinsic* block : instructionsOf<llvm::MemIntrinsic>(kernel)) {
    if (!fillsVariable(*block)) expandToLoop(*block);
  }
}

}  // namespace heddle::compiler
