#include <fmt/format.h>

#include "check/describer.hpp"
#include "heddle/detail/toolchain.hpp"
#include "run/reports.hpp"

namespace heddle::emulation {

std::string Describer::describeAccess(Record access) const {
  const char* action = record::modifies(access) ? "written" : "read";
  const char* how = record::isAtomic(access) ? " atomically" : "";
  const abi::Triple group = run_.groupIdAt(order_.ordinalOf(access));
  if (const std::optional<AsyncKind> kind = order_.asyncKindOf(access)) {
    return fmt::format("{} by {} of {}", action, kind == AsyncKind::Product ? "a wgmma" : "an asynchronous copy",
                       who(run_, group, record::itemOf(access)));
  }
  if (record::isCopy(access))
    return fmt::format("{} by an asynchronous copy of group {}", action, spell(group, run_.abiLaunch().rank));
  return fmt::format("{}{} by {}", action, how, who(run_, group, record::itemOf(access)));
}

std::string Describer::remedyFor(const Race& race) const {
  using enum Race::Nature;
  const bool isLocal = race.object.space == Space::Local;
  const std::string fence = isLocal
                                ? inLanguage("mem_fence(CLK_LOCAL_MEM_FENCE)", "__threadfence_block()", "groupFence()")
                                : inLanguage("mem_fence(CLK_GLOBAL_MEM_FENCE)", "__threadfence()", "deviceFence()");
  switch (race.nature) {
    case NoProxyFence:
      return "put fence.proxy.async after the write, before the barrier that leads to the asynchronous read";
    case NarrowScope: return "use the device-wide atomic wherever several groups meet";
    case SameValue: return "it is harmless on GPUs; to be exact, let one work-item store it";
    case Seed: return "it is harmless, since the swap checks the value; to be exact, read it with an atomic";
    case OneSidedFence: return fmt::format("put {} after the atomic that this side waits on, too", fence);
    case VolatileFlag: return "volatile is not atomic, though GPUs treat it so; use atomics on both sides";
    case UnfencedLock: return fmt::format("put {} after taking the lock, on every path", fence);
    case Unordered: break;
  }
  if (std::string remedy = remedyForAsync(race); !remedy.empty()) return remedy;
  if (isLocal && !order_.isOwn(race.earlier)) return "put the cluster's barrier between the two, as by cluster.sync()";
  if (run_.plan().hasParallelLoops) {
    return "the iterations of a parallel loop run at once; combine them into one value with a Reduce parameter, count "
           "into bins with an atomic, or let each write only its own elements of an array that no other reads";
  }
  if (!order_.isOwn(race.earlier)) {
    return fmt::format(
        "no barrier orders two groups: give each its own elements, use atomics, split the launch, or put {} on both "
        "sides of an atomic flag",
        fence);
  }
  const std::string barrier = isLocal
                                  ? inLanguage("barrier(CLK_LOCAL_MEM_FENCE)", "__syncthreads()", "localBarrier()")
                                  : inLanguage("barrier(CLK_GLOBAL_MEM_FENCE)", "__syncthreads()", "globalBarrier()");
  if (record::isCopy(race.earlier) || (record::isCopy(race.later) && order_.followsRunningCopy(race.earlier)))
    return fmt::format("wait for the copy first, with {}", waitForCopy());
  if (record::isCopy(race.later)) return fmt::format("put {} before the copy", barrier);
  if (order_.hasSynchronizedSince(race.earlier))
    return fmt::format("the group meets in between, but that does not order {} memory; use {}",
                       isLocal ? "local" : "global", barrier);

  return remedyInGroup(race, barrier);
}

/// For two accesses of one group with no barrier between them. It advises a barrier only where one can stand.
std::string Describer::remedyInGroup(const Race& race, const std::string& barrier) const {
  const auto [above, below] =
      std::minmax({table_.probes[record::probeOf(race.earlier)], table_.probes[record::probeOf(race.later)]},
                  [](const abi::Probe& a, const abi::Probe& b) { return a.site->line < b.site->line; });
  const unsigned lanes = run_.plan().profile->limits.subGroupSize;
  const bool isInOneWarp = record::itemOf(race.earlier) / lanes == record::itemOf(race.later) / lanes;
  const bool isOneStatement = (above.site->line == below.site->line && above.site->column == below.site->column &&
                               above.site->caller == nullptr && below.site->caller == nullptr) ||
                              (above.context.statement != 0 && above.context.statement == below.context.statement);
  const bool updatesOneElement = isOneStatement && ((record::modifies(race.earlier) && record::modifies(race.later)) ||
                                                    (above.context.isUpdate != 0 && below.context.isUpdate != 0));
  if (isInOneWarp && !updatesOneElement && (above.context.isVolatile != 0 || below.context.isVolatile != 0) &&
      !run_.options().lockStep) {
    return fmt::format(
        "volatile does not keep lanes in step: put {} between each read and the next write, and after that write; or, "
        "for a GPU whose lanes do run in step, use --lock-step",
        inLanguage("sub_group_barrier", "__syncwarp()", "a sub-group barrier"));
  }

  const unsigned branch = below.context.branchLine != 0 ? below.context.branchLine : above.context.branchLine;
  const std::string outside =
      branch != 0 ? fmt::format(", outside the condition at line {}, which only some work-items meet", branch) : "";
  if (isOneStatement) {
    const std::string inLoop =
        above.context.isInLoop != 0
            ? fmt::format("if they are in different iterations, end each with {}{}; otherwise ", barrier, outside)
            : "";
    if (updatesOneElement)
      return fmt::format(
          "one statement writes this element in several work-items: {}use an atomic, or give each its own element",
          inLoop);
    return fmt::format(
        "the read and the write are in one statement: {}read into a variable first, and write it only after {}{}",
        inLoop, barrier, inLoop.empty() ? outside : "");
  }

  const unsigned top = above.site->line;
  const unsigned bottom = below.site->line;
  if (top == 0 || top == bottom || above.site->caller != nullptr || below.site->caller != nullptr) {
    return fmt::format("put {} between the two{}{}, or use an atomic", barrier, outside,
                       isInOneWarp ? inLanguage("", " (inside a warp, __syncwarp() will do)", "") : "");
  }
  if (branch != 0 && above.context.branchLine == below.context.branchLine) {
    return fmt::format(
        "only some work-items meet the condition at line {}, so no barrier can go under it: guard line {} and line {} "
        "separately, and put {} outside both",
        branch, top, bottom, barrier);
  }
  if (above.barriersAbove == below.barriersAbove)
    return fmt::format("put {} between lines {} and {}{}", barrier, top, bottom, outside);
  return fmt::format(
      "the barrier between lines {0} and {1} is not on the way from one to the other; if a loop goes from {1} back "
      "to {0}, put {2} after line {1} too{3}",
      top, bottom, barrier, outside);
}

Defect Describer::race(const Race& race) const {
  constexpr std::array reasons{", with nothing to order them",
                               ", with no proxy fence between",
                               ", and one of them is atomic only within its group",
                               ", with the same value",
                               ", and the read only seeds a compare-and-swap loop",
                               ", with a fence on the earlier side alone",
                               ", as a volatile flag",
                               ", and one of them took the lock with no fence after it"};
  Record first = race.later;
  Record second = race.earlier;
  if (record::modifies(first) && !record::modifies(second)) std::swap(first, second);
  const bool isError = race.nature <= Race::Nature::NarrowScope;
  const bool standsForMore = (second & record::standsForMoreBit) != 0 && record::isPlainWrite(first);

  Defect defect{{.kind = FindingKind::Race, .severity = isError ? Severity::Error : Severity::Warning}};
  defect.object = *race.object.name;
  defect.isIntended = !isError && std::ranges::all_of(std::array{first, second}, [&](Record access) {
    const abi::Site* site = siteOf(record::probeOf(access));
    return site != nullptr && detail::isLibraryHeader(site->file);
  });
  Finding& finding = defect.finding;
  finding.message = "data race on " + spellElement(defect.object, race.object.offsetOf(race.address), race.bytes);
  finding.help = remedyFor(race);
  finding.sites = sitesOf(record::probeOf(first), describeAccess(first));
  const std::vector<FindingSite> others =
      sitesOf(record::probeOf(second), (standsForMore ? "used and then " : "") + describeAccess(second) +
                                           reasons[static_cast<unsigned>(race.nature)]);
  const std::string own = linesOf(finding.sites);
  const std::string theirs = linesOf(others);
  defect.lines =
      fmt::format("{}&{}{}", std::min(own, theirs), std::max(own, theirs), static_cast<unsigned>(race.nature));
  finding.sites.insert(finding.sites.end(), others.begin(), others.end());
  return defect;
}

}  // namespace heddle::emulation
