// Puts in the quick checks of screen_abi.hpp. They must doubt whatever the full checks would report, and may doubt
// more: any read of unwritten shared memory, and any order of accesses that barriers alone do not give.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include "checks/function_checks.hpp"
#include "checks/screen_objects.hpp"
#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/passes.hpp"
#include "screen_abi.hpp"
#include "stages.hpp"

namespace heddle::compiler {
namespace {

namespace stamp = abi::stamp;

/// Past these, compiling the screen would take longer than it saves.
constexpr std::size_t mostTouches = 1500;
constexpr std::size_t mostInstructions = 30000;

std::uint64_t constantBehindMarks(const llvm::Value* value) {
  while (const auto* mark = llvm::dyn_cast<llvm::FreezeInst>(value)) value = mark->getOperand(0);
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value)) return constant->getZExtValue();
  throw NeedsFibers{"a meeting whose kind is chosen at run time"};
}

class ScreenBuilder {
 public:
  ScreenBuilder(llvm::IRBuilder<>& prologue, ScreenObjects& objects, Taints& taints, std::uint64_t groupSize)
      : builder_(prologue.getContext()), objects_(objects), taints_(taints), groupSize_(groupSize) {
    llvm::Function& kernel = *prologue.GetInsertBlock()->getParent();
    llvm::Type* word = prologue.getInt32Ty();
    number_ = prologue.CreateShl(prologue.CreateTrunc(emitQuery(prologue, __HEDDLE_LOCAL_LINEAR_ID, 0), word),
                                 stamp::numberShift);
    groupStart_ = AbiAccess(prologue).load(word, objects.screen(), offsetof(abi::Screen, groupStart));
    prologue.CreateStore(groupStart_, globalEpoch_ = addVariable(kernel, word));
    prologue.CreateStore(prologue.getInt32(1U << stamp::numberShift), localEpoch_ = addVariable(kernel, word));
  }

