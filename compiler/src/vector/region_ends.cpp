// A region says where it ended: once for the group if that is surely the same for all, and else for each work-item, so
// that the emulator compares them as it does the fibers.

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "vector/passes.hpp"
#include "vector/shapes.hpp"

namespace heddle::compiler {
namespace {

using abi::Meeting;

/// No load counts as uniform here, since a divergence must be found in a kernel that has a race too.
bool endsTogether(llvm::Function& region, llvm::ArrayRef<MeetingPlace> places) {
  const Flow flow(region);
  const Shapes group(flow, {.loadsAgree = false});
  return llvm::all_of(callsIn(region, Intrinsic::Meet), [&](const llvm::CallInst* meeting) {
    return places[constantArgument(*meeting, MeetCode)].kind == abi::MeetingKind::Barrier &&
           group.isConverged(meeting->getParent()) && group.of(meeting->getArgOperand(MeetIteration)).isUniform();
  });
}

void recordEnds(const Region& region, const Geometry& geometry, llvm::ArrayRef<MeetingPlace> places) {
  for (const Intrinsic end : {Intrinsic::Meet, Intrinsic::Leave}) {
    for (llvm::CallInst* call : callsIn(*region.function, end)) {
      llvm::IRBuilder<> builder(call);
      const auto record = [&](MeetArgument argument, std::size_t array) {
        llvm::Value* value = call->getArgOperand(argument);
        builder.CreateStore(value, emitMeetingPlace(builder, geometry, array, value->getType()));
      };
      if (!region.isTrusted) record(MeetCode, offsetof(Meeting, codes));
      if (end == Intrinsic::Meet && region.isTrusted) {
        builder.CreateStore(call->getArgOperand(MeetCode), region.function->getArg(ItemKeeping));
      } else if (end == Intrinsic::Meet) {
        record(MeetIteration, offsetof(Meeting, iterations));
        if (places[constantArgument(*call, MeetCode)].kind == abi::MeetingKind::Operation) {
          record(MeetValue, offsetof(Meeting, values));
          record(MeetSource, offsetof(Meeting, sources));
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

}  // namespace

void closeRegions(Regions& regions, const Geometry& geometry, llvm::ArrayRef<MeetingPlace> places,
                  const protocol::NativeRequest& request) {
  for (auto& [code, region] : regions.byCode) {
    // The checker must hear of every barrier.
    region.isTrusted = region.meetings.empty() || (!request.checked && endsTogether(*region.function, places));
    regions.outlivesLeavers |= request.allowsEarlyReturn && !region.isTrusted && region.mayLeave;
  }
  const unsigned meetings =
      llvm::count_if(places, [](const MeetingPlace& place) { return place.kind != abi::MeetingKind::Return; });
  for (const auto& [code, region] : regions.byCode) {
    llvm::Function& function = *region.function;
    recordEnds(region, geometry, places);
    if (request.checked) {
      llvm::IRBuilder<> builder(&*startOf(function));
      AbiAccess(builder, function.getArg(ItemHost))
          .storeToItem(geometry.linearId(builder), offsetof(abi::WorkItem, linearId));
    }
    if (regions.outlivesLeavers && code != 0) {
      returnUnless(function, [&](llvm::IRBuilder<>& builder) {
        llvm::Value* last = emitMeetingPlace(builder, geometry, offsetof(Meeting, codes), builder.getInt32Ty());
        return builder.CreateICmpULT(builder.CreateLoad(builder.getInt32Ty(), last), builder.getInt32(meetings));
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
