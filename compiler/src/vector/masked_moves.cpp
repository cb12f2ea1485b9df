#include "vector/masked_moves.hpp"

#include "common/ir_tools.hpp"

namespace heddle::compiler {
namespace {

const llvm::Align anyAlignment;

/// Moves one element after another, through a copy of the vector. Idle elements are moved onto themselves.
llvm::Value* moveInLoop(Widening& to, llvm::Type* type, llvm::Value* start, llvm::Value* value, llvm::Value* mask) {
  llvm::IRBuilder<>& builder = to.builder;
  llvm::Type* element = type->getScalarType();
  llvm::Value* copy = addVariable(to.function, type);
  if (value != nullptr) builder.CreateStore(value, copy);
  const auto isActive = to.spill(builder.CreateSExt(mask, mask->getType()->getWithNewBitWidth(8)));
  emitLoop(builder, builder.getInt64(laneCount(type)), 1, [&](llvm::Value* index) {
    llvm::Value* own = builder.CreateGEP(element, copy, index);
    llvm::Value* theirs = builder.CreateAddrSpaceCast(builder.CreateGEP(element, start, index), own->getType());
    theirs = builder.CreateSelect(builder.CreateIsNull(isActive(index)), own, theirs);
    builder.CreateAlignedStore(builder.CreateAlignedLoad(element, value ? own : theirs, anyAlignment),
                               value ? theirs : own, anyAlignment);
  });
  return value != nullptr ? nullptr : builder.CreateLoad(type, copy);
}

/// Points the idle lanes at a variable that nothing else uses.
llvm::Value* divertIdle(Widening& to, llvm::Type* type, llvm::Value* addresses, llvm::Value* mask) {
  if (mask == nullptr) return addresses;
  llvm::Value* spare =
      to.builder.CreateAddrSpaceCast(addVariable(to.function, type), addresses->getType()->getScalarType());
  return to.builder.CreateSelect(mask, addresses, to.splat(spare));
}

}  // namespace

llvm::Value* moveContiguous(Widening& to, llvm::Type* type, llvm::Value* start, llvm::Value* value, llvm::Value* mask) {
  llvm::IRBuilder<>& builder = to.builder;
  if (mask != nullptr && !to.target.isLegalMaskedStore(type, anyAlignment)) {
    return to.choose(
        builder.CreateAndReduce(mask), [&] { return moveContiguous(to, type, start, value, nullptr); },
        [&] { return moveInLoop(to, type, start, value, mask); });
  }
  if (value == nullptr) {
    if (mask == nullptr) return builder.CreateAlignedLoad(type, start, anyAlignment);
    // Idle lanes stay undefined: LLVM 19 may combine for ever if it knows that whole registers of the result are zero.
    return builder.CreateMaskedLoad(type, start, anyAlignment, mask);
  }
  if (mask == nullptr) {
    builder.CreateAlignedStore(value, start, anyAlignment);
  } else {
    builder.CreateMaskedStore(value, start, anyAlignment, mask);
  }
  return nullptr;
}

llvm::Value* moveScattered(Widening& to, llvm::Type* type, llvm::Value* addresses, llvm::Value* value,
                           llvm::Value* mask) {
  llvm::IRBuilder<>& builder = to.builder;
  const bool isNative = (value ? to.target.isLegalMaskedScatter(type, anyAlignment)
                               : to.target.isLegalMaskedGather(type, anyAlignment)) &&
                        !to.target.forceScalarizeMaskedGather(llvm::cast<llvm::VectorType>(type), anyAlignment);
  if (!isNative) addresses = divertIdle(to, type->getScalarType(), addresses, std::exchange(mask, nullptr));
  // Idle lanes load zero, so that the gather waits for no register's earlier value.
  if (value == nullptr)
    return builder.CreateMaskedGather(type, addresses, anyAlignment, mask, llvm::Constant::getNullValue(type));
  builder.CreateMaskedScatter(value, addresses, anyAlignment, mask);
  return nullptr;
}

bool storesBetterOneByOne(const Widening& to, llvm::Type* type) {
  // AMD's CPUs run a scatter in microcode, at about three times the cost of its stores.
  return type->isVectorTy() || (to.mask == nullptr && to.machine.getTargetCPU().starts_with("znver"));
}

void storeEach(Widening& to, llvm::Type* type, llvm::Value* value,
               llvm::function_ref<llvm::Value*(llvm::Value*)> addressOf) {
  llvm::IRBuilder<>& builder = to.builder;
  llvm::Value* flat = to.interleave(value, laneCount(type));
  llvm::Value* copy = addVariable(to.function, flat->getType());
  builder.CreateStore(flat, copy);
  const auto store = [&](llvm::Value* lane) -> llvm::Value* {
    lane = builder.CreateZExt(lane, builder.getInt64Ty());
    llvm::Value* own = builder.CreateGEP(llvm::ArrayType::get(type->getScalarType(), laneCount(type)), copy, lane);
    return builder.CreateAlignedStore(builder.CreateAlignedLoad(type, own, anyAlignment), addressOf(lane),
                                      anyAlignment);
  };
  if (to.mask != nullptr) {
    to.choose(
        to.any(to.mask), [&] { return to.forEachLane(to.mask, builder.getVoidTy(), store); }, [] { return nullptr; });
    return;
  }
  const unsigned unrolled = std::min(to.width, 8U);
  emitLoop(builder, builder.getInt64(to.width), unrolled, [&](llvm::Value* first) {
    for (unsigned i = 0; i < unrolled; ++i) store(builder.CreateNUWAdd(first, builder.getInt64(i)));
  });
}

llvm::SmallVector<llvm::Value*> loadEach(Widening& to, llvm::Type* type, llvm::Value* addresses, llvm::Value* mask) {
  addresses = divertIdle(to, type, addresses, mask);
  llvm::SmallVector<llvm::Value*> values;
  for (unsigned lane = 0; lane < to.width; ++lane)
    values.push_back(to.builder.CreateAlignedLoad(type, laneOf(to.builder, addresses, lane), anyAlignment));
  return values;
}

}  // namespace heddle::compiler
