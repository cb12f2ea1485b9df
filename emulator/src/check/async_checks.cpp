#include "check/async_checks.hpp"

#include "check/accesses.hpp"
#include "run/bulk_copies.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {

void AsyncGroup::start(std::size_t workItems) {
  size = workItems;
  threads.clear();
  fences.clear();
  unawaited.clear();
  visitors.clear();
  clusterPhasesPassed = 0;
  hasEnded = false;
}

namespace checking {
namespace {

using Stream = HappensBefore::Stream;

constexpr unsigned warpGroupSize = 128;

bool isMbarriers(std::uint64_t key) { return key >> 32 != 0 && (key & abi::clusterBarrierKey) == 0; }

/// The group whose local memory has this address, if that is another of the cluster's; or else the work-item's own.
CheckedGroup& ownerOf(const abi::WorkItem& item, const std::byte* address) {
  CheckedGroup& own = CheckedGroup::of(item);
  const Cluster* cluster = ResidentGroup::of(item).cluster();
  if (cluster == nullptr || cluster->rankAt(address) >= cluster->groups()) return own;
  return own.checker.groupWith(cluster->localMemoryOf(cluster->rankAt(address)));
}

void depart(abi::WorkItem& item, std::uint64_t key) {
  CheckedGroup& group = CheckedGroup::of(item);
  group.checker.order.depart(item.linearId, key);
  group.async.thread(item.linearId).polled = 0;
  group.async.unawaited.erase(key);
  if ((key & abi::clusterBarrierKey) != 0)
    group.async.clusterPhasesPassed = static_cast<WorkItem&>(item).clusterArrivals;
}

void waitForStores(CheckedGroup& group, unsigned item, std::uint64_t spared, bool waitsForWrites) {
  AsyncThread& own = group.async.thread(item);
  const Time done = own.stores.doneBelow(spared);
  own.sourcesRead = std::max(own.sourcesRead, done);
  group.checker.order.complete(item, Stream::StoreSources, item, done);
  if (waitsForWrites) group.checker.order.complete(item, Stream::StoreTargets, item, done);
}

/// Both sides of a bulk copy, with the objects that they must stay in.
class CheckedTransfer {
 public:
  CheckedTransfer(abi::WorkItem* item, unsigned probe, const BulkTransfer& transfer, const abi::Object* target,
                  const abi::Object* source)
      : item_(item), probe_(probe), transfer_(transfer), target_(target), source_(source) {}

  void copy(const BulkTransfer::Run& run) const {
    const abi::Access write{probe_, abi::AccessKind::Write};
    const abi::Object* source = run.from != nullptr ? admitSource(run) : nullptr;
    if (run.from != nullptr && source == nullptr)
      return fill(item_, target_, run.to, write, run.bytes, abi::fillByte, abi::alreadyReported);
    if (source != nullptr) observe(item_, *source, run.from, run.bytes, {probe_, abi::AccessKind::Read}, nullptr);
    const abi::Object* target = admit(item_, target_, run.to, run.bytes, write);
    if (target == nullptr) return;
    // A stage that is filled twice is a defect, even if both times with the same bytes.
    observe(item_, *target, run.to, run.bytes, write, nullptr);
    transfer_.move(run);
    if (source == nullptr) return target->written->markWritten(target->shadowOf(run.to), run.bytes);
    CheckedGroup::of(*item_).checker.unwritten.copy(*item_, {*target, run.to, run.bytes, probe_},
                                                    {*source, run.from, run.bytes, probe_});
  }

  void reduce(const BulkTransfer::Run& run) const {
    constexpr std::uint64_t widest = 16;
    const abi::Object* source = admitSource(run);
    for (std::uint64_t at = 0; source != nullptr && at < run.bytes; at += widest) {
      const auto bytes = static_cast<std::uint8_t>(std::min(widest, run.bytes - at));
      const abi::Origin origin = read(item_, source, run.from + at, {probe_, abi::AccessKind::Read, bytes}).origin;
      if (update(item_, target_, run.to + at, {probe_, abi::AccessKind::Atomic, bytes}, origin).address == run.to + at)
        transfer_.move({run.to + at, run.from + at, bytes});
    }
  }

 private:
  [[nodiscard]] const abi::Object* admitSource(const BulkTransfer::Run& run) const {
    const abi::Object* source = admit(item_, source_, run.from, run.bytes, {probe_, abi::AccessKind::Read});
    if (source != nullptr) requireProxyFence(item_, *source, run.from, run.bytes, probe_);
    return source;
  }