  void visit(llvm::Instruction& instruction, const Accesses& accesses) {
    builder_.SetInsertPoint(&instruction);
    if (const auto* access = accesses.find(&instruction); access != accesses.end()) {
      screenAccess(instruction, access->second.access);
    } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      screenBlock(*block);
    } else if (intrinsicOf(instruction)) {
      screenIntrinsic(llvm::cast<llvm::CallInst>(instruction));
    } else if (instruction.isTerminator() && instruction.getNumSuccessors() > 1) {
      requireWritten(instruction.getOperand(0));
    } else {
      taints_.propagate(instruction);
      if (auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction))
        findMishaps(builder_, *operation, [&](abi::Mishap, llvm::Value* happens) { forbid(anyOf(builder_, happens)); });
      instruction.dropPoisonGeneratingFlags();
    }
  }

 private:
  void forbid(llvm::Value* doubt) {
    if (doubt == builder_.getFalse()) return;
    callIntrinsic(builder_, Intrinsic::Doubt, doubt)->setOnlyAccessesInaccessibleMemory();
  }

  void requireWritten(llvm::Value* value) { forbid(anyOf(builder_, taints_.of(value).mask)); }

  ScreenObjects::Place admit(llvm::Value* pointer, std::uint64_t bytes, llvm::Align alignment) {
    requireWritten(pointer);
    const ScreenObjects::Place place = objects_.locate(builder_, pointer);
    if (place.offset == nullptr) return place;
    llvm::Value* limit =
        builder_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, place.bytes, builder_.getInt64(bytes - 1));
    // The full checks align a private variable to 16 bytes.
    if (place.shadow != nullptr && alignment > 16) throw NeedsFibers{"a private variable of long vectors"};
    llvm::Value* low = place.shadow ? place.offset : builder_.CreatePtrToInt(pointer, builder_.getInt64Ty());
    forbid(builder_.CreateOr(builder_.CreateICmpUGE(place.offset, limit),
                             builder_.CreateIsNotNull(builder_.CreateAnd(low, alignment.value() - 1))));
    return place;
  }

  /// Memory is followed by the byte, so a value with any unwritten bit is kept as all unwritten.
  llvm::Value* smeared(llvm::Value* value) {
    llvm::Value* mask = taints_.of(value).mask;
    return builder_.CreateSExt(builder_.CreateIsNotNull(mask), mask->getType());
  }

  void screenAccess(llvm::Instruction& instruction, const abi::Access& access) {
    const ScreenObjects::Place place = admit(addressOf(instruction), access.bytes, alignmentOf(instruction));
    if (place.shadow != nullptr) {
      if (instruction.isAtomic()) throw NeedsFibers{"an atomic on a private variable"};
      if (llvm::isa<llvm::StoreInst>(instruction)) {
        builder_.CreateAlignedStore(smeared(instruction.getOperand(0)), place.shadow, alignmentOf(instruction));
      } else {
        taints_.set(&instruction, {builder_.CreateAlignedLoad(maskTypeOf(instruction.getType()), place.shadow,
                                                              alignmentOf(instruction)),
                                   builder_.getInt64(0)});
      }
      return;
    }
    llvm::for_each(instruction.operand_values(), [&](llvm::Value* operand) { requireWritten(operand); });
    if (place.stamps == nullptr) return;
    const abi::Stamp plain = abi::modifies(access.kind) ? stamp::write : stamp::read;
    const abi::Stamp inGroup = instruction.isAtomic() ? stamp::atomic : plain;
    const bool isGroupAtomic = access.kind == abi::AccessKind::GroupAtomic ||
                               (access.kind == abi::AccessKind::AtomicRead && hasGroupScope(instruction));
    touch(place, access.bytes,
          place.isLocal ? inGroup : inGroup | (isGroupAtomic ? stamp::write : inGroup) << stamp::launchShift);
  }

  void touch(const ScreenObjects::Place& place, std::uint64_t bytes, abi::Stamp kinds) {
    const std::uint64_t spread = sizeof(abi::Stamp) / objects_.granule();
    llvm::Value* epoch = builder_.CreateLoad(builder_.getInt32Ty(), place.isLocal ? localEpoch_ : globalEpoch_);
    llvm::Value* first =
        builder_.CreatePtrAdd(place.stamps, builder_.CreateMul(place.offset, builder_.getInt64(spread)));
    for (std::uint64_t at = 0; at < bytes; at += objects_.granule()) {
      if (++touches_ > mostTouches) throw NeedsFibers{"too many accesses to screen"};
      callIntrinsic(builder_, Intrinsic::Touch,
                    {builder_.CreatePtrAdd(first, builder_.getInt64(at * spread)), builder_.getInt32(kinds),
                     builder_.CreateAdd(epoch, number_), epoch, groupStart_})
          ->setOnlyAccessesInaccessibleMemory();
    }
  }

  /// Small copies have become loads and stores. What is left must fill a private variable.
  void screenBlock(llvm::MemIntrinsic& block) {
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block.getLength());
    auto* fill = llvm::dyn_cast<llvm::MemSetInst>(&block);
    llvm::Value* shadow =
        fill != nullptr && length != nullptr && !length->isZero()
            ? admit(fill->getRawDest(), length->getZExtValue(), fill->getDestAlign().valueOrOne()).shadow
            : nullptr;
    if (shadow == nullptr) throw NeedsFibers{"a long copy or fill"};
    builder_.CreateMemSet(shadow, smeared(fill->getValue()), block.getLength(), {});
  }

  void passBarrier(std::uint64_t spaces) {
    for (llvm::Value* epoch : {localEpoch_, globalEpoch_}) {
      if ((spaces & (epoch == localEpoch_ ? __HEDDLE_FENCE_LOCAL : __HEDDLE_FENCE_GLOBAL)) == 0) continue;
      llvm::Value* next = builder_.CreateAdd(builder_.CreateLoad(builder_.getInt32Ty(), epoch),
                                             builder_.getInt32(groupSize_ << stamp::numberShift));
      forbid(builder_.CreateICmpUGE(next, builder_.getInt32(stamp::end)));
      builder_.CreateStore(next, epoch);
      if (epoch == globalEpoch_)
        builder_.CreateStore(
            next, builder_.CreatePtrAdd(objects_.screen(), builder_.getInt64(offsetof(abi::Screen, lastEpoch))));
    }
  }

  void screenCollective(llvm::CallInst& call) {
    const std::uint64_t operation = constantBehindMarks(call.getArgOperand(0));
    const bool isShuffle = (operation & 0xFF) == __HEDDLE_SHUFFLE;
    const bool isGroupWide = intrinsicOf(call) == Intrinsic::GroupCollective;
    llvm::for_each(llvm::drop_begin(call.args(), isShuffle && !isGroupWide ? 2 : 1),
                   [&](llvm::Value* operand) { requireWritten(operand); });
    if (isGroupWide && isShuffle) forbid(builder_.CreateICmpUGE(call.getArgOperand(2), builder_.getInt64(groupSize_)));
    if (isGroupWide && (operation & __HEDDLE_FENCED) != 0) passBarrier(__HEDDLE_FENCE_ALL);
    if (isGroupWide || !isShuffle) return;
    // A lane that takes no part gives all ones.
    auto* masks = llvm::cast<llvm::CallInst>(call.clone());
    masks->setArgOperand(1, taints_.of(call.getArgOperand(1)).mask);
    taints_.set(&call, {builder_.Insert(masks), builder_.getInt64(0)});
  }

  void screenIntrinsic(llvm::CallInst& call) {
    switch (*intrinsicOf(call)) {
      case Intrinsic::Barrier: passBarrier(constantBehindMarks(call.getArgOperand(0))); break;
      case Intrinsic::GroupCollective:
      case Intrinsic::SubGroupCollective: screenCollective(call); break;
      case Intrinsic::Bound:
        llvm::for_each(call.args(), [&](llvm::Value* operand) { requireWritten(operand); });
        forbid(builder_.CreateICmpUGE(call.getArgOperand(1), call.getArgOperand(2)));
        break;
      case Intrinsic::Print:
      case Intrinsic::BeginCopy: throw NeedsFibers{"a print or an asynchronous copy"};
      default: break;
    }
  }

  llvm::IRBuilder<> builder_;
  ScreenObjects& objects_;
  Taints& taints_;
  std::uint64_t groupSize_;
  llvm::Value* number_;
  llvm::Value* groupStart_;
  llvm::Value* localEpoch_;
  llvm::Value* globalEpoch_;
  std::size_t touches_ = 0;
};

}  // namespace

