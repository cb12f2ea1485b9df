// Atomics, reductions and fences, with their semantics and scopes.

#include "common/intrinsics.hpp"
#include "common/marks.hpp"
#include "ptx/instructions.hpp"
#include "ptx/reals.hpp"

namespace heddle::compiler::ptx {
namespace {

using Order = llvm::AtomicOrdering;

/// The checks take a cluster's scope for the device's.
unsigned takeScope(Emitter& e) {
  const llvm::StringRef scope = e.takeAny({"cta", "cluster", "gl", "gpu", "sys"});
  if (scope == "cta") return __HEDDLE_SCOPE_GROUP;
  return scope == "sys" ? __HEDDLE_SCOPE_SYSTEM : __HEDDLE_SCOPE_DEVICE;
}

/// The half of an order that a load or a store can have.
Ordering sideOf(Ordering ordering, Order side) {
  return {llvm::isAtLeastOrStrongerThan(ordering.order, side) ? side : Order::Monotonic, ordering.scope};
}

/// No hardware instruction is needed: only one thread at a time makes atomics that load and store, on either engine.
Value* exchange128(Emitter& e, Value* pointer, Ordering ordering, bool compares, unsigned operand) {
  auto& builder = e.builder;
  constexpr Type b128{Type::Kind::Bits, 128};
  const std::array halves{pointer, builder.CreateConstGEP1_64(builder.getInt64Ty(), pointer, 1)};
  Value* old = e.join({loadAtomically(e, halves[0], 64, sideOf(ordering, Order::Acquire)),
                       loadAtomically(e, halves[1], 64, sideOf(ordering, Order::Acquire))});
  Value* fresh = e.read(compares ? operand + 1 : operand, b128);
  e.when(compares ? builder.CreateICmpEQ(old, e.read(operand, b128)) : builder.getTrue(), [&] {
    for (const unsigned half : {0, 1})
      storeAtomically(e, halves.at(half), e.field(fresh, 64 * half, 64), sideOf(ordering, Order::Release));
  });
  return old;
}

/// A compare-and-swap loop, for the 16-bit floats.
Value* updateSmallFloat(Emitter& e, Type type, unsigned op, Value* pointer, Value* operand, Ordering ordering) {
  auto& builder = e.builder;
  e.require(op == __HEDDLE_ADD || op == __HEDDLE_MIN || op == __HEDDLE_MAX);
  Reals reals(e, type, false);
  Value* number = reals.widen(operand);
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* loop = e.addBlock();
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* expected = builder.CreatePHI(operand->getType(), 2);
  Value* old = reals.widen(expected);
  // A float has more than twice the digits, so rounding twice is exact rounding.
  Value* result = op == __HEDDLE_ADD ? builder.CreateFAdd(old, number)
                                     : callMaths(e, op == __HEDDLE_MIN ? "fmin" : "fmax", {old, number});
  Value* found = emitAtomic(builder, {__HEDDLE_COMPARE_EXCHANGE, false, ordering.scope, ordering.order}, pointer,
                            reals.narrow(result, __HEDDLE_TO_NEAREST), expected);
  expected->addIncoming(builder.getInt16(0), before);
  expected->addIncoming(found, loop);
  llvm::BasicBlock* after = e.addBlock();
  builder.CreateCondBr(builder.CreateICmpEQ(found, expected), after, loop);
  builder.SetInsertPoint(after);
  return found;
}

Value* updateLane(Emitter& e, Type type, unsigned op, Value* pointer, Value* operand, Ordering ordering) {
  auto& builder = e.builder;
  if (type.isReal() && type.bits == 16) return updateSmallFloat(e, type, op, pointer, operand, ordering);
  e.require(!type.isReal() || op == __HEDDLE_ADD);
  if (type.isReal()) operand = Reals(e, type, false).widen(operand);
  Value* old = emitAtomic(builder, {op, type.isSigned(), ordering.scope, ordering.order}, pointer, operand, nullptr);
  if (old->getType()->isFloatTy()) addMark(*llvm::cast<llvm::Instruction>(old), flushesMark);
  return builder.CreateBitCast(old, builder.getIntNTy(type.bits));
}

/// `atom`, and `red`, which has no result. Each lane of a vector is atomic by itself.
void updateAtomically(Emitter& e) {
  auto& builder = e.builder;
  const bool hasResult = e.name() == "atom";
  const unsigned first = hasResult ? 1 : 0;
  const Type type = e.takeType();
  // These are in the order of `__heddle_operator`.
  const unsigned op = e.choose({"add", "", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  e.takeAny({"v2", "v4", "v8"});
  e.take("noftz");
  e.takeCacheHints();
  Ordering ordering = takeOrdering(e);
  if (ordering.order == Order::NotAtomic) ordering.order = Order::Monotonic;
  Value* pointer = e.address(first, e.takeSpace());
  const bool compares = op == __HEDDLE_COMPARE_EXCHANGE;
  if (compares || type.bits == 128) {
    e.require(hasResult && !type.isReal() && (compares || op == __HEDDLE_EXCHANGE));
    if (type.bits == 128) return e.write(0, exchange128(e, pointer, ordering, compares, 2));
    Value* expected = e.read(2, type);
    return e.write(
        0, emitAtomic(builder, {op, false, ordering.scope, ordering.order}, pointer, e.read(3, type), expected));
  }

  llvm::SmallVector<Value*, 8> operands;
  for (const Operand& source : e.elements(first + 1)) operands.push_back(e.read(source, type));
  e.require(!hasResult || e.elements(0).size() == operands.size() || e.operand(0).kind == Operand::Kind::Sink);
  for (const auto& [index, operand] : llvm::enumerate(operands)) {
    llvm::SmallVector<Value*, 2> olds;
    for (unsigned low = 0; low < type.size(); low += type.bits) {
      Value* place = builder.CreateConstGEP1_64(builder.getInt8Ty(), pointer, (index * type.size() + low) / 8);
      olds.push_back(updateLane(e, type, op, place, e.field(operand, low, type.bits), ordering));
    }
    if (hasResult && e.operand(0).kind != Operand::Kind::Sink) e.write(e.elements(0)[index], e.join(olds));
  }
}

void fence(Emitter& e) {
  const llvm::StringRef semantics = e.takeAny({"sc", "acq_rel", "acquire", "release"});
  const bool isRestricted =
      !e.takeAny({"mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"}).empty();
  unsigned spaces = isRestricted ? __HEDDLE_FENCE_LOCAL : __HEDDLE_FENCE_ALL;
  if (semantics == "acquire") spaces |= __HEDDLE_ONLY_ACQUIRES;
  if (semantics == "release") spaces |= __HEDDLE_ONLY_RELEASES;
  callIntrinsic(e.builder, Intrinsic::Fence, {e.builder.getInt32(spaces), e.builder.getInt32(takeScope(e))});
}

}  // namespace

Ordering takeOrdering(Emitter& e) {
  Ordering ordering{Order::NotAtomic, takeScope(e)};
  for (const auto& [modifier, order] : {std::pair{"relaxed", Order::Monotonic},
                                        {"acquire", Order::Acquire},
                                        {"release", Order::Release},
                                        {"acq_rel", Order::AcquireRelease}}) {
    if (e.take(modifier)) ordering.order = order;
  }
  return ordering;
}

Value* loadAtomically(Emitter& e, Value* pointer, unsigned bits, Ordering ordering) {
  llvm::LoadInst* load = e.builder.CreateAlignedLoad(e.builder.getIntNTy(bits), pointer, llvm::Align(bits / 8));
  load->setAtomic(ordering.order, syncScopeOf(e.builder.getContext(), ordering.scope));
  return load;
}

void storeAtomically(Emitter& e, Value* pointer, Value* value, Ordering ordering) {
  e.builder.CreateAlignedStore(value, pointer, llvm::Align(value->getType()->getIntegerBitWidth() / 8))
      ->setAtomic(ordering.order, syncScopeOf(e.builder.getContext(), ordering.scope));
}

llvm::ArrayRef<Row> atomicRows() {
  constexpr llvm::StringLiteral all = "b16 b32 b64 b128 u32 u64 s32 s64 f32 f64 f16 f16x2 bf16 bf16x2";
  static constexpr auto rows = std::to_array<Row>({
      {"atom", all, updateAtomically},
      {"red", all, updateAtomically},
      {"membar", "", fence},
      {"fence", "", fence},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
