// A block's sixteen barriers. One that all threads wait at is the engines' own. One with a count of threads is a word
// in local memory that the warps update and poll, so a count that is never met is a deadlock like any other.

#include "async_abi.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "ptx/instructions.hpp"
#include "ptx/passes.hpp"

namespace heddle::compiler::ptx {
namespace {

constexpr unsigned barrierCount = 16;

/// A barrier's word has these fields of 16 bits. It is kept inverted, since local memory starts as all ones.
enum BarrierField : unsigned { Arrived = 0, Votes = 16, LastVotes = 32, Generation = 48 };

class CountedBarrier {
 public:
  CountedBarrier(Emitter& e, Value* number)
      : e_(e), builder_(e.builder), number_(builder_.CreateAnd(number, barrierCount - 1)) {
    llvm::Module& module = *builder_.GetInsertBlock()->getModule();
    // With this size the array moves no other against the pattern of a swizzle.
    llvm::Type* type = llvm::ArrayType::get(builder_.getInt64Ty(), abi::widestSwizzleBytes / 8);
    llvm::Constant* words = module.getOrInsertGlobal(namedBarriersSymbol, type, [&] {
      return new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::InternalLinkage,
                                      llvm::UndefValue::get(type), namedBarriersSymbol, nullptr,
                                      llvm::GlobalValue::NotThreadLocal, AddressSpace::Local);
    });
    word_ = builder_.CreateGEP(builder_.getInt64Ty(), words, number_);
  }

  /// A warp arrives as a whole, through its first lane, and counts as 32 threads. Returns the generation that it
  /// joined.
  Value* arrive(Value* threads, Value* vote) {
    Value* all = builder_.getInt32(~0U);
    warpOperation(e_, __HEDDLE_SYNC, builder_.getInt32(__HEDDLE_FENCE_ALL), nullptr, all);
    Value* lanes = warpOperation(e_, __HEDDLE_BALLOT, builder_.getTrue(), nullptr, all);
    Value* votes = vote != nullptr ? warpOperation(e_, __HEDDLE_BALLOT, vote, nullptr, all) : builder_.getInt32(0);
    Value* leader = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, builder_.getFalse());
    Value* joined = addVariable(*builder_.GetInsertBlock()->getParent(), builder_.getInt16Ty());
    builder_.CreateStore(builder_.getInt16(0), joined);
    e_.when(builder_.CreateICmpEQ(leader, laneNumber(e_)), [&] {
      builder_.CreateStore(addWarp(threads, builder_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, votes)), joined);
    });
    return e_.field(
        warpOperation(e_, __HEDDLE_SHUFFLE, builder_.CreateLoad(builder_.getInt16Ty(), joined), leader, all), 0, 16);
  }

  /// Returns the number of threads that voted.
  Value* wait(Value* generation, Value* threads) {
    llvm::BasicBlock* loop = e_.addBlock();
    llvm::BasicBlock* after = e_.addBlock();
    builder_.CreateBr(loop);
    builder_.SetInsertPoint(loop);
    Value* state = load();
    hint(e_, __HEDDLE_POLL,
         e_.join(
             {e_.field(state, Arrived, 12), e_.field(threads, 0, 12), e_.field(number_, 0, 8), builder_.getInt32(0)}));
    builder_.CreateCondBr(builder_.CreateICmpEQ(e_.field(state, Generation, 16), generation), loop, after);
    builder_.SetInsertPoint(after);
    hint(e_, __HEDDLE_DEPART, keyOf(generation));
    return builder_.CreateZExt(e_.field(state, LastVotes, 16), builder_.getInt32Ty());
  }

 private:
  Value* addWarp(Value* threads, Value* votes) {
    Value* old = load();
    Value* generation = e_.field(old, Generation, 16);
    hint(e_, __HEDDLE_ARRIVE, keyOf(generation));
    Value* zero = builder_.getInt16(0);
    Value* state = builder_.CreateAdd(old, e_.join({builder_.getInt16(32), e_.field(votes, 0, 16), zero, zero}));
    Value* next =
        e_.join({zero, zero, e_.field(state, Votes, 16), builder_.CreateAdd(generation, builder_.getInt16(1))});
    Value* isComplete = builder_.CreateICmpUGE(e_.field(state, Arrived, 16), e_.field(threads, 0, 16));
    storeAtomically(e_, word_, builder_.CreateNot(builder_.CreateSelect(isComplete, next, state)), relaxed);
    hideFromChecks(builder_.GetInsertBlock()->back());
    return generation;
  }

  Value* load() {
    auto* bits = llvm::cast<llvm::Instruction>(loadAtomically(e_, word_, 64, relaxed));
    hideFromChecks(*bits);
    return builder_.CreateNot(bits);
  }

  static void hideFromChecks(llvm::Instruction& access) { access.setNoSanitizeMetadata(); }

  /// No address is this small.
  Value* keyOf(Value* generation) {
    return e_.join(
        {e_.field(builder_.CreateAnd(generation, 1), 0, 16), e_.field(number_, 0, 16), builder_.getInt32(0)});
  }

  static constexpr Ordering relaxed{llvm::AtomicOrdering::Monotonic, __HEDDLE_SCOPE_GROUP};

  Emitter& e_;
  llvm::IRBuilder<>& builder_;
  Value* number_;
  Value* word_;
};

