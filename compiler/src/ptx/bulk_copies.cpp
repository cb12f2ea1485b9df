// The asynchronous transfers of sm_90, and its tensor maps. Each is made at once; hints tell the checks when a GPU
// would have finished it.

#include "async_abi.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "ptx/mbarrier.hpp"

namespace heddle::compiler::ptx {
namespace {

using abi::BulkOperation;
using abi::TensorMap;

unsigned takeReduction(Emitter& e) {
  // These are in the order of `__heddle_operator`.
  return e.choose({"add", "", "min", "max", "and", "or", "xor", "", "", "inc", "dec"});
}

abi::TensorType takeReducedType(Emitter& e) {
  e.take("noftz");
  if (const llvm::StringRef bits = e.takeAny({"b32", "b64"}); !bits.empty())
    return bits == "b32" ? abi::TensorType::U32 : abi::TensorType::U64;
  return static_cast<abi::TensorType>(e.choose({"", "", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16"}));
}

/// Runs `copy` for each block that a multicast's mask names. It gets what moves an address to that block.
void forEachTarget(Emitter& e, Value* mask, llvm::function_ref<void(llvm::function_ref<Value*(Value*)>)> copy) {
  auto& builder = e.builder;
  if (mask == nullptr) return copy([](Value* pointer) { return pointer; });
  emitLoop(builder, builder.getInt32(16), 1, [&](Value* rank) {
    e.when(e.field(builder.CreateLShr(builder.CreateZExt(mask, rank->getType()), rank), 0, 1), [&] {
      copy([&](Value* pointer) {
        Value* own = toShared(e.builder, builder.CreatePtrToInt(pointer, builder.getInt64Ty()));
        return builder.CreateIntToPtr(fromShared(e.builder, addressInBlock(e, own, rank)), builder.getPtrTy());
      });
    });
  });
}

void copyInBulk(Emitter& e) {
  using enum BulkOperation::Way;
  auto& builder = e.builder;
  e.requireArchitecture(90);
  const std::array spaces{e.takeSpace(), e.takeSpace()};
  e.require(spaces == std::array{Space::Global, Space::Shared} ||
            (spaces[0] == Space::Shared && (spaces[1] == Space::Global || spaces[1] == Space::Shared)));
  BulkOperation operation{
      .way = spaces[0] == Space::Global ? Store : (spaces[1] == Space::Global ? Load : BetweenBlocks),
      .reduces = e.name().starts_with("cp.reduce")};
  if (e.name().ends_with("tensor")) {
    operation.axes = 1 + e.choose({"1d", "2d", "3d", "4d", "5d"});
    e.take("tile");
  }
  e.require((operation.axes == 0 || operation.way != BetweenBlocks) && (!operation.reduces || operation.way != Load));
  if (operation.reduces) operation.op = takeReduction(e);
  if (operation.reduces && operation.axes == 0) operation.type = takeReducedType(e);
  e.choose({operation.way == Store ? "bulk_group" : "mbarrier::complete_tx::bytes"});
  e.takeCacheHints();

  llvm::SmallVector<Value*> arguments(4 + TensorMap::mostAxes, builder.getInt64(0));
  arguments[0] = builder.getInt64(std::bit_cast<std::uint64_t>(operation));
  for (const unsigned side : {0, 1}) {
    const bool isMap = operation.axes > 0 && spaces.at(side) == Space::Global;
    arguments[1 + side] = e.address(side, spaces.at(side), isMap);
    if (!isMap) continue;
    const std::vector<Operand>& coordinates = e.operand(side).parts.back().parts;
    e.require(coordinates.size() == operation.axes);
    for (const auto& [axis, coordinate] : llvm::enumerate(coordinates))
      arguments[4 + axis] = builder.CreateSExt(e.read(coordinate, b32), builder.getInt64Ty());
  }
  std::size_t next = 2;
  if (operation.axes == 0) arguments[3] = builder.CreateZExt(e.read(next++, b32), builder.getInt64Ty());
  if (operation.way == Store) {
    callIntrinsic(builder, Intrinsic::BulkCopy, arguments);
    return hint(e, __HEDDLE_END_ASYNC, builder.getInt64(0));
  }

  Value* target = arguments[1];
  Value* barrier = e.address(next++, Space::Shared);
  Value* mask = operation.way == Load && e.take("multicast::cluster") ? e.read(next, {Type::Kind::Bits, 16}) : nullptr;
  forEachTarget(e, mask, [&](llvm::function_ref<Value*(Value*)> moved) {
    arguments[1] = moved(target);
    MemoryBarrier(e, moved(barrier)).completeOperation(callIntrinsic(builder, Intrinsic::BulkCopy, arguments));
  });
}

void prefetchInBulk(Emitter& e) {
  e.takeAny({"1d", "2d", "3d", "4d", "5d"});
  e.takeAny({"tile", "im2col"});
  steerCache(e);
}

void commitStores(Emitter& e) { hint(e, __HEDDLE_COMMIT_STORES, e.builder.getInt64(0)); }

void waitForStores(Emitter& e) {
  hint(e, e.take("read") ? __HEDDLE_WAIT_FOR_SOURCES : __HEDDLE_WAIT_FOR_STORES, e.builder.getInt64(e.constant(0)));
}

/// `st.async` and `red.async`, to another block's shared memory.
void sendToBlock(Emitter& e) {
  auto& builder = e.builder;
  e.requireArchitecture(90);
  e.choose({"mbarrier::complete_tx::bytes"});
  e.takeAny({"weak", "relaxed"});
  e.take("cluster");
  e.takeAny({"v2", "v4"});
  const Space space = e.takeSpace();
  const Type type = e.takeType();
  llvm::SmallVector<Value*, 4> parts;
  for (const Operand& source : e.elements(1)) parts.push_back(e.read(source, type));
  Value* to = e.address(0, space);
  const unsigned bytes = parts.size() * type.size() / 8;
  e.require(llvm::isPowerOf2_32(bytes));
  hint(e, __HEDDLE_BEGIN_ASYNC, builder.getInt64(0));
  if (e.name() == "red.async") {
    e.require(parts.size() == 1);
    emitAtomic(builder, {takeReduction(e), type.isSigned(), __HEDDLE_SCOPE_DEVICE}, to, parts.front(), nullptr);
  } else {
    llvm::Type* all = llvm::FixedVectorType::get(parts.front()->getType(), parts.size());
    builder.CreateAlignedStore(buildLanes(builder, all, [&](unsigned lane) { return parts[lane]; }), to,
                               llvm::Align(bytes));
  }
  MemoryBarrier(e, e.address(2, space)).completeOperation(builder.getInt32(bytes));
}

void fenceProxy(Emitter& e) {
  const llvm::StringRef proxy = e.takeIf([](llvm::StringRef kind) {
    return llvm::is_contained({"async", "async::generic", "alias", "tensormap::generic"}, kind);
  });
  e.require(!proxy.empty());
  const Space space = e.takeSpace();
  takeOrdering(e);
  e.takeIf([](llvm::StringRef modifier) { return modifier.starts_with("sync_restrict::"); });
  for (std::size_t index = 0; index < e.operandCount(); ++index) e.operand(index);
  if (proxy.starts_with("async") && space != Space::Global) hint(e, __HEDDLE_FENCE_PROXY, e.builder.getInt64(0));
}

void replaceInMap(Emitter& e) {
  auto& builder = e.builder;
  e.requireArchitecture(90);
  e.choose({"b1024"});
  const Type type = e.takeType();
  Value* map = e.address(0, e.takeSpace());
  Value* value = e.read(e.operandCount() - 1, type);
  const auto store = [&](std::size_t offset, unsigned bytes, bool isOfAxis) {
    if (isOfAxis) {
      e.require(e.constant(1) < TensorMap::mostAxes - (bytes == 8 ? 1 : 0));
      offset += bytes * e.constant(1);
    }
    builder.CreateStore(convertBits(builder, value, builder.getIntNTy(8 * bytes)),
                        builder.CreatePtrAdd(map, builder.getInt64(offset)));
  };
  if (e.take("global_address")) return store(offsetof(TensorMap, address), 8, false);
  if (e.take("global_stride")) return store(offsetof(TensorMap, strides), 8, true);
  if (e.take("global_dim")) return store(offsetof(TensorMap, sizes), 4, true);
  if (e.take("box_dim")) return store(offsetof(TensorMap, box), 4, true);
  if (e.take("element_stride")) return store(offsetof(TensorMap, steps), 4, true);
  if (e.take("swizzle_mode")) return store(offsetof(TensorMap, swizzle), 1, false);
  if (e.take("fill_mode")) return store(offsetof(TensorMap, fillsWithNan), 1, false);
  if (e.take("interleave_layout")) return e.require(e.constant(1) == 0);
  if (e.take("elemtype")) {
    using enum abi::TensorType;
    constexpr std::array types{U8, U16, U32, S32, U64, S64, F16, F32, F32Ftz, F64, BF16, TF32, TF32Ftz};
    e.require(e.constant(1) < types.size());
    value = builder.getInt8(static_cast<std::uint8_t>(types.at(e.constant(1))));
    return store(offsetof(TensorMap, type), 1, false);
  }
  e.choose({"rank"});
  store(offsetof(TensorMap, lastAxis), 1, false);
  // A kernel may build a map from zeros.
  value = builder.getInt64(TensorMap::ownSignature);
  store(offsetof(TensorMap, signature), 8, false);
}

/// The warp copies a map together, so each lane must have been ordered after its writes.
void publishMap(Emitter& e) {
  auto& builder = e.builder;
  e.choose({"tensormap::generic"});
  takeOrdering(e);
  e.require(e.constant(2) == sizeof(TensorMap));
  Value* to = e.address(0, e.takeSpace());
  Value* from = e.address(1, e.takeSpace());
  convergeWarp(e);
  const auto synchronize = [&] {
    warpOperation(e, __HEDDLE_SYNC, builder.getInt32(__HEDDLE_FENCE_ALL), nullptr, builder.getInt32(~0U));
  };
  synchronize();
  e.when(builder.CreateIsNull(laneNumber(e)), [&] { builder.CreateMemCpy(to, {}, from, {}, sizeof(TensorMap)); });
  synchronize();
}

}  // namespace

llvm::ArrayRef<Row> bulkCopyRows() {
  static constexpr auto rows = std::to_array<Row>({
      {"cp.async.bulk", "", copyInBulk},
      {"cp.async.bulk.tensor", "", copyInBulk},
      {"cp.reduce.async.bulk", "b32 b64 u32 s32 u64 s64 f16 bf16 f32 f64", copyInBulk},
      {"cp.reduce.async.bulk.tensor", "", copyInBulk},
      {"cp.async.bulk.prefetch", "", prefetchInBulk},
      {"cp.async.bulk.prefetch.tensor", "", prefetchInBulk},
      {"cp.async.bulk.commit_group", "", commitStores},
      {"cp.async.bulk.wait_group", "", waitForStores},
      {"st.async", "b32 b64 u32 s32 u64 s64 f32 f64", sendToBlock},
      {"red.async", "b32 u32 s32 u64", sendToBlock},
      {"fence.proxy", "", fenceProxy},
      {"membar.proxy", "", fenceProxy},
      {"tensormap.replace.tile", "b32 b64", replaceInMap},
      {"tensormap.cp_fenceproxy", "", publishMap},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