  abi::WorkItem* item_;
  unsigned probe_;
  const BulkTransfer& transfer_;
  const abi::Object* target_;
  const abi::Object* source_;
};

}  // namespace

void takeAsyncStep(abi::WorkItem* item, std::uint32_t probe, __heddle_step step, std::uint64_t value) {
  CheckedGroup& group = CheckedGroup::of(*item);
  HappensBefore& order = group.checker.order;
  const unsigned id = item->linearId;
  AsyncThread& own = group.async.thread(id);
  switch (step) {
    case __HEDDLE_ARRIVE: return order.arrive(id, value);
    case __HEDDLE_ARRIVE_RELAXED: return order.arriveRelaxed(id, value);
    case __HEDDLE_DEPART: return depart(*item, value);
    case __HEDDLE_POLL: own.polled = value; return;
    case __HEDDLE_BEGIN_ASYNC: order.beginAsync(AsyncKind::Transfer); return;
    case __HEDDLE_COMPLETE_ON:
      ownerOf(*item, toPointer(value)).async.unawaited[value] = probe;
      return order.completeOn(value);
    case __HEDDLE_END_ASYNC: return order.endCopy();
    case __HEDDLE_COMMIT_STORES: return own.stores.commit();
    case __HEDDLE_WAIT_FOR_STORES:
    case __HEDDLE_WAIT_FOR_SOURCES: return waitForStores(group, id, value, step == __HEDDLE_WAIT_FOR_STORES);
    case __HEDDLE_FENCE_PRODUCTS: own.hasFencedRegisters = own.hasEverFenced = true; return;
    case __HEDDLE_COMMIT_PRODUCTS: return own.products.commit();
    case __HEDDLE_WAIT_FOR_PRODUCTS:
      own.productsDone = std::max(own.productsDone, own.products.doneBelow(value));
      return order.complete(id, Stream::Products, id / warpGroupSize, own.productsDone);
    case __HEDDLE_FENCE_PROXY: return group.async.fences.add(order, id);
    case __HEDDLE_COMMIT_COPIES:
    case __HEDDLE_WAIT_FOR_COPIES:
    case __HEDDLE_ATTACH_COPIES: assert(false && "check_services.cpp takes these");
  }
}

std::uint32_t bulkCopy(abi::WorkItem* caller, std::uint32_t probe, const abi::Object* target, const abi::Object* source,
                       const abi::BulkCopy* copy) {
  auto& item = static_cast<WorkItem&>(*caller);
  CheckedGroup& group = CheckedGroup::of(item);
  item.site = group.checker.describer.siteOf(probe);
  const bool stores = copy->operation.way == abi::BulkOperation::Way::Store;
  const abi::Object*& global = stores ? target : source;
  std::byte* map = BulkTransfer::mapOf(*copy);
  if (copy->operation.axes > 0 &&
      read(&item, global, map, {probe, abi::AccessKind::Read, sizeof(abi::TensorMap)}).address != map) {
    ResidentGroup::of(item).noteFailure();
    ResidentGroup::of(item).run().noteCutShort();
    ResidentGroup::of(item).dropFiber(item);
  }
  const BulkTransfer transfer(item, *copy, map);
  if (map != nullptr) global = group.own.identify(transfer.global());
  if (const abi::Object*& shared = stores ? source : target; shared == group.objects[abi::Anywhere])
    shared = group.own.identify(stores ? copy->from : copy->to);

  const Time time = group.checker.order.beginAsync(stores ? AsyncKind::Store : AsyncKind::Transfer, item.linearId);
  if (stores) {
    AsyncThread& own = group.async.thread(item.linearId);
    own.stores.next = time + 1;
    own.lastStore = probe;
  }
  const CheckedTransfer checked(&item, probe, transfer, target, source);
  return transfer.forEachRun(
      [&](const BulkTransfer::Run& run) { copy->operation.reduces ? checked.reduce(run) : checked.copy(run); });
}

void requireProxyFence(abi::WorkItem* item, const abi::Object& object, const std::byte* address, std::uint64_t bytes,
                       unsigned probe) {
  if (object.space != Space::Local || object.history == nullptr) return;
  CheckedGroup& group = CheckedGroup::of(*item);
  FullChecker& checker = group.checker;
  Record last = 0;
  for (std::uint64_t at = object.shadowOf(address), end = at + bytes; at < end;) {
    const AccessHistory::Chunk& chunk = object.history->chunkFor(at, end - at);
    // A write clears its granule's history, so it is the first record.
    const Record write = chunk.first[chunk.indexOf(at)];
    const std::byte* place = object.shadowed + std::exchange(at, at + chunk.granule);
    if (record::isCopy(write) || !record::isPlainWrite(write) || std::exchange(last, write) == write) continue;
    // CUTLASS's own code has no fence after `cp.async`.
    if (!checker.order.isOwn(write) || checker.probesOfOwnCopies.contains(record::probeOf(write)) ||
        group.async.fences.standBetween(checker.order, write, item->linearId) ||
        checker.order.orderOf(write, item->linearId, Space::Local, place) != Order::Full)
      continue;
    const Race race{Race::Nature::NoProxyFence,
                    write,
                    recordOf(object, item, {probe, abi::AccessKind::Read}),
                    object,
                    place,
                    chunk.granule,
                    record::timeOf(object.bounds->recordBase) | record::copyBit};
    checker.report(race);
  }
}

const abi::Object* visitPeer(abi::WorkItem* item, const abi::Object* object, const std::byte* address,
                             std::uint64_t bytes, abi::Access access) {
  CheckedGroup& group = CheckedGroup::of(*item);
  CheckedGroup& peer = ownerOf(*item, address);
  if (&peer == &group) return object;
  const bool isUnknown = object == group.objects[abi::Anywhere];
  if (!isUnknown && object->space != Space::Local) return object;
  const abi::Object* theirs = isUnknown ? peer.own.find(address) : peer.own.twinOf(*object);
  if (theirs == nullptr || !theirs->holds(address, bytes)) return theirs != nullptr ? theirs : object;

  const RemoteAccess visit{recordOf(*theirs, item, access), static_cast<WorkItem*>(item)->clusterArrivals, theirs,
                           address, bytes};
  const bool isEarly = group.async.clusterPhasesPassed == 0;
  if (isEarly || peer.async.hasEnded) {
    if (!ResidentGroup::of(*item).run().isCutShort()) group.checker.report(visit, isEarly);
  } else if (!record::isCopy(visit.record)) {
    peer.async.visitors[{&group, item->linearId}] = visit;
  }
  return theirs;
}

void endAsyncGroup(const ResidentGroup& ended) {
  auto& group = static_cast<CheckedGroup&>(*ended.checked);
  FullChecker& checker = group.checker;
  const auto report = [&](unsigned probe, AsyncKind kind) {
    checker.log.add({static_cast<unsigned>(FindingKind::Race), probe, ~0ULL}, ended.ordinal() + 1,
                    [&] { return checker.describer.unawaitedOperation(ended, probe, kind); });
  };
  for (const auto& [key, probe] : group.async.unawaited) report(probe, AsyncKind::Transfer);
  for (const AsyncThread& thread : group.async.threads) {
    if (thread.sourcesRead < thread.stores.next) report(thread.lastStore, AsyncKind::Store);
  }
  // The memory stays until the last work-item has returned, so it is enough that any one is ordered after an access.
  unsigned witness = 0;
  for (const auto& [visitor, visit] : group.async.visitors) {
    if (visit.clusterArrivals < group.async.clusterPhasesPassed) continue;
    std::size_t tries = 0;
    for (; tries < group.async.size &&
           checker.order.orderOf(visit.record, witness, Space::Local, visit.address) == Order::None;
         ++tries)
      witness = (witness + 1) % group.async.size;
    if (tries == group.async.size) return checker.report(visit, false);
  }
}

}  // namespace checking

std::string FullChecker::describeWait(const WorkItem& item) const {
  CheckedGroup& group = CheckedGroup::of(item);
  const std::uint64_t polled = group.async.thread(item.linearId).polled;
  if (polled == 0) return "";
  if (!checking::isMbarriers(polled))
    return Describer::numberedBarrier(std::bit_cast<abi::NumberedBarrierState>(static_cast<std::uint32_t>(polled)));
  const std::byte* word = toPointer(polled & ~1ULL);
  const abi::Object* object = checking::ownerOf(item, word).own.find(word);
  return object != nullptr ? Describer::memoryBarrier(*object, word) : "";
}

}  // namespace heddle::emulation
