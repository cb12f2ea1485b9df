#include "check/full_checker.hpp"

#include <bit>

#include "run/collectives.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {

FullChecker::FullChecker(LaunchRun& run, EmulatorCore& core, const abi::CheckTable& table,
                         const VariableBindings& bindings, const CheckOptions& options)
    : hasFences(table.hasFences != 0 || run.groupsInCluster() > 1),
      order(run.groupCount() == 1 && !run.plan().launch->findsFootprint && run.plan().launch->tracedAddress == 0,
            volumeOf(run.abiLaunch().localSize), run.plan().profile->limits.subGroupSize, run.groupsInCluster() > 1),
      races(order, table, run.plan().profile->limits.subGroupSize, [this](const Race& race) { report(race); }),
      describer(run, table, order),
      log(options, [&run](const Finding& finding) { run.announce(finding); }),
      unwritten(core.origins, table, describer, log),
      objects(table, bindings, *core.memory, order, !options.skipped.contains(FindingKind::Race)),
      aliases(objects, table),
      groupSize_(volumeOf(run.abiLaunch().localSize)),
      tracedAddress_(run.plan().launch->tracedAddress),
      findsFootprint_(run.plan().launch->findsFootprint) {
  if (findsFootprint_) objects.keepInputHistories();
}

void FullChecker::report(const Race& race) {
  using record::probeOf;
  // A group that has failed never comes to its cluster's barrier, and its peers' races would only follow from that.
  if (order.hasClusters() && running_->run().isCutShort()) return;
  const DefectLog::Key key{static_cast<unsigned>(FindingKind::Race) | static_cast<unsigned>(race.nature) << 8,
                           std::uint64_t{probeOf(race.earlier)} << 32 | probeOf(race.later),
                           reinterpret_cast<std::uintptr_t>(race.object.name)};
  log.add(key, race.event, [&] {
    if (const LaunchRun& run = running_->run(); run.options().debug) {
      const abi::Triple group = run.groupIdAt(order.ordinalOf(race.earlier));
      const abi::Triple local = unflatten(record::itemOf(race.earlier), sizeOfGroup(run.abiLaunch(), group));
      DebuggerView::noteRace(globalIdOf(run.abiLaunch(), group, local), describer.siteOf(probeOf(race.earlier)));
    }
    return describer.race(race);
  });
}

void FullChecker::report(const abi::Group& group, const CallMismatch& mismatch) {
  log.noteFailure(FindingKind::BarrierDivergence);
  log.add({static_cast<unsigned>(FindingKind::BarrierDivergence), mismatch.first.probe, mismatch.second.probe}, 0,
          [&] { return describer.mismatch(group, mismatch); });
}

void FullChecker::report(const RemoteAccess& visit, bool isEarly) {
  log.add({static_cast<unsigned>(FindingKind::Race), record::probeOf(visit.record), isEarly ? 3U : 4U}, 0,
          [&] { return describer.absentGroup(visit, isEarly); });
}

void FullChecker::groupStarts(ResidentGroup& group) {
  CheckedGroup& checked =
      residents_.try_emplace(group.localMemory, *this, objects, group.localMemory, groupSize_).first->second;
  group.checked = &checked;
  running_ = &group;
  checked.own.reset();
  checked.calls.startGroup();
  if (!checked.undefinedBranches.empty()) checked.undefinedBranches.clear();
  checked.barrierSpaces = abi::noBarrier;
  checked.async.start(groupSize_);
  order.start(checked.clock, group.ordinal(), (order.hasClusters() ? groupWith(group.clusterMemory) : checked).clock);
  log.setOrdinal(group.ordinal());
}

void FullChecker::groupResumes(ResidentGroup& group) {
  running_ = &group;
  order.resume(static_cast<CheckedGroup*>(group.checked)->clock);
  log.setOrdinal(group.ordinal());
}

void FullChecker::groupStops(bool hasEnded) {
  if (hasEnded && !running_->hasFailed() &&
      !static_cast<const CheckedGroup*>(running_->checked)->calls.hasMismatched()) {
    const auto report = [&](unsigned probe) {
      log.add({static_cast<unsigned>(FindingKind::Race), probe, ~0ULL}, running_->ordinal() + 1,
              [&] { return describer.unawaitedCopy(*running_, probe); });
    };
    for (const AsyncCopy& copy : order.copiesInFlight()) {
      if (!copy.isAwaited) report(copy.probe);
    }
    std::ranges::for_each(order.ownCopies().forgotten(), report);
    if (!running_->run().isCutShort()) checking::endAsyncGroup(*running_);
  }
  static_cast<CheckedGroup*>(running_->checked)->async.hasEnded = hasEnded;
  if (hasEnded) unwritten.forgetLocalBits();
  order.leave(hasEnded);
  log.settle();
  if (hasEnded) objects.forEachHistory([&](AccessHistory& history) { races.forgetEndedGroups(history); });
}

