// Lowers the intrinsics that need the emulator to calls of `abi::Services`: barriers, collectives, spin waits, printf
// and stops.

#include <llvm/IR/DebugInfo.h>

#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/matrix_call.hpp"
#include "common/sites.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

using abi::Services;

llvm::StringRef attributeOf(Role role) {
  constexpr std::array names{"heddle-prints", "heddle-stops", "heddle-serves-all-lanes", "heddle-needs-one-lane"};
  return names.at(static_cast<std::size_t>(role));
}

/// The entry resolves `Query` and `WorkItem`, and the vectoriser's own passes lower the intrinsics that the fibers
/// refuse.
bool isLoweredLater(Intrinsic intrinsic) {
  return intrinsic == Intrinsic::Query || intrinsic == Intrinsic::WorkItem ||
         infoOf(intrinsic).treatmentBy(Consumer::Fibers) == Treatment::Refused;
}

struct PendingCall {
  llvm::CallInst* call;
  Intrinsic intrinsic;
  llvm::Value* iteration;
  llvm::Value* position;
};

class CallLowering {
 public:
  CallLowering(const PendingCall& pending, bool debug)
      : pending_(pending), call_(*pending.call), builder_(pending.call), abi_(builder_), debug_(debug) {}

  void run() {
    llvm::Value* result = nullptr;
    switch (pending_.intrinsic) {
      case Intrinsic::Barrier: barrier(); break;
      case Intrinsic::GroupCollective: result = collective(offsetof(Services, groupCollective), {}); break;
      case Intrinsic::SubGroupCollective:
        result = collective(offsetof(Services, subGroupCollective), pending_.position);
        break;
      case Intrinsic::Matrix: result = matrix(); break;
      case Intrinsic::BulkCopy:
        arrive();
        result = abi_.callService(offsetof(Services, bulkCopy), call_.getType(), storeArguments(builder_, call_));
        break;
      case Intrinsic::ClusterBarrier: result = collective(offsetof(Services, clusterBarrier), pending_.position); break;
      case Intrinsic::ClusterSize:
        result = abi_.load(call_.getType(), abi_.launch(),
                           offsetof(abi::Launch, clusterSize) + constantArgument(call_, 0) * sizeof(std::uint64_t));
        break;
      case Intrinsic::Spin: spin(); break;
      case Intrinsic::LeaveLoop: stopSpinningIf(call_.getArgOperand(0)); break;
      case Intrinsic::Yield: waitIf(call_.getArgOperand(0), offsetof(Services, yield)); break;
      case Intrinsic::Sleep: break;
      case Intrinsic::Clock: result = forward(offsetof(Services, clock)); break;
      case Intrinsic::SpaceOf: result = forward(offsetof(Services, spaceOf)); break;
      case Intrinsic::Allocate:
      case Intrinsic::Free:
        arrive();
        result =
            forward(pending_.intrinsic == Intrinsic::Free ? offsetof(Services, free) : offsetof(Services, allocate));
        break;
      case Intrinsic::LocalMemory:
        result = builder_.CreatePtrToInt(abi_.loadPointer(abi_.group(), offsetof(abi::Group, clusterMemory)),
                                         call_.getType());
        break;
      case Intrinsic::DynamicLocalBytes:
        result = abi_.load(call_.getType(), abi_.launch(), offsetof(abi::Launch, dynamicLocalBytes));
        break;
      case Intrinsic::Print: print(); break;
      case Intrinsic::Stop: stop(); break;
      case Intrinsic::Fence:
        // The ordering token orders memory between threads, so a fence has only the optimiser to restrain.
        builder_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent, llvm::SyncScope::SingleThread);
        break;
      default: refuseIntrinsic(Consumer::Fibers, call_);
    }
    replaceAndErase(call_, result);
  }

 private:
  llvm::CallInst* callService(std::size_t offset, llvm::ArrayRef<llvm::Value*> arguments = {}) {
    return abi_.callService(offset, builder_.getVoidTy(), arguments);
  }

  llvm::Value* forward(std::size_t service) {
    return abi_.callService(service, call_.getType(), llvm::SmallVector<llvm::Value*>(call_.args()));
  }

  void arrive() {
    abi_.storeToItem(makeSite(call_), offsetof(abi::WorkItem, site));
    if (pending_.iteration != nullptr) abi_.storeToItem(pending_.iteration, offsetof(abi::WorkItem, iteration));
  }

  void goOn() {
    if (debug_) callService(offsetof(Services, resumed));
  }

  /// The kernel switches fibers itself: if a function of the emulator did, its return would be mispredicted.
  void barrier() {
    arrive();
    llvm::Type* pointer = builder_.getPtrTy();
    auto* type = llvm::FunctionType::get(llvm::StructType::get(pointer, pointer), {pointer, pointer}, false);
    llvm::Value* next = abi_.loadChanging(pointer, abi_.item(), offsetof(abi::WorkItem, next));
    llvm::Value* context = abi_.loadChanging(pointer, next, offsetof(abi::WorkItem, context));
    llvm::Value* resumed =
        builder_.CreateCall(type, abi_.loadService(offsetof(Services, switchFiber)), {context, abi_.item()});
    llvm::Value* suspended = builder_.CreateExtractValue(resumed, 0);
    builder_.CreateStore(suspended, builder_.CreateExtractValue(resumed, 1));
    goOn();
  }

  llvm::Value* collective(std::size_t service, llvm::ArrayRef<llvm::Value*> leading) {
    arrive();
    llvm::SmallVector<llvm::Value*> arguments(leading);
    arguments.append(call_.arg_begin(), call_.arg_end());
    llvm::Value* result = abi_.callService(service, builder_.getInt64Ty(), arguments);
    goOn();
    return result;
  }

  llvm::Value* matrix() {
    const MatrixCall view(call_);
    llvm::Type* word = builder_.getInt32Ty();
    llvm::Value* frame = view.frameIn(*call_.getFunction(), word);
    for (const auto& [index, operand] : llvm::enumerate(view.words()))
      builder_.CreateStore(operand, builder_.CreateConstGEP1_64(word, frame, index));
    arrive();
    callService(offsetof(Services, matrix), {pending_.position, call_.getArgOperand(0), frame});
    goOn();
    llvm::Value* results = llvm::Constant::getNullValue(call_.getType());
    for (unsigned i = 0; i < view.resultWords(); ++i)
      results = builder_.CreateInsertValue(results,
                                           builder_.CreateLoad(word, builder_.CreateConstGEP1_64(word, frame, i)), i);
    return results;
  }

  void spin() {
    stopSpinningIf(call_.getArgOperand(1));
    waitIf(call_.getArgOperand(0), offsetof(Services, spinWait));
  }

  void waitIf(llvm::Value* condition, std::size_t service) {
    emitRarely(builder_, condition, [&] {
      arrive();
      callService(service, pending_.position);
      goOn();
    });
  }

  void stopSpinningIf(llvm::Value* condition) {
    emitRarely(builder_, condition, [&] {
      callService(offsetof(Services, stopSpinning), emitQuery(builder_, __HEDDLE_LOCAL_LINEAR_ID, 0));
    });
  }

  void print() {
    const unsigned count = call_.arg_size() - 1;
    // The members of abi::PrintArgument.
    auto* record =
        llvm::StructType::get(builder_.getPtrTy(), builder_.getInt32Ty(), builder_.getInt16Ty(), builder_.getInt16Ty());
    llvm::Value* records = addVariable(*call_.getFunction(), llvm::ArrayType::get(record, count + 1));
    for (unsigned i = 0; i < count; ++i) {
      llvm::Value* value = call_.getArgOperand(i + 1);
      llvm::Type* type = value->getType();
      llvm::Value* copy = addVariable(*call_.getFunction(), type);
      builder_.CreateStore(value, copy);
      llvm::Value* described = llvm::ConstantStruct::get(
          record, llvm::Constant::getNullValue(builder_.getPtrTy()),
          builder_.getInt32(call_.getDataLayout().getTypeStoreSize(type->getScalarType())),
          builder_.getInt16(laneCount(type)), builder_.getInt16(type->isFPOrFPVectorTy() ? 1 : 0));
      builder_.CreateStore(builder_.CreateInsertValue(described, copy, 0),
                           builder_.CreateConstInBoundsGEP1_32(record, records, i));
    }
    giveRole(*callService(offsetof(Services, print), {call_.getArgOperand(0), records, builder_.getInt32(count)}),
             Role::Prints);
  }

  void stop() {
    giveRole(*callService(offsetof(Services, stop), {makeSite(call_), emitQuery(builder_, __HEDDLE_LOCAL_LINEAR_ID, 0),
                                                     call_.getArgOperand(0), call_.getArgOperand(1)}),
             Role::Stops);
    // In the vector engine the service returns, so the kernel must return too, for the next work-item to start.
    llvm::Instruction* end = call_.getParent()->getTerminator();
    if (llvm::isa<llvm::UnreachableInst>(end) && call_.getFunction()->getReturnType()->isVoidTy()) {
      replaceAndErase(*end, llvm::IRBuilder<>(end).CreateRetVoid());
    }
  }

  const PendingCall& pending_;
  llvm::CallInst& call_;
  llvm::IRBuilder<> builder_;
  AbiAccess abi_;
  bool debug_;
};

}  // namespace

