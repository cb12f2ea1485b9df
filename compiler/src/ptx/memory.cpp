// Moves, loads, stores and addresses.

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {
namespace {

/// Either side may be a vector, which is then packed or unpacked.
void moveValue(Emitter& e) {
  const bool isVector = !e.takeAny({"v2", "v4"}).empty();
  const Type type = e.takeType();
  const auto targets = e.elements(0);
  const auto sources = e.elements(1);
  e.require(isVector ? targets.size() == sources.size() : type.size() % (targets.size() * sources.size()) == 0);
  const Type part =
      isVector || sources.size() == 1 ? type : Type{type.kind, type.size() / static_cast<unsigned>(sources.size())};
  llvm::SmallVector<Value*, 4> parts;
  for (const Operand& source : sources) parts.push_back(e.read(source, part));
  Value* whole = isVector ? nullptr : e.join(parts);
  const unsigned bits = type.size() / targets.size();
  for (const auto& [index, target] : llvm::enumerate(targets))
    e.write(target, isVector ? parts[index] : e.field(whole, index * bits, bits));
}

/// What `ld` and `st` have in common. An element of 128 bits is accessed as two of 64.
struct Transfer {
  Transfer(Emitter& e, unsigned addressIndex) : type(e.takeType()), operands(e.elements(1 - addressIndex)) {
    const llvm::StringRef vector = e.takeAny({"v2", "v4", "v8"});
    e.require(operands.size() == (vector.empty() ? 1U : vector.back() - '0'));
    e.takeAny({"weak", "mmio"});
    e.take("nc");
    e.takeCacheHints();
    // These bypass the multiprocessor's own cache, so programs use them to talk between blocks.
    const bool isCoherent =
        llvm::is_contained({"cg", "cv", "wt"}, e.takeAny({"ca", "cg", "cs", "lu", "cv", "wb", "wt"}));
    isVolatile = e.take("volatile") || (isCoherent && e.setting.isVolatile);
    ordering = takeOrdering(e);
    pointer = e.address(addressIndex, e.takeSpace());
    bits = std::min(type.size(), 64U);
    count = operands.size() * type.size() / bits;
    llvm::Type* element = e.builder.getIntNTy(bits);
    if (type.kind == Type::Kind::Float && type.bits >= 32)
      element = bits == 32 ? e.builder.getFloatTy() : e.builder.getDoubleTy();
    whole = count == 1 ? element : llvm::FixedVectorType::get(element, count);
    const Operand& base = e.operand(addressIndex).parts.front();
    if (const Storage variable = e.scopes.findVariable(base.name); variable.isParameter) {
      const std::uint64_t size = e.builder.GetInsertBlock()->getDataLayout().getTypeAllocSize(variable.type());
      if (base.bits > size || count * bits / 8 > size - base.bits)
        throw Invalid("the PTX instruction '" + e.opcode() + "' goes past the parameter '" + base.name + "'");
    }
  }

  [[nodiscard]] bool isAtomic() const { return ordering.order != llvm::AtomicOrdering::NotAtomic; }
  [[nodiscard]] llvm::Align alignment() const { return llvm::Align(count * bits / 8); }
  [[nodiscard]] Value* addressOf(Emitter& e, unsigned index) const {
    return e.builder.CreateConstGEP1_64(e.builder.getInt8Ty(), pointer, index * bits / 8);
  }

  Type type;
  llvm::SmallVector<Operand, 4> operands;
  bool isVolatile;
  Ordering ordering{};
  Value* pointer;
  unsigned bits;
  unsigned count;
  llvm::Type* whole;
};

void load(Emitter& e) {
  auto& builder = e.builder;
  const Transfer transfer(e, 1);
  e.require(transfer.ordering.order == llvm::AtomicOrdering::Acquire ||
            !llvm::isStrongerThanMonotonic(transfer.ordering.order));
  Value* whole = transfer.isAtomic() ? nullptr
                                     : builder.CreateAlignedLoad(transfer.whole, transfer.pointer, transfer.alignment(),
                                                                 transfer.isVolatile);
  llvm::SmallVector<Value*, 8> parts;
  for (unsigned i = 0; i < transfer.count; ++i) {
    parts.push_back(transfer.isAtomic()
                        ? loadAtomically(e, transfer.addressOf(e, i), transfer.bits, transfer.ordering)
                        : builder.CreateBitCast(laneOf(builder, whole, i), builder.getIntNTy(transfer.bits)));
  }
  const std::size_t each = parts.size() / transfer.operands.size();
  for (const auto& [index, target] : llvm::enumerate(transfer.operands))
    e.write(target, e.join(llvm::ArrayRef(parts).slice(index * each, each)), transfer.type.isSigned());
}

void store(Emitter& e) {
  auto& builder = e.builder;
  const Transfer transfer(e, 0);
  e.require(transfer.ordering.order == llvm::AtomicOrdering::Release ||
            !llvm::isStrongerThanMonotonic(transfer.ordering.order));
  llvm::SmallVector<Value*, 8> parts;
  for (const Operand& source : transfer.operands) {
    Value* value = e.read(source, transfer.type);
    for (unsigned low = 0; low < transfer.type.size(); low += transfer.bits)
      parts.push_back(e.field(value, low, transfer.bits));
  }
  if (transfer.isAtomic()) {
    for (const auto& [index, part] : llvm::enumerate(parts))
      storeAtomically(e, transfer.addressOf(e, index), part, transfer.ordering);
    return;
  }
  Value* whole = buildLanes(builder, transfer.whole, [&](unsigned lane) {
    return builder.CreateBitCast(parts[lane], transfer.whole->getScalarType());
  });
  builder.CreateAlignedStore(whole, transfer.pointer, transfer.alignment(), transfer.isVolatile);
}

/// Only shared memory has addresses of its own.
void convertAddress(Emitter& e) {
  e.takeType();
  const bool isToSpace = e.take("to");
  Value* address = e.read(1, b64);
  if (e.takeSpace() == Space::Shared) {
    address = isToSpace ? toShared(e.builder, address) : fromShared(e.builder, address);
  } else if (e.setting.isModule) {
    // This tells `recoverPointers` that it is an address.
    address = e.builder.CreateIntToPtr(address, e.builder.getPtrTy());
  }
  e.write(0, address);
}

void testSpace(Emitter& e) {
  auto& builder = e.builder;
  Value* address = e.read(1, b64);
  if (e.take("shared::cluster")) {
    Value* found = callIntrinsic(builder, Intrinsic::SpaceOf, address);
    Value* isOwn = builder.CreateICmpEQ(found, builder.getInt32(__HEDDLE_IN_LOCAL));
    return e.write(0, builder.CreateOr(isOwn, builder.CreateICmpEQ(found, builder.getInt32(__HEDDLE_IN_CLUSTER))));
  }
  const Space space = e.takeSpace();
  e.require(space != Space::Generic && space != Space::Parameter);
  const auto isConstant = [&] {
    return builder.CreateIsNotNull(callLibrary(builder, "is_constant", builder.getInt32Ty(), address));
  };
  if (space == Space::Constant) return e.write(0, isConstant());
  const unsigned wanted =
      space == Space::Shared ? __HEDDLE_IN_LOCAL : (space == Space::Local ? __HEDDLE_IN_PRIVATE : __HEDDLE_IN_GLOBAL);
  Value* isInside = builder.CreateICmpEQ(callIntrinsic(builder, Intrinsic::SpaceOf, address), builder.getInt32(wanted));
  e.write(0, space == Space::Global ? builder.CreateAnd(isInside, builder.CreateNot(isConstant())) : isInside);
}

void createPolicy(Emitter& e) {
  e.choose({"fractional", "range", "cvt"});
  e.takeType();
  steerCache(e);
  e.write(0, e.builder.getInt64(0));
}

}  // namespace

/// The emulator has no caches to steer.
void steerCache(Emitter& e) {
  e.takeSpace();
  e.take("tensormap");
  e.take("param");
  e.takeCacheHints();
  for (std::size_t index = 0; index < e.operandCount(); ++index) e.operand(index);
}

llvm::ArrayRef<Row> memoryRows() {
  constexpr llvm::StringLiteral stored = "b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";
  static constexpr auto rows = std::to_array<Row>({
      {"mov", "pred b16 b32 b64 b128 u16 u32 u64 s16 s32 s64 f32 f64", moveValue},
      {"ld", stored, load},
      {"ldu", stored, load},
      {"st", stored, store},
      {"cvta", "u32 u64", convertAddress},
      {"isspacep", "", testSpace},
      {"prefetch", "", steerCache},
      {"prefetchu", "", steerCache},
      {"applypriority", "", steerCache},
      {"discard", "", steerCache},
      {"createpolicy", "b64", createPolicy},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
