// Describes the defects of matrix operations, of sm_90's asynchronous operations and of clusters.

#include <fmt/format.h>

#include <cstring>

#include "check/describer.hpp"
#include "run/reports.hpp"

namespace heddle::emulation {

const char* Describer::waitFor(AsyncKind kind) {
  if (kind == AsyncKind::Transfer) return "a wait on its mbarrier, for the phase that counts its bytes";
  return kind == AsyncKind::Store ? "cp.async.bulk.commit_group, and then a wait_group that covers it"
                                  : "wgmma.commit_group, and then a wait_group that covers it";
}

std::string Describer::remedyForAsync(const Race& race) const {
  const std::optional<AsyncKind> earlier = order_.asyncKindOf(race.earlier);
  const std::optional<AsyncKind> later = order_.asyncKindOf(race.later);
  if (earlier == AsyncKind::Transfer || (!earlier && later == AsyncKind::Transfer && !record::modifies(race.earlier)) ||
      (earlier == AsyncKind::Product && later == AsyncKind::Transfer)) {
    return fmt::format("use a stage only after {}; refill it only after its readers have finished{} and released it",
                       waitFor(AsyncKind::Transfer), earlier == AsyncKind::Product ? ", by wgmma.wait_group," : "");
  }
  // The schedule may have let the operation overtake the very write that it was meant to read.
  if (earlier && record::modifies(race.later) && record::itemOf(race.earlier) != record::itemOf(race.later)) {
    return fmt::format(
        "if the operation is to see this write, put a barrier before it; or else let it finish first, "
        "with {}, and put a barrier after that",
        waitFor(*earlier));
  }
  if (earlier)
    return fmt::format("let it finish first, with {}; other threads need a barrier after that", waitFor(*earlier));
  if (later == AsyncKind::Transfer)
    return fmt::format(
        "put a barrier between the access and the start of the copy; or, if the access is to follow it, {}",
        waitFor(*later));
  return later ? "put a barrier between the access and the start of the asynchronous operation" : "";
}

Defect Describer::unawaitedOperation(const abi::Group& group, unsigned probe, AsyncKind kind) const {
  Defect defect{{.kind = FindingKind::Race,
                 .message = "a block ends while an asynchronous copy may still use its shared memory",
                 .sites = sitesOf(probe, "never waited for in group " + spell(group.id, run_.abiLaunch().rank)),
                 .help = fmt::format("keep the block alive with {}", waitFor(kind))}};
  defect.lines = linesOf(defect.finding.sites);
  return defect;
}

Defect Describer::absentGroup(const RemoteAccess& visit, bool isEarly) const {
  Defect defect{{.kind = FindingKind::Race}};
  defect.object = *visit.object->name;
  Finding& finding = defect.finding;
  finding.message = fmt::format("another block reaches {}, and the block that owns it may {}",
                                spellElement(defect.object, visit.object->offsetOf(visit.address), visit.bytes),
                                isEarly ? "not have started" : "have ended");
  finding.sites = sitesOf(record::probeOf(visit.record), describeAccess(visit.record));
  finding.help = fmt::format("let the cluster meet at its barrier {}, as by cluster.sync()",
                             isEarly ? "before the first such access" : "after the last such access");
  defect.lines = linesOf(finding.sites) + (isEarly ? "early" : "late");
  return defect;
}

Defect Describer::accumulatorInFlight(const abi::WorkItem& item, unsigned probe, unsigned product) const {
  Defect defect = defectAt(FindingKind::Race, item, probe, "used by");
  defect.finding.message = "an accumulator is used while its wgmma may still be writing it";
  defect.finding.help = fmt::format("let it finish first, with {}", waitFor(AsyncKind::Product));
  std::ranges::move(sitesOf(product, "begun here"), std::back_inserter(defect.finding.sites));
  return defect;
}

Defect Describer::unfencedRegisters(const abi::WorkItem& item, unsigned probe) const {
  Defect defect = defectAt(FindingKind::Race, item, probe, "begun by");
  defect.finding.message = "a wgmma takes registers that other instructions have used, with no wgmma.fence between";
  defect.finding.help = "put wgmma.fence before the first wgmma, and again after each use of its registers";
  return defect;
}

Defect Describer::differentTiles(const abi::WorkItem& other, unsigned probe) const {
  Defect defect = defectAt(FindingKind::SubgroupMisuse, other, probe, "unlike lane 0 in");
  defect.finding.message = "sub-group misuse: the lanes of a warp name different tiles for one fragment";
  defect.finding.help = "give every lane the same pointer and the same stride; each finds its own elements from those";
  return defect;
}

Defect Describer::misalignedTile(const abi::WorkItem& item, unsigned probe, bool isOfStride, unsigned bytes) const {
  Defect defect = defectAt(FindingKind::Misaligned, item, probe, "in");
  defect.finding.message =
      fmt::format("misaligned tile: its {} is no multiple of {} bytes", isOfStride ? "stride" : "address", bytes);
  defect.finding.help =
      "CUDA asks for a pointer that is aligned to 32 bytes, and for rows that lie a multiple of 16 bytes apart";
  return defect;
}

std::string Describer::numberedBarrier(const abi::NumberedBarrierState& state) {
  return fmt::format("barrier {} has {} of its {} threads", +state.number, +state.arrived, +state.expected);
}

std::string Describer::memoryBarrier(const abi::Object& object, const std::byte* address) {
  namespace fields = abi::mbarrier;
  std::uint64_t word = 0;
  std::memcpy(&word, address, sizeof word);
  std::string name = spellElement(*object.name, object.offsetOf(address), sizeof word);
  name = name.substr(0, name.rfind(", of "));
  if (!object.written->isWritten(object.shadowOf(address), sizeof word))
    return fmt::format("the mbarrier at {} was never initialised", name);
  constexpr std::int64_t sign = (fields::bytesMask + 1) / 2;
  const std::int64_t bytes = (static_cast<std::int64_t>(word >> fields::bytesShift & fields::bytesMask) ^ sign) - sign;
  return fmt::format(
      "the mbarrier at {} lacks {} of {} arrival(s){} in its phase of parity {}", name,
      word >> fields::pendingShift & fields::countMask, word & fields::countMask,
      bytes == 0 ? ""
                 : fmt::format(bytes > 0 ? fmt::runtime(" and {} bytes") : fmt::runtime(", and has {} bytes too many,"),
                               std::abs(bytes)),
      word >> 63);
}

}  // namespace heddle::emulation