Value* threadsInBlock(Emitter& e) {
  Value* threads = e.builder.getInt64(1);
  for (unsigned axis = 0; axis < 3; ++axis)
    threads = e.builder.CreateMul(threads, emitQuery(e.builder, __HEDDLE_LOCAL_SIZE, axis));
  return e.field(threads, 0, 32);
}

/// Returns the number of threads that voted, if there is a vote.
Value* waitForBlock(Emitter& e, Value* number, bool isAligned, Value* vote) {
  auto& builder = e.builder;
  llvm::CallInst* call = nullptr;
  if (vote == nullptr) {
    call = callIntrinsic(builder, Intrinsic::Barrier, builder.getInt32(__HEDDLE_FENCE_ALL));
  } else {
    constexpr unsigned counting = __HEDDLE_FOLD(+__HEDDLE_REDUCE, +__HEDDLE_ADD, +__HEDDLE_U32) | +__HEDDLE_FENCED;
    call = callIntrinsic(
        builder, Intrinsic::GroupCollective,
        {builder.getInt32(counting), builder.CreateZExt(vote, builder.getInt64Ty()), builder.getInt64(0)});
  }
  // `bar.sync 0` is `__syncthreads`. Programs use the others to meet from different places.
  if (!isAligned || number != builder.getInt32(0)) addMark(*call, anyPlaceMark);
  return vote != nullptr ? e.field(call, 0, 32) : nullptr;
}

void barrier(Emitter& e) {
  auto& builder = e.builder;
  e.take("cta");
  const bool isAligned = e.take("aligned") || e.name() == "bar";
  enum { Sync, Arrive, Reduce };
  const unsigned kind = e.choose({"sync", "arrive", "red"});
  enum { Count, Or, And };
  const unsigned reduction = kind == Reduce ? e.choose({"popc", "or", "and"}) : 0;
  Value* vote = nullptr;
  if (kind == Reduce) {
    e.takeType();
    vote = e.predicate(e.operandCount() - 1);
    if (reduction == And) vote = builder.CreateNot(vote);
  }

  const unsigned first = kind == Reduce ? 1 : 0;
  Value* number = e.read(first, b32);
  const bool hasCount = kind == Arrive || e.operandCount() > (kind == Reduce ? 3 : 1);
  Value* votes = nullptr;
  if (hasCount || (e.setting.hasArrivals && number != builder.getInt32(0))) {
    CountedBarrier counted(e, number);
    Value* threads = hasCount ? e.read(first + 1, b32) : threadsInBlock(e);
    Value* generation = counted.arrive(threads, vote);
    if (kind != Arrive) votes = counted.wait(generation, threads);
  } else {
    votes = waitForBlock(e, number, isAligned, vote);
  }
  if (kind != Reduce) return;
  if (reduction == Count) return e.write(0, votes);
  e.write(0, reduction == And ? builder.CreateIsNull(votes) : builder.CreateIsNotNull(votes));
}

}  // namespace

llvm::ArrayRef<Row> barrierRows() {
  static constexpr auto rows = std::to_array<Row>({{"bar", "u32 pred", barrier}, {"barrier", "u32 pred", barrier}});
  return rows;
}

}  // namespace heddle::compiler::ptx
