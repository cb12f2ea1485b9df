// Widens read-modify-write atomics. The lanes make them in order. A locked instruction costs tens of cycles, so lanes
// with one address share one, a minimum or maximum that would change nothing makes none, and a lone worker needs no
// lock.

#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "common/abi_access.hpp"
#include "common/marks.hpp"
#include "vector/addresses.hpp"
#include "vector/masked_moves.hpp"
#include "vector/passes.hpp"
#include "vector/widening.hpp"

namespace heddle::compiler {
namespace {

class WideAtomic {
 public:
  WideAtomic(Widening& to, llvm::AtomicRMWInst& update) : to_(to), builder_(to.builder), update_(update) {}

  llvm::Value* emit() {
    const llvm::SyncScope::ID scope = update_.getSyncScopeID();
    if (scope == llvm::SyncScope::SingleThread || scope == llvm::SyncScope::System || !showsOrder(update_))
      return emitWith(scope);
    AbiAccess abi(builder_, to_.function.getArg(ItemHost));
    llvm::Value* isAlone = abi.load(builder_.getInt8Ty(), abi.launch(), offsetof(abi::Launch, hasOneWorker));
    return to_.choose(
        builder_.CreateIsNotNull(isAlone), [&] { return emitWith(llvm::SyncScope::SingleThread); },
        [&] { return emitWith(scope); });
  }

 private:
  llvm::Value* emitWith(llvm::SyncScope::ID scope) {
    const auto one = [&](llvm::Value* place, llvm::Value* operand) {
      llvm::Instruction* made = builder_.CreateAtomicRMW(update_.getOperation(), place, operand, update_.getAlign(),
                                                         update_.getOrdering(), scope);
      made->setMetadata(flushesMark, update_.getMetadata(flushesMark));
      return made;
    };
    llvm::Value* address = update_.getPointerOperand();
    llvm::Value* value = update_.getValOperand();
    const std::optional<llvm::Intrinsic::ID> combiner = update_.use_empty() ? combinerOf(update_) : std::nullopt;
    const bool isUniform = to_.uniformity.of(address).isUniform();
    const auto split = isUniform ? std::nullopt : SplitAddress::of(to_, address);
    const auto lanes = split ? std::optional(split->indexed()) : std::nullopt;

    const auto forLanes = [&](llvm::Value* mask) -> llvm::Value* {
      if (isUniform && combiner) {
        one(to_.first(address), reduceLanes(to_, *combiner, to_.wide(value)));
        return nullptr;
      }
      const auto place = isUniform ? nullptr : to_.spill(lanes ? lanes->indices : to_.wide(address));
      const auto operand = to_.uniformity.of(value).isUniform() ? nullptr : to_.spill(to_.wide(value));
      return to_.forEachLane(
          mask, update_.use_empty() ? builder_.getVoidTy() : update_.getType(), [&](llvm::Value* lane) {
            llvm::Value* at = isUniform ? to_.first(address) : place(lane);
            return one(lanes ? lanes->at(builder_, at) : at, operand ? operand(lane) : to_.first(value));
          });
    };
    if (scope == llvm::SyncScope::SingleThread || !combiner || !isExtremum()) return forLanes(to_.mask);

    // Other workers can only take the word further the same way, so a stale value errs on the safe side.
    llvm::Type* type = to_.widen(update_.getType());
    llvm::Value* found = isUniform
                             ? to_.splat(builder_.CreateLoad(update_.getType(), to_.first(address), true))
                             : moveScattered(to_, type, lanes ? lanes->at(builder_, lanes->indices) : to_.wide(address),
                                             nullptr, to_.mask);
    llvm::Value* changes = to_.within(
        to_.mask, builder_.CreateICmpNE(
                      llvm::buildAtomicRMWValue(update_.getOperation(), builder_, found, to_.wide(value)), found));
    return to_.choose(to_.any(changes), [&] { return forLanes(changes); }, [] { return nullptr; });
  }

  [[nodiscard]] bool isExtremum() const {
    using Op = llvm::AtomicRMWInst;
    return llvm::is_contained({Op::Min, Op::Max, Op::UMin, Op::UMax}, update_.getOperation());
  }

  Widening& to_;
  llvm::IRBuilder<>& builder_;
  llvm::AtomicRMWInst& update_;
};

}  // namespace

llvm::Value* widenAtomic(Widening& to, llvm::AtomicRMWInst& update) { return WideAtomic(to, update).emit(); }

}  // namespace heddle::compiler
