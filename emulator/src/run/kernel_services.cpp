#include "run/kernel_services.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "run/alarm.hpp"
#include "run/collectives.hpp"
#include "run/fiber.hpp"
#include "run/kernel_printf.hpp"
#include "run/launch_run.hpp"
#include "run/reports.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {
namespace {

WorkItem& ours(abi::WorkItem* item) { return static_cast<WorkItem&>(*item); }

Resumed trackedSwitch(void* /*context*/, void** slot) {
  WorkItem& item = ours(reinterpret_cast<abi::WorkItem*>(slot));
  ResidentGroup::of(item).switchAway(item);
  // The suspended context is stored already, so the kernel's store goes to a slot that is not in use.
  return {nullptr, slot};
}

std::uint64_t meet(WorkItem& item, Stand stand, std::uint32_t operation, std::uint64_t value, std::uint64_t source) {
  item.operation = operation;
  item.value = value;
  item.source = source;
  ResidentGroup::of(item).wait(item, stand);
  return item.value;
}

std::uint64_t groupCollective(abi::WorkItem* item, std::uint32_t operation, std::uint64_t value, std::uint64_t source) {
  return meet(ours(item), Stand::AtGroupOperation, operation, value, source);
}

std::uint64_t subGroupCollective(abi::WorkItem* caller, abi::Position position, std::uint32_t operation,
                                 std::uint64_t value, std::uint64_t source, std::uint64_t mask) {
  WorkItem& item = ours(caller);
  ResidentGroup& group = ResidentGroup::of(item);
  const std::uint64_t lane = item.linearId & (group.run().plan().model->limits.subGroupSize - 1);
  if ((operation & __HEDDLE_MASKED) != 0 && (mask >> lane & 1) == 0) {
    reportFailure(item, FindingKind::SubgroupMisuse,
                  fmt::format("sub-group misuse: lane {} is not in its own mask {:#x}", lane, mask),
                  lane < 32 ? "name every lane that makes the call" : "a sub-group of 64 lanes needs a 64-bit mask");
    group.dropFiber(item);
  }
  item.position = position;
  item.mask = mask;
  return meet(item, Stand::AtSubGroupOperation, operation, value, source);
}

void waitFutilely(abi::WorkItem* item, abi::Position position) {
  ours(item).position = position;
  ResidentGroup::of(*item).wait(ours(item), Stand::WaitingFutilely);
}

void stopWaiting(abi::WorkItem* item) { ResidentGroup::of(*item).stopWaiting(ours(item)); }

void awaitTurn(abi::WorkItem* item) { ResidentGroup::of(*item).run().awaitTurn(ResidentGroup::of(*item)); }

/// Real addresses change from run to run, so %p shows which memory and where in it.
std::uint64_t steadyAddress(const ResidentGroup& group, const void* address) {
  if (const std::optional<Whereabouts> global = group.run().memory().locate(address)) {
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
  if (!group.hasTurn) awaitTurn(item);
  Alarm::ringIfOverdue();
  try {
    group.run().print(formatKernelPrintf(format, {arguments, count},
                                         [&](const void* address) { return steadyAddress(group, address); }));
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
  } else {
    reportFailure(item, FindingKind::Assertion,
                  reason == abi::StopReason::Assertion ? fmt::format("assertion failed: {}", text) : text, "");
  }
  ResidentGroup& group = ResidentGroup::of(item);
  if (!group.run().plan().isVectorized()) group.dropFiber(item);
}

void resumed(abi::WorkItem* item) { ResidentGroup::of(*item).announceToDebugger(); }

std::uint32_t endRegion(abi::WorkItem* item, const abi::MeetingPlace* table) {
  return ResidentGroup::of(*item).meet(table);
}

void combineInVector(abi::WorkItem* /*item*/, std::uint32_t operation, std::uint64_t* values, std::uint64_t members) {
  static thread_local std::vector<WorkItem> all(maxLanes);
  const std::span lanes(all.data(), std::bit_width(members));
  for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i].value = values[i];
  combineLanes(lanes, operation, members);
  std::ranges::transform(lanes, values, &WorkItem::value);
}

}  // namespace

abi::Services kernelServices(bool trackSwitches) {
  return {trackSwitches ? reinterpret_cast<void*>(&trackedSwitch) : bareSwitch(),
          groupCollective,
          subGroupCollective,
          waitFutilely,
          stopWaiting,
          awaitTurn,
          print,
          stop,
          resumed,
          endRegion,
          combineInVector};
}

}  // namespace heddle::emulation
