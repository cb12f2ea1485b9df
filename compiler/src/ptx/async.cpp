// `cp.async`. A copy is made at once; hints tell the checks when a GPU would have finished it.

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {
namespace {

void copyAsynchronously(Emitter& e) {
  auto& builder = e.builder;
  e.choose({"ca", "cg"});
  e.choose({"shared", "shared::cta"});
  e.choose({"global"});
  const bool hasPolicy = e.take("L2::cache_hint");
  if (hasPolicy) e.operand(e.operandCount() - 1);
  e.takeCacheHints();
  Value* to = e.address(0, Space::Shared);
  Value* from = e.address(1, Space::Global);
  const std::uint64_t bytes = e.constant(2);
  e.require(bytes == 4 || bytes == 8 || bytes == 16);

  // A further operand says how much of the source to read, or as a predicate to read none. The rest is zeros.
  Value* wanted = builder.getInt32(bytes);
  if (e.operandCount() > (hasPolicy ? 4 : 3)) {
    const auto lanes = e.scopes.find(e.operand(3).name);
    const bool isPredicate = !lanes.empty() && lanes.front().type->isIntegerTy(1);
    wanted = isPredicate ? builder.CreateSelect(e.predicate(3), builder.getInt32(0), wanted) : e.read(3, b32);
  }
  llvm::Type* type = llvm::FixedVectorType::get(builder.getInt32Ty(), bytes / 4);
  const llvm::Align alignment(bytes);
  // PTX leaves a larger count undefined, and the checks test what is assumed.
  if (!llvm::isa<llvm::Constant>(wanted))
    builder.CreateAssumption(builder.CreateICmpULE(wanted, builder.getInt32(bytes)));
  e.require(!llvm::isa<llvm::ConstantInt>(wanted) || llvm::cast<llvm::ConstantInt>(wanted)->getZExtValue() <= bytes);
  callIntrinsic(builder, Intrinsic::BeginOwnCopy, {to, builder.getInt64(bytes)});
  Value* isWhole = builder.CreateICmpUGE(wanted, builder.getInt32(bytes));
  e.when(isWhole, [&] { builder.CreateAlignedStore(builder.CreateAlignedLoad(type, from, alignment), to, alignment); });
  if (isWhole != builder.getTrue()) {
    e.when(builder.CreateNot(isWhole), [&] {
      builder.CreateAlignedStore(llvm::Constant::getNullValue(type), to, alignment);
      e.when(builder.CreateIsNotNull(wanted), [&] {
        // The source must be aligned however little of it is read.
        builder.CreateAlignedStore(builder.CreateAlignedLoad(builder.getInt8Ty(), from, alignment), to, alignment);
        emitLoop(builder, wanted, 1, [&](Value* at) {
          Value* byte = builder.CreateLoad(builder.getInt8Ty(), builder.CreateGEP(builder.getInt8Ty(), from, at));
          builder.CreateStore(byte, builder.CreateGEP(builder.getInt8Ty(), to, at));
        });
      });
    });
  }
  callIntrinsic(builder, Intrinsic::EndCopy, {});
}

void commitCopies(Emitter& e) { hint(e, __HEDDLE_COMMIT_COPIES, e.builder.getInt64(0)); }
void waitForGroups(Emitter& e) { hint(e, __HEDDLE_WAIT_FOR_COPIES, e.builder.getInt64(e.constant(0))); }

void waitForAllCopies(Emitter& e) {
  commitCopies(e);
  hint(e, __HEDDLE_WAIT_FOR_COPIES, e.builder.getInt64(0));
}

}  // namespace

void hint(Emitter& e, unsigned step, Value* value) {
  const bool isOfGroups = step == __HEDDLE_COMMIT_COPIES || step == __HEDDLE_WAIT_FOR_COPIES;
  const Intrinsic other = step >= __HEDDLE_BEGIN_ASYNC ? Intrinsic::AsyncStep : Intrinsic::BarrierStep;
  callIntrinsic(e.builder, isOfGroups ? Intrinsic::CopyStep : other, {e.builder.getInt32(step), value});
}

llvm::ArrayRef<Row> asyncRows() {
  static constexpr auto rows = std::to_array<Row>({
      {"cp.async", "", copyAsynchronously},
      {"cp.async.commit_group", "", commitCopies},
      {"cp.async.wait_group", "", waitForGroups},
      {"cp.async.wait_all", "", waitForAllCopies},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
