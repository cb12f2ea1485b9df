#include "run/reports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "heddle/detail/toolchain.hpp"
#include "run/launch_run.hpp"
#include "run/resident_group.hpp"
#include "run/terms.hpp"
#include "toolchain/compiler_driver.hpp"

namespace heddle::emulation {

std::string spell(const abi::Triple& id, std::uint64_t rank) {
  return fmt::format("({})", fmt::join(id.begin(), id.begin() + rank, ", "));
}

std::string who(const LaunchRun& run, const abi::Triple& group, std::uint64_t linearId) {
  const abi::Launch& launch = run.abiLaunch();
  const abi::Triple local = unflatten(linearId, sizeOfGroup(launch, group));
  if (speaksCuda(run.plan().program))
    return fmt::format("threadIdx {} of blockIdx {}", spell(local, launch.rank), spell(group, launch.rank));
  return fmt::format("work-item {} of group {}, global id {}", spell(local, launch.rank), spell(group, launch.rank),
                     spell(globalIdOf(launch, group, local), launch.rank));
}

void addSite(Finding& finding, const abi::Site* site, const std::string& note) {
  if (site == nullptr) finding.message += "; " + note;
  bool isFirst = true;
  for (const abi::Site* call = site; call != nullptr; call = call->caller) {
    if (detail::isLibraryHeader(call->file)) continue;
    finding.sites.push_back(
        {call->file, call->line, call->column, "", std::exchange(isFirst, false) ? note : "called from here"});
  }
  // The user's own lines lead, and of a library's only the innermost follows.
  if (site != nullptr && detail::isLibraryHeader(site->file))
    finding.sites.push_back({std::filesystem::path(site->file).lexically_normal(), site->line, site->column, "",
                             isFirst ? note : "inside the library"});
}

namespace {

std::string who(const WorkItem& item) {
  return emulation::who(ResidentGroup::of(item).run(), item.group->id, item.linearId);
}

bool isSameLocation(const abi::Site* left, const abi::Site* right) {
  return left != nullptr && right != nullptr && left->line == right->line && left->column == right->column &&
         std::strcmp(left->file, right->file) == 0;
}

/// Names the work-item, and counts those of its group that wait at the same point.
std::string whoAndPeers(const WorkItem& item) {
  const auto others = std::ranges::count_if(ResidentGroup::of(item).items(), [&](const WorkItem& other) {
    return &other != &item && other.state == item.state && other.site == item.site &&
           (item.state != WaitState::AtBarrier || other.iteration == item.iteration);
  });
  return others == 0 ? who(item) : fmt::format("{}, and {} more", who(item), others);
}

const char* doing(const WorkItem& item) {
  switch (item.state) {
    case WaitState::AtSubGroupOperation: return "waiting for its sub-group";
    case WaitState::AtMatrixOperation: return "waiting for the other lanes of this instruction";
    case WaitState::Spinning: return item.awaitsCluster ? "waiting for its cluster" : "spinning";
    case WaitState::Returned: return "returned";
    default: return "waiting at this barrier";
  }
}

void addWaitState(Finding& finding, const WorkItem& item) {
  addSite(finding, item.site, fmt::format("{}: {}", doing(item), whoAndPeers(item)));
}

std::string barrierAwaitedBy(const WorkItem& item) {
  const ResidentGroup& group = ResidentGroup::of(item);
  if (item.state != WaitState::Spinning) return "";
  if (item.awaitsCluster)
    return fmt::format("the cluster's barrier lacks {} arrival(s)", group.cluster()->pendingArrivals());
  return group.run().observer() != nullptr ? group.run().observer()->describeWait(item) : "";
}

/// `guilty` gives the finding its `Moment`, and a debugger stops on that work-item's stack.
void addFinding(const WorkItem& guilty, FindingKind kind, Consequence consequence,
                const std::vector<const abi::Site*>& sites, const std::function<void(Finding&)>& describe) {
  ResidentGroup& group = ResidentGroup::of(guilty);
  LaunchRun& run = group.run();
  if (consequence == Consequence::EndsWork) group.noteFailure();
  const bool isNew = run.findings().add(kind, consequence, sites, {group.ordinal(), guilty.linearId}, describe);
  if (run.observer() == nullptr) return;
  if (consequence == Consequence::EndsWork) run.observer()->engineFails(kind);
  if (!isNew) return;
  Finding finding{.kind = kind, .severity = severityOf(consequence)};
  describe(finding);
  addSourceLines(finding, run.plan().program);
  group.visit(guilty, [&] { run.announce(finding); });
}

std::string describeAddress(const ResidentGroup& group, const void* address) {
  if (const std::optional<AllocationOffset> near = group.run().memory().locate(address)) {
    return fmt::format("byte {} of {}, which has {} bytes", near->offset,
                       near->label.empty() ? "a buffer" : "'" + near->label + "'", near->size);
  }
  if (group.localPages().surrounds(address)) {
    return fmt::format("byte {} of local memory, which has {} bytes",
                       static_cast<const std::byte*>(address) - group.localMemory, group.plan().localBytes);
  }
  return "an address that is in no buffer";
}

}  // namespace

const char* const stackOverflowHelp =
    "bound its recursion or shrink its private arrays; `heddle check` finds a stray index into one";

void reportDivergence(const WorkItem& waiting, const WorkItem& other, Consequence consequence) {
  const auto describe = [&](Finding& finding) {
    if (other.state == WaitState::Returned) {
      finding.message = "barrier divergence: part of a group waits at a barrier, and the rest has returned";
      finding.help = "let every work-item reach the barrier, and put the condition around the work instead";
    } else if (other.site == waiting.site) {
      finding.message = "barrier divergence: a group reaches one barrier in different iterations of a loop";
      finding.help = "make the loop, and any condition around the barrier, the same for the whole group";
    } else {
      finding.message = isSameLocation(waiting.site, other.site)
                            ? "barrier divergence: a group reaches one barrier through different calls"
                            : "barrier divergence: a group waits at different barriers";
      finding.help = "move the barrier out of the branch, so that the whole group meets at one";
    }
    addWaitState(finding, waiting);
    addWaitState(finding, other);
  };
  addFinding(waiting, FindingKind::BarrierDivergence, consequence, {waiting.site, other.site}, describe);
}

void reportPairedBarriers(const WorkItem& waiting, const WorkItem& other) {
  const bool goesOn = !ResidentGroup::of(waiting).plan().isVectorized || ResidentGroup::of(waiting).plan().runsInRounds;
  const auto describe = [&](Finding& finding) {
    finding.message = other.site == waiting.site
                          ? "barrier divergence: whole sub-groups reach one barrier in different iterations of a loop"
                          : "barrier divergence: whole sub-groups wait at different barriers";
    finding.help = fmt::format(
        "NVIDIA's GPUs release them together, though the language forbids it; let the whole group meet at one barrier, "
        "or {}",
        goesOn ? "accept this with the comment `heddle: allow(barrier-divergence)`"
               : "go on as they do with --engine fibers");
    addWaitState(finding, waiting);
    addWaitState(finding, other);
  };
  addFinding(waiting, FindingKind::BarrierDivergence, goesOn ? Consequence::Error : Consequence::EndsWork,
             {waiting.site, other.site}, describe);
}

void reportDifferentSources(const WorkItem& first, const WorkItem& other) {
  addFinding(other, FindingKind::BarrierDivergence, Consequence::Error, {first.site}, [&](Finding& finding) {
    finding.message = "divergence: the work-items of a group name different sources for one broadcast";
    finding.help = "pass the same id in every work-item";
    addSite(finding, first.site,
            fmt::format("{} names linear id {}, and {} names {}", who(first), first.source, who(other), other.source));
  });
}

void reportMissingLane(const WorkItem& waiting, const WorkItem& missing) {
  const auto describe = [&](Finding& finding) {
    const auto lane = &missing - ResidentGroup::of(missing).subGroupOf(missing).data();
    const std::uint64_t lanes = ~0ULL >> (64 - ResidentGroup::of(waiting).run().plan().profile->limits.subGroupSize);
    finding.message = missing.state == WaitState::AtSubGroupOperation && missing.operation == waiting.operation
                          ? fmt::format("sub-group misuse: the masks {:#x} and {:#x} disagree", waiting.mask & lanes,
                                        missing.mask & lanes)
                          : fmt::format("sub-group misuse: the mask {:#x} names lane {}, which never arrives",
                                        waiting.mask & lanes, lane);
    finding.help = "give every lane that makes the call the same mask, which names those lanes and no other live one";
    addWaitState(finding, waiting);
    addWaitState(finding, missing);
  };
  addFinding(waiting, FindingKind::SubgroupMisuse, Consequence::EndsWork, {waiting.site, missing.site}, describe);
}

void reportAbsentLane(const WorkItem& waiting, unsigned lanes, unsigned lane, const WorkItem* absent) {
  addFinding(waiting, FindingKind::SubgroupMisuse, Consequence::EndsWork, {waiting.site}, [&](Finding& finding) {
    finding.message = fmt::format(
        "sub-group misuse: lane {} is missing from an instruction that {} lanes must make together", lane, lanes);
    finding.help = "let all of them reach it, and put the condition around the accesses instead";
    addSite(finding, waiting.site, "in " + who(waiting));
    if (absent != nullptr) addWaitState(finding, *absent);
  });
}

void reportDeadlock(std::span<const std::unique_ptr<ResidentGroup>> groups, bool deviceIsFull) {
  std::vector<const WorkItem*> examples;
  for (const auto& group : groups) {
    for (const WorkItem& item : group->items()) {
      const auto isShown = [&](const WorkItem* example) {
        // One helper may wait at several barriers.
        return example->site == item.site ||
               (isSameLocation(example->site, item.site) && barrierAwaitedBy(item).empty());
      };
      if (item.state != WaitState::Returned && std::ranges::none_of(examples, isShown)) examples.push_back(&item);
    }
  }
  // List the spinning work-items first: they are the cause, and the others only wait for them.
  std::ranges::stable_partition(examples, [](const WorkItem* item) { return item->idle; });

  const auto describe = [&](Finding& finding) {
    finding.message =
        fmt::format("deadlock: every live work-item of {} group(s) waits, and nothing changes", groups.size());
    finding.help = deviceIsFull ? fmt::format(
                                      "only {} groups are resident at once, so a group must not wait for one "
                                      "that starts later; or nothing ever ends this wait",
                                      groups.size())
                                : "make sure that some work-item writes what this loop waits for";
    for (const WorkItem* item : examples) {
      if (const std::string barrier = barrierAwaitedBy(*item); !barrier.empty()) {
        finding.message += "; " + barrier;
        finding.help = "make each barrier's count and bytes match what arrives there, and wait for the right phase";
        addWaitState(finding, *item);
        continue;
      }
      // A spinning work-item that is caught at a collective inside its loop is shown at the loop too.
      if (item->idle && item->loop != item->site) addSite(finding, item->loop, "spinning: " + who(*item));
      addWaitState(finding, *item);
      if (item->idle && item->loop->read != nullptr)
        addSite(finding, item->loop->read, "re-read here, and never changed");
    }
  };
  addFinding(*examples.front(), FindingKind::Deadlock, Consequence::EndsWork, {}, describe);
}

void reportFailure(const WorkItem& item, FindingKind kind, const std::string& message, const std::string& help) {
  addFinding(item, kind, Consequence::EndsWork, {item.site}, [&](Finding& finding) {
    finding.message = message;
    finding.help = help;
    addSite(finding, item.site, "in " + who(item));
  });
}

void reportFault(const ResidentGroup& group, const Fault& fault) {
  const LaunchPlan& plan = group.plan();
  const auto describe = [&](Finding& finding) {
    finding.count = 1;  // How many other groups faulted before the launch stopped depends on the threads.
    finding.help = "run it under `heddle check`, which names the access and its line";
    std::string what = fmt::format("faulted (SIG{})", sigabbrev_np(fault.signal));
    if (group.stackPages().surrounds(fault.address)) {
      what = "overflowed its stack";
      finding.help = stackOverflowHelp;
    } else if (fault.signal == SIGSEGV || fault.signal == SIGBUS) {
      what = "faulted on " + describeAddress(group, fault.address);
      finding.address = reinterpret_cast<std::uintptr_t>(fault.address);
    }
    finding.message = fmt::format("kernel '{}' {}", plan.kernelName, what);
    if (!plan.takesSeveralGroups) finding.message += ", in group " + spell(group.id, group.launch->rank);
  };
  group.run().findings().add(FindingKind::Fault, Consequence::EndsWork, {}, {group.ordinal(), 0}, describe, 0);
}

void reportTimeout(const ResidentGroup& group, const StackSamples& samples) {
  LaunchRun& run = group.run();
  const auto describe = [&](Finding& finding) {
    finding.count = 1;
    finding.message = fmt::format("kernel '{}' was still running after {:g} s", run.plan().kernelName,
                                  std::chrono::duration<double>(run.options().timeout).count());
    finding.help = "if this is in a loop, see what should end it; if the launch is only long, raise the timeout";
    if (const std::atomic<bool>* interruption = run.plan().launch->interruption;
        interruption != nullptr && *interruption) {
      finding.message = fmt::format("kernel '{}' was interrupted", run.plan().kernelName);
      finding.help = "if this is in a loop, see what should end it";
    }
    const auto item = std::ranges::find_if(group.items(), [&](const WorkItem& one) {
      return static_cast<std::size_t>(samples.stack - static_cast<const std::byte*>(one.stack.bottom)) < one.stack.size;
    });
    const std::string culprit =
        item != group.items().end()
            ? who(*item)
            : fmt::format("group {}{}", spell(group.id, group.launch->rank),
                          run.plan().takesSeveralGroups && run.groupCount() > 1 ? ", or one soon after it" : "");
    for (const auto& [file, line, column] : toolchain::locateInSource(samples.calls, *run.plan().sharedObject))
      finding.sites.push_back({file, line, column, "", finding.sites.empty() ? "in " + culprit : "called from here"});
    if (finding.sites.empty()) finding.message += ", in " + culprit;
  };
  run.findings().add(FindingKind::Timeout, Consequence::EndsWork, {}, {group.ordinal(), ~0ULL}, describe, 0);
}

}  // namespace heddle::emulation
