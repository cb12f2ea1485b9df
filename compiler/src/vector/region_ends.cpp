// Makes each region record the sync point at which it ended, so that barrier divergence is found. A convergent region
// records it once for the group. Any other records it for each work-item, and the emulator compares them as on fibers.

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "vector/passes.hpp"
#include "vector/uniformity.hpp"

namespace heddle::compiler {
namespace {

using abi::SyncStates;

/// Whether all work-items provably end at one barrier, in one iteration. Only fixed loads count as uniform here, since
/// divergence must be found even in a kernel that has a race.
bool endsTogether(llvm::Function& region, llvm::ArrayRef<SyncPoint> places) {
  const Flow flow(region);
  const Uniformity group(flow, {.loadsAgree = false});
  return llvm::all_of(callsIn(region, Intrinsic::Sync), [&](const llvm::CallInst* sync) {
    return places[constantArgument(*sync, SyncCode)].kind == abi::SyncKind::Barrier &&
           group.isConverged(sync->getParent()) && group.of(sync->getArgOperand(SyncIteration)).isUniform();
  });
}

void summarize(llvm::IRBuilder<>& builder, llvm::Value* code) {
  llvm::Value* zero = builder.getInt64(0);
  llvm::Value* lanes =
      callPinned(builder, Intrinsic::Lanes, {builder.getInt32(__HEDDLE_BALLOT), builder.getInt64(1), zero, zero, zero});
  builder.CreateStore(lanes, emitScratch(builder, offsetof(SyncStates, lastLanes)));
  builder.CreateStore(code, emitScratch(builder, offsetof(SyncStates, lastCode)));
}

void recordEnds(const Region& region, const Geometry& geometry, llvm::ArrayRef<SyncPoint> places) {
  for (const Intrinsic end : {Intrinsic::Sync, Intrinsic::Leave}) {
    for (llvm::CallInst* call : callsIn(*region.function, end)) {
      llvm::IRBuilder<> builder(call);
      const auto record = [&](SyncArgument argument, std::size_t array) {
        llvm::Value* value = call->getArgOperand(argument);
        builder.CreateStore(value, emitSyncState(builder, geometry, array, value->getType()));
      };
      const bool isOfRounds =
          end == Intrinsic::Sync && places[constantArgument(*call, SyncCode)].kind > abi::SyncKind::Return;
      if (isOfRounds) {
        llvm::Value* goesOn = builder.CreateTrunc(call->getArgOperand(SyncValue), builder.getInt32Ty());
        call->setArgOperand(SyncCode, builder.CreateOr(goesOn, call->getArgOperand(SyncCode)));
      }
      if (!region.isConvergent) record(SyncCode, offsetof(SyncStates, codes));
      if (geometry.runsInRounds && region.width > 1) summarize(builder, call->getArgOperand(SyncCode));
      if (end == Intrinsic::Sync && region.isConvergent) {
        builder.CreateStore(call->getArgOperand(SyncCode), region.function->getArg(ItemUniformsOut));
      } else if (end == Intrinsic::Sync && !isOfRounds) {
        record(SyncIteration, offsetof(SyncStates, iterations));
        if (places[constantArgument(*call, SyncCode)].kind == abi::SyncKind::Operation) {
          record(SyncValue, offsetof(SyncStates, values));
          record(SyncSource, offsetof(SyncStates, sources));
        }
      }
      call->eraseFromParent();
    }
  }
}

void returnUnless(llvm::Function& region, llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> condition) {
  llvm::BasicBlock* body = &region.getEntryBlock();
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(region.getContext(), "", &region, body));
  auto* nothing = llvm::BasicBlock::Create(region.getContext(), "", &region);
  builder.CreateCondBr(condition(builder), body, nothing);
  llvm::ReturnInst::Create(region.getContext(), nothing);
}

llvm::Value* isToRun(llvm::IRBuilder<>& builder, unsigned width) {
  llvm::Type* laneSet = builder.getIntNTy(std::max(width, 32U));
  llvm::Value* lanes = builder.CreateLoad(builder.getInt64Ty(), emitScratch(builder, offsetof(SyncStates, lanes)));
  llvm::Value* lane = builder.CreateAnd(builder.GetInsertBlock()->getParent()->getArg(ItemX), width - 1);
  llvm::Value* bit = builder.CreateShl(llvm::ConstantInt::get(laneSet, 1), builder.CreateZExtOrTrunc(lane, laneSet));
  return builder.CreateIsNotNull(builder.CreateAnd(builder.CreateTrunc(lanes, laneSet), bit));
}

}  // namespace

void closeRegions(Regions& regions, const Geometry& geometry, llvm::ArrayRef<SyncPoint> places,
                  const protocol::NativeRequest& request) {
  if (geometry.runsInRounds) {
    for (const auto& [code, region] : regions.byCode) {
      recordEnds(region, geometry, places);
      if (code != 0 || geometry.size[0] % geometry.width != 0)
        returnUnless(*region.function, [&](llvm::IRBuilder<>& builder) { return isToRun(builder, geometry.width); });
    }
    return;
  }
  for (auto& [code, region] : regions.byCode) {
    // The race detector must see every barrier, so with it no region that ends at one counts as convergent.
    region.isConvergent =
        region.syncPoints.empty() ||
        (!request.variant.hasFullChecks() && request.variant.watched.empty() && endsTogether(*region.function, places));
    regions.outlivesReturns |= request.target.allowsEarlyReturn && !region.isConvergent && region.mayLeave;
  }
  const unsigned syncPoints =
      llvm::count_if(places, [](const SyncPoint& place) { return place.kind != abi::SyncKind::Return; });
  for (const auto& [code, region] : regions.byCode) {
    llvm::Function& function = *region.function;
    recordEnds(region, geometry, places);
    if (request.variant.hasFullChecks()) {
      llvm::IRBuilder<> builder(&*startOf(function));
      AbiAccess(builder, function.getArg(ItemHost))
          .storeToItem(geometry.linearId(builder), offsetof(abi::WorkItem, linearId));
    }
    if (regions.outlivesReturns && code != 0) {
      returnUnless(function, [&](llvm::IRBuilder<>& builder) {
        llvm::Value* last = emitSyncState(builder, geometry, offsetof(SyncStates, codes), builder.getInt32Ty());
        return builder.CreateICmpULT(builder.CreateLoad(builder.getInt32Ty(), last), builder.getInt32(syncPoints));
      });
    }
    if (geometry.size[0] % region.width != 0) {
      returnUnless(function, [&](llvm::IRBuilder<>& builder) {
        return builder.CreateICmpULT(function.getArg(ItemX), function.getArg(ItemRowLength));
      });
    }
  }
}

}  // namespace heddle::compiler
