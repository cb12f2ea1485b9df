// Clusters of blocks: their ids, their barrier, and the addresses of each other's shared memory.

#include "async_abi.hpp"
#include "common/intrinsics.hpp"
#include "common/sites.hpp"
#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {
namespace {

Value* clusterSize(Emitter& e, unsigned axis) {
  return callIntrinsic(e.builder, Intrinsic::ClusterSize, e.builder.getInt32(axis));
}

Value* idInCluster(Emitter& e, unsigned axis) {
  Value* block = emitQuery(e.builder, __HEDDLE_GROUP_ID, axis);
  return e.builder.CreateURem(block, clusterSize(e, axis));
}

Value* blocksInCluster(Emitter& e) {
  Value* count = clusterSize(e, 0);
  for (const unsigned axis : {1, 2}) count = e.builder.CreateMul(count, clusterSize(e, axis));
  return count;
}

/// An operand that is an address in the cluster's shared space, or else a generic one, as an address in that space.
Value* readSharedAddress(Emitter& e, Space space, Type type) {
  Value* address = e.builder.CreateZExt(e.read(1, type), e.builder.getInt64Ty());
  return space == Space::Shared ? address : toShared(e.builder, address);
}

void mapAddress(Emitter& e) {
  const Space space = e.takeSpace();
  Value* own = readSharedAddress(e, space, e.takeType());
  Value* theirs = addressInBlock(e, own, e.read(2, b32));
  e.write(0, space == Space::Shared ? theirs : fromShared(e.builder, theirs));
}

void rankOfAddress(Emitter& e) {
  const Space space = e.takeSpace();
  e.write(0, e.field(readSharedAddress(e, space, e.takeType()), abi::clusterRankShift, 8));
}

void meetCluster(Emitter& e) {
  e.requireArchitecture(90);
  e.take("aligned");
  const bool waits = e.choose({"arrive", "wait"}) == 1;
  const bool isRelaxed = e.takeAny({"acquire", "release", "relaxed"}) == "relaxed";
  Value* key = callIntrinsic(e.builder, Intrinsic::ClusterBarrier, e.builder.getInt32(waits ? 1 : 0));
  hint(e, waits ? __HEDDLE_DEPART : (isRelaxed ? __HEDDLE_ARRIVE_RELAXED : __HEDDLE_ARRIVE), key);
}

}  // namespace

Value* addressInBlock(Emitter& e, Value* address, Value* rank) {
  auto& builder = e.builder;
  rank = builder.CreateZExt(rank, builder.getInt64Ty());
  e.when(builder.CreateICmpUGE(rank, blocksInCluster(e)), [&] {
    callIntrinsic(builder, Intrinsic::Stop,
                  {builder.getInt32(__HEDDLE_STOP_MISUSE),
                   internText(*builder.GetInsertBlock()->getModule(), "the cluster has no block of this rank")});
    builder.CreateUnreachable();
    builder.SetInsertPoint(e.addBlock());
  });
  Value* offset = builder.CreateAnd(address, (1U << abi::clusterRankShift) - 1);
  return builder.CreateOr(offset, builder.CreateShl(rank, abi::clusterRankShift));
}

Value* readClusterRegister(Emitter& e, llvm::StringRef name, std::optional<unsigned> axis) {
  auto& builder = e.builder;
  if (axis) {
    if (name == "cluster_ctaid") return idInCluster(e, *axis);
    if (name == "cluster_nctaid") return clusterSize(e, *axis);
    if (name != "clusterid" && name != "nclusterid") return nullptr;
    Value* blocks = emitQuery(builder, name == "clusterid" ? __HEDDLE_GROUP_ID : __HEDDLE_GROUP_COUNT, *axis);
    return builder.CreateUDiv(blocks, clusterSize(e, *axis));
  }
  if (name == "is_explicit_cluster") return clusterSize(e, abi::isClusterExplicit);
  if (name == "cluster_nctarank") return blocksInCluster(e);
  if (name != "cluster_ctarank") return nullptr;
  Value* rank = idInCluster(e, 2);
  for (const unsigned lower : {1, 0}) {
    rank = builder.CreateMul(rank, clusterSize(e, lower));
    rank = builder.CreateAdd(rank, idInCluster(e, lower));
  }
  return rank;
}

llvm::ArrayRef<Row> clusterRows() {
  static constexpr auto rows = std::to_array<Row>({
      {"mapa", "u32 u64", mapAddress},
      {"getctarank", "u32 u64", rankOfAddress},
      {"barrier.cluster", "", meetCluster},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
