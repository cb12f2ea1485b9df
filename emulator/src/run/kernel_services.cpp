#include "run/kernel_services.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "analysis/meters.hpp"
#include "run/alarm.hpp"
#include "run/bulk_copies.hpp"
#include "run/cluster.hpp"
#include "run/collectives.hpp"
#include "run/fiber.hpp"
#include "run/heap_services.hpp"
#include "run/kernel_printf.hpp"
#include "run/launch_run.hpp"
#include "run/matrix_operations.hpp"
#include "run/reports.hpp"
#include "run/resident_group.hpp"
#include "run/terms.hpp"

namespace heddle::emulation {
namespace {

WorkItem& ours(abi::WorkItem* item) { return static_cast<WorkItem&>(*item); }

Resumed trackedSwitch(void* /*context*/, void** slot) {
  WorkItem& item = ours(reinterpret_cast<abi::WorkItem*>(slot));
  ResidentGroup::of(item).switchAway(item);
  // `switchAway` has stored the suspended context, so send the kernel's own store to the running work-item's slot,
  // which is unused.
  return {nullptr, slot};
}

/// The compiler has refused an unknown constant, so only an operation that is computed at run time can fail here.
abi::Collective decodeOrStop(WorkItem& item, std::uint32_t word, bool isGroupWide) {
  if (const std::optional<abi::Collective> operation = abi::Collective::decode(word, isGroupWide)) return *operation;
  reportFailure(item, FindingKind::SubgroupMisuse,
                fmt::format("the collective operation {:#x} is none that the emulator knows", word),
                "use the language's own group and sub-group functions");
  ResidentGroup::of(item).dropFiber(item);
}

std::uint64_t synchronize(WorkItem& item, WaitState state, const abi::Collective& operation, std::uint64_t value,
                          std::uint64_t source) {
  item.operation = operation;
  item.value = value;
  item.source = source;
  ResidentGroup::of(item).wait(item, state);
  return item.value;
}

std::uint64_t groupCollective(abi::WorkItem* item, std::uint32_t operation, std::uint64_t value, std::uint64_t source) {
  return synchronize(ours(item), WaitState::AtGroupOperation, decodeOrStop(ours(item), operation, true), value, source);
}

std::uint64_t subGroupCollective(abi::WorkItem* caller, abi::Position position, std::uint32_t word, std::uint64_t value,
                                 std::uint64_t source, std::uint64_t mask) {
  WorkItem& item = ours(caller);
  ResidentGroup& group = ResidentGroup::of(item);
  item.operation = decodeOrStop(item, word, false);
  item.position = position;
  item.mask = mask;
  if (!group.requireOwnLane(item)) group.dropFiber(item);
  return synchronize(item, WaitState::AtSubGroupOperation, item.operation, value, source);
}

void spinWait(abi::WorkItem* item, abi::Position position) {
  ours(item).position = position;
  ResidentGroup::of(*item).wait(ours(item), WaitState::Spinning);
}

void stopSpinning(abi::WorkItem* item, std::uint64_t linearId) { ResidentGroup::of(*item).stopSpinning(linearId); }

void yield(abi::WorkItem* item, abi::Position position) {
  ours(item).position = position;
  ResidentGroup& group = ResidentGroup::of(*item);
  // It may be polling for a work-item that an error has ended. Only serial groups agree on when another one failed.
  if (group.hasFailed() || (group.run().observer() != nullptr && group.run().isCutShort())) {
    group.noteFailure();
    group.dropFiber(ours(item));
  }
  group.yield(ours(item));
}

void awaitToken(abi::WorkItem* item) { ResidentGroup::of(*item).run().awaitToken(ResidentGroup::of(*item)); }

/// Real addresses change from run to run, so %p shows which memory and where in it.
std::uint64_t steadyAddress(const ResidentGroup& group, const void* address) {
  if (const std::optional<AllocationOffset> global = group.run().memory().locate(address)) {
    return (global->serial << 40) + global->offset;
  }
  constexpr std::uint64_t localBase = 0x1000000;
  constexpr std::uint64_t elsewhere = 0x2000000;
  if (group.localPages().surrounds(address))
    return localBase + (static_cast<const std::byte*>(address) - group.localMemory);
  return address == nullptr ? 0 : elsewhere;
}

void print(abi::WorkItem* item, const char* format, const abi::PrintArgument* arguments, std::uint32_t count) {
  ResidentGroup& group = ResidentGroup::of(*item);
  if (!group.hasToken) awaitToken(item);
  Alarm::ringIfOverdue();
  const LaunchPlan& plan = group.plan();
  const bool isNvidias = plan.profile->profile == Profile::Nvidia && speaksCuda(plan.program);
  try {
    group.run().print(formatKernelPrintf(
        format, {arguments, count}, [&](const void* address) { return steadyAddress(group, address); }, !isNvidias));
  } catch (...) {
    // No exception may pass through the kernel's frames.
    group.run().failWithCurrentException();
  }
}

void stop(abi::WorkItem* caller, const abi::Site* site, std::uint64_t linearId, abi::StopReason reason,
          const char* text) {
  WorkItem& item = ours(caller);
  item.site = site;
  item.linearId = linearId;
  if (reason == abi::StopReason::StackOverflow) {
    reportFailure(item, FindingKind::Fault, "the kernel overflowed its stack", stackOverflowHelp);
  } else if (reason == abi::StopReason::Unreachable) {
    reportFailure(item, FindingKind::Assertion, "the kernel reached code that it declares unreachable",
                  "handle this case, or correct the input that leads to it");
  } else if (reason == abi::StopReason::Misuse || reason == abi::StopReason::OutOfBounds) {
    reportFailure(item, reason == abi::StopReason::Misuse ? FindingKind::ApiMisuse : FindingKind::OutOfBounds, text,
                  "");
  } else if (reason == abi::StopReason::UndefinedBranch) {
    ResidentGroup::of(item).noteFailure();
    ResidentGroup::of(item).run().noteCutShort();
  } else {
    if (reason == abi::StopReason::Trap) ResidentGroup::of(item).run().noteTrap();
    reportFailure(item, FindingKind::Assertion,
                  reason == abi::StopReason::Assertion ? fmt::format("assertion failed: {}", text) : text, "");
  }
  ResidentGroup& group = ResidentGroup::of(item);
  if (!group.plan().isVectorized) group.dropFiber(item);
}

/// The steps grow, so that a wait for billions of cycles ends soon. They stay far below 2^31, for 32-bit differences.
std::uint64_t readClock(abi::WorkItem* item) {
  constexpr std::uint64_t leastStep = 64;
  constexpr std::uint64_t longestStep = 1 << 20;
  std::uint64_t& now = ours(item).clock;
  return now += std::min(leastStep + now / 16, longestStep);
}

std::uint32_t spaceOf(abi::WorkItem* item, std::uint64_t address) {
  const ResidentGroup& group = ResidentGroup::of(*item);
  if (group.localPages().surrounds(toPointer(address))) {
    const Cluster* cluster = group.cluster();
    const bool isOwn = cluster == nullptr || cluster->rankAt(toPointer(address)) == cluster->rankAt(group.localMemory);
    return isOwn ? __HEDDLE_IN_LOCAL : __HEDDLE_IN_CLUSTER;
  }
  return group.stackPages().surrounds(toPointer(address)) ? __HEDDLE_IN_PRIVATE : __HEDDLE_IN_GLOBAL;
}

void resumed(abi::WorkItem* item) { ResidentGroup::of(*item).announceToDebugger(); }

std::uint32_t endRegion(abi::WorkItem* item, const abi::SyncPoint* table) {
  return ResidentGroup::of(*item).synchronize(table);
}

void combineInVector(abi::WorkItem* /*item*/, std::uint32_t word, std::uint64_t* values, std::uint64_t* sources,
                     std::uint64_t members) {
  const abi::Collective operation = abi::Collective::decode(word, false).value();
  const auto lanes = static_cast<std::size_t>(std::bit_width(members));
  abi::Participants all{{values, lanes}, {sources, lanes}, members};
  operation.info().apply(operation, all);
}

}  // namespace

abi::Services kernelServices(bool trackSwitches) {
  return {trackSwitches ? reinterpret_cast<void*>(&trackedSwitch) : bareSwitch(),
          groupCollective,
          subGroupCollective,
          spinWait,
          stopSpinning,
          yield,
          awaitToken,
          print,
          stop,
          resumed,
          endRegion,
          combineInVector,
          readClock,
          allocateForKernel,
          freeForKernel,
          spaceOf,
          awaitMatrixOperation,
          makeMatrixOperationInVector,
          missLanes,
          copyInBulk,
          useClusterBarrier,
          meterLane,
          meterLanes,
          meterStride,
          meterLocalPattern,
          meterDivergence};
}

}  // namespace heddle::emulation
