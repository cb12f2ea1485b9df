// What the lanes of a warp do together.

#include "common/intrinsics.hpp"
#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {
namespace {

/// The mask of the lanes that take part is the last operand. The forms of old architectures have none.
Value* takeMembers(Emitter& e) { return e.take("sync") ? e.read(e.operandCount() - 1, b32) : nullptr; }

void shuffle(Emitter& e) {
  auto& builder = e.builder;
  e.takeType();
  enum { Up, Down, Butterfly, Index };
  const unsigned mode = e.choose({"up", "down", "bfly", "idx"});
  Value* lane = laneNumber(e);
  Value* distance = builder.CreateAnd(e.read(2, b32), 31);
  Value* bounds = e.read(3, b32);
  Value* ofSegment = builder.CreateAnd(builder.CreateLShr(bounds, 8), 31);
  const auto inOwnSegment = [&](Value* offset) {
    Value* start = builder.CreateAnd(lane, ofSegment);
    return builder.CreateOr(start, builder.CreateAnd(offset, builder.CreateXor(ofSegment, 31)));
  };
  Value* limit = inOwnSegment(bounds);
  constexpr std::array steps{llvm::Instruction::Sub, llvm::Instruction::Add, llvm::Instruction::Xor};
  Value* source = mode == Index ? inOwnSegment(distance) : builder.CreateBinOp(steps.at(mode), lane, distance);
  Value* isInRange = mode == Up ? builder.CreateICmpSGE(source, limit) : builder.CreateICmpSLE(source, limit);
  source = builder.CreateSelect(isInRange, source, lane);
  Value* value = e.read(1, b32);
  e.writePair(warpOperation(e, __HEDDLE_SHUFFLE, value, source, takeMembers(e)), isInRange);
}

void vote(Emitter& e) {
  auto& builder = e.builder;
  e.takeType();
  enum { Ballot, Any, All, Uniform };
  const unsigned mode = e.choose({"ballot", "any", "all", "uni"});
  Value* members = takeMembers(e);
  Value* holds = mode == All ? builder.CreateNot(e.predicate(1)) : e.predicate(1);
  Value* lanes = warpOperation(e, mode == Uniform ? __HEDDLE_MATCH_ALL : __HEDDLE_BALLOT, holds, nullptr, members);
  if (mode == Ballot) return e.write(0, lanes);
  e.write(0, mode == All ? builder.CreateIsNull(lanes) : builder.CreateIsNotNull(lanes));
}

void matchLanes(Emitter& e) {
  const bool needsAll = e.choose({"any", "all"}) == 1;
  Value* value = e.read(1, e.takeType());
  Value* lanes = warpOperation(e, needsAll ? __HEDDLE_MATCH_ALL : __HEDDLE_MATCH_ANY, value, nullptr, takeMembers(e));
  e.writePair(lanes, e.builder.CreateIsNotNull(lanes));
}

void activeLanes(Emitter& e) {
  e.takeType();
  e.write(0, warpOperation(e, __HEDDLE_BALLOT, e.builder.getTrue(), nullptr, nullptr));
}

void reduceLanes(Emitter& e) {
  const Type type = e.takeType();
  // These are in the order of `__heddle_operator`.
  const unsigned op = e.choose({"add", "", "min", "max", "and", "or", "xor"});
  const unsigned operation = __HEDDLE_FOLD(+__HEDDLE_REDUCE, op, type.isSigned() ? __HEDDLE_I32 : __HEDDLE_U32);
  Value* value = e.read(1, type);
  e.write(0, warpOperation(e, operation, value, nullptr, takeMembers(e)));
}

void electLane(Emitter& e) {
  auto& builder = e.builder;
  Value* lanes = warpOperation(e, __HEDDLE_BALLOT, builder.getTrue(), nullptr, takeMembers(e));
  Value* leader = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, builder.getFalse());
  e.writePair(leader, builder.CreateICmpEQ(leader, laneNumber(e)));
}

void synchronizeWarp(Emitter& e) {
  warpOperation(e, __HEDDLE_SYNC, e.builder.getInt32(__HEDDLE_FENCE_ALL), nullptr, takeMembers(e));
}

}  // namespace

void requireWarps(const Emitter& e) {
  if (e.setting.subGroupSize != 32)
    throw Invalid("PTX's warps have 32 lanes, and this device's have " + std::to_string(e.setting.subGroupSize));
}

Value* laneNumber(Emitter& e) {
  requireWarps(e);
  return e.builder.CreateAnd(e.field(emitQuery(e.builder, __HEDDLE_LOCAL_LINEAR_ID, 0), 0, 32), 31);
}

Value* warpOperation(Emitter& e, unsigned operation, Value* value, Value* source, Value* mask) {
  requireWarps(e);
  auto& builder = e.builder;
  const auto word = [&](Value* operand, std::uint64_t otherwise) {
    return operand != nullptr ? builder.CreateZExt(operand, builder.getInt64Ty()) : builder.getInt64(otherwise);
  };
  return e.field(callIntrinsic(builder, Intrinsic::SubGroupCollective,
                               {builder.getInt32(operation | (mask != nullptr ? +__HEDDLE_MASKED : 0)), word(value, 0),
                                word(source, 0), word(mask, ~0ULL)}),
                 0, 32);
}

llvm::ArrayRef<Row> warpRows() {
  static constexpr auto rows = std::to_array<Row>({
      {"shfl", "b32", shuffle},
      {"vote", "pred b32", vote},
      {"match", "b32 b64", matchLanes},
      {"activemask", "b32", activeLanes},
      {"redux", "u32 s32 b32", reduceLanes},
      {"elect", "", electLane},
      {"bar.warp", "", synchronizeWarp},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