std::uint64_t addScreen(llvm::Function& kernel, const protocol::NativeRequest& request) {
  if (exposeToChecks(kernel).size() > 1) throw NeedsFibers{"recursion"};
  if (kernel.getInstructionCount() > mostInstructions) throw NeedsFibers{"too much code to screen"};
  for (llvm::MemTransferInst* copy : instructionsOf<llvm::MemTransferInst>(kernel)) lowerSmallBlock(*copy);
  CheckTableBuilder table(kernel);
  table.addSharedVariables();
  const Accesses accesses = classifyAccesses(kernel);
  llvm::SmallVector<llvm::Instruction*> instructions;
  llvm::SmallVector<llvm::Value*> sources;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel))
    llvm::append_range(instructions, llvm::make_pointer_range(*block));
  llvm::copy_if(instructions, std::back_inserter(sources), [&](llvm::Instruction* one) {
    return one->hasMetadata(unwrittenMark) || intrinsicOf(*one) == Intrinsic::SubGroupCollective ||
           (accesses.contains(one) && llvm::any_of(originsOf(addressOf(*one)), llvm::IsaPred<llvm::AllocaInst>));
  });
  const Taints::Conditions noChoices;
  Taints taints(table, sources, noChoices);
  instrumentFutileWaits(kernel);
  if (!callsIn(kernel, Intrinsic::Lap).empty()) throw NeedsFibers{"a loop that may wait"};

  kernel.getEntryBlock().splitBasicBlock(startOf(kernel));
  llvm::IRBuilder<> prologue(kernel.getEntryBlock().getTerminator());
  ScreenObjects objects(prologue, table, llvm::to_vector(llvm::make_first_range(accesses)));
  ScreenBuilder screen(prologue, objects, taints, request.localSize[0] * request.localSize[1] * request.localSize[2]);
  for (llvm::Instruction* instruction : instructions) screen.visit(*instruction, accesses);
  taints.completePhis();
  table.emit();
  kernel.addFnAttr(checkedAttribute);
  return objects.granule();
}

}  // namespace heddle::compiler