bool hasRole(const llvm::Instruction& instruction, Role role) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->hasFnAttr(attributeOf(role));
}

void giveRole(llvm::CallInst& call, Role role) {
  call.addFnAttr(llvm::Attribute::get(call.getContext(), attributeOf(role)));
}

void meterLaneByLane(llvm::CallInst& meter, llvm::Value* item) {
  llvm::IRBuilder<> builder(&meter);
  llvm::SmallVector<llvm::Value*> arguments(meter.args());
  arguments.erase(arguments.begin() + MeterKindArgument);
  AbiAccess(builder, item)
      .callService(offsetof(Services, meterLane), builder.getVoidTy(), arguments)
      ->setOnlyAccessesInaccessibleMemory();
  meter.eraseFromParent();
}

bool callsOrderedService(llvm::Module& module) {
  return llvm::any_of(std::array{Intrinsic::Print, Intrinsic::Allocate, Intrinsic::Free, Intrinsic::BulkCopy},
                      [&](Intrinsic service) { return !callsTo(module, service).empty(); });
}

void lowerServiceCalls(llvm::Module& module, bool debug, llvm::function_ref<void()> beforeLowering) {
  std::vector<PendingCall> pending;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    IterationCounts counts(function);
    for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(function)) {
      const std::optional<Intrinsic> intrinsic = intrinsicOf(*call);
      if (!intrinsic || isLoweredLater(*intrinsic)) continue;
      const bool isGroupWide = infoOf(*intrinsic).wait == Wait::Group;
      llvm::Value* position = isWait(*intrinsic) && !isGroupWide ? counts.positionAt(*call) : nullptr;
      pending.push_back({call, *intrinsic, isGroupWide ? counts.hashAt(*call) : nullptr, position});
    }
  }
  if (beforeLowering) beforeLowering();
  for (const PendingCall& call : pending) CallLowering(call, debug).run();
}

}  // namespace heddle::compiler