void FullChecker::passBarrier(CheckedGroup& group) {
  const unsigned spaces = std::exchange(group.barrierSpaces, abi::noBarrier);
  std::exchange(group.haveAllFenced, 0) != 0 ? order.passFencedBarrier() : order.passBarrier(spaces);
  log.settle();
}

void FullChecker::groupSynchronizes(std::span<const WorkItem> items) {
  CheckedGroup& group = CheckedGroup::of(items.front());
  if (const std::optional<CallMismatch> mismatch = group.calls.passBarrier(items)) report(*running_, *mismatch);
  passBarrier(group);
  const auto isLive = [](const WorkItem& item) { return item.state != WaitState::Returned; };
  const WorkItem& first = *std::ranges::find_if(items, isLive);
  if (first.state == WaitState::AtGroupOperation)
    unwritten.exchange(
        items, group.operandTaints, first.operation, [&](std::size_t i) { return isLive(items[i]); }, false);
}

void FullChecker::lanesSynchronize(std::span<const WorkItem> lanes, std::uint64_t members) {
  const WorkItem& first = lanes[std::countr_zero(members)];
  const unsigned firstItem = lanes.front().linearId;
  const bool isBarrier = first.operation.isBarrier();
  // A lane that an error ended is no defect of the others.
  if (!running_->hasFailed()) requireAgreement(lanes, first, members);
  // A barrier without a mask is that of lock step, in which the lanes that skip it wait all the same.
  order.synchronizeLanes(firstItem, members, first.operation.isMasked || isBarrier ? first.mask : members,
                         isBarrier ? first.value : 0);
  if (isBarrier) return;
  unwritten.exchange(
      lanes, std::span(CheckedGroup::of(first).operandTaints).subspan(firstItem, lanes.size()), first.operation,
      [members](std::size_t lane) { return (members >> lane & 1) != 0; }, running_->hasFailed());
}

void FullChecker::requireAgreement(std::span<const WorkItem> lanes, const WorkItem& first, std::uint64_t members) {
  const abi::Collective& operation = first.operation;
  if (!operation.needsEveryLane && !operation.needsOneSource) return;
  const auto other = std::ranges::find_if(lanes, [&](const WorkItem& lane) {
    const bool takesPart = (members >> (&lane - lanes.data()) & 1) != 0;
    return takesPart ? operation.needsOneSource && lane.source != first.source : operation.needsEveryLane;
  });
  if (other == lanes.end()) return;
  const unsigned probe = CheckedGroup::of(first).operandTaints[first.linearId].probe;
  log.add({static_cast<unsigned>(FindingKind::SubgroupMisuse), probe}, 0,
          [&] { return describer.laneMismatch(first, probe, *other); });
}

std::optional<FindingSite> FullChecker::lastWriterOf(const std::byte* address) {
  const abi::Object* object = address != nullptr ? objects.find(address) : nullptr;
  if (object == nullptr || object->history == nullptr) return std::nullopt;
  const std::uint64_t at = object->shadowOf(address);
  const std::uint64_t granule = object->history->chunkAt(at).granule;
  std::vector<Record> records;
  if (granule != 0) object->history->load(at - at % granule, records);
  const auto write = std::find_if(records.rbegin(), records.rend(), record::modifies);
  if (write == records.rend()) return std::nullopt;
  return describer.sitesOf(record::probeOf(*write), describer.describeAccess(*write)).front();
}

Outcome FullChecker::conclude(std::vector<DatedFinding> ofEngine) {
  unwritten.judgeGlobalBits();
  std::vector<Finding> findings = log.conclude(std::move(ofEngine));
  if (hasError(findings)) objects.excuseUnwrittenResults();
  return {.findings = std::move(findings),
          .lastWriter = lastWriterOf(toPointer(tracedAddress_)),
          .footprint = findsFootprint_ ? objects.footprint() : Footprint{}};
}

}  // namespace heddle::emulation
