#include "check/race_detector.hpp"

#include <algorithm>
#include <cassert>
#include <span>

namespace heddle::emulation {
namespace {

// A history longer than `mostRecords` is thinned to `keptRecords`. Only a kernel with fences needs that many.
// docs/findings/race.md states the limit.
constexpr std::size_t keptRecords = 160;
constexpr std::size_t mostRecords = 320;
constexpr std::size_t largeOverflow = 16;

bool isSameKind(Record a, Record b) { return ((a ^ b) & (record::kindBits | record::copyBit)) == 0; }

/// Whether one work-item made both accesses, with no tick of the clock between them.
bool isSameEpoch(Record a, Record b) {
  return ((a ^ b) & (record::copyBit | record::timeBits | record::itemBits)) == 0;
}

}  // namespace

RaceDetector::RaceDetector(const HappensBefore& order, const abi::CheckTable& table, unsigned subGroupSize,
                           std::function<void(const Race&)> report)
    : order_(order),
      table_(table),
      cliqueSize_(table.hasSubGroupBarriers != 0 ? subGroupSize : 1),
      usesMemo_(table.hasFences == 0 && table.hasSubGroupBarriers == 0),
      report_(std::move(report)) {}

void RaceDetector::note(const abi::Object& object, const std::byte* address, std::uint64_t bytes, Record access,
                        const std::byte* value) {
  const EpochBounds& bounds = order_.bounds(object.space);
  const bool writes = record::isPlainWrite(access);
  const std::uint64_t begin = object.shadowOf(address);
  ++events_;
  for (std::uint64_t at = begin; at < begin + bytes;) {
    AccessHistory::Chunk& chunk = object.history->chunkFor(at, begin + bytes - at);
    const std::uint64_t index = chunk.indexOf(at);
    Record& only = chunk.first[index];
    const Record second = chunk.second != nullptr ? chunk.second[index] : 0;
    const bool isSettled =
        second != 0 ? !writes && second == AccessHistory::overflowed && appendToOverflow(object, at, only, access)
                    : (writes ? settle<true>(only, access, bounds) : settle<false>(only, access, bounds));
    if (!isSettled) {
      const bool keepsValue =
          writes && value != nullptr && areEqualBytes(object.shadowed + at, value + (at - begin), chunk.granule);
      Race race{.later = access, .object = object, .address = object.shadowed + at, .bytes = bytes, .event = events_};
      RaceMemo::Transition* known = usesMemo_ && second != AccessHistory::overflowed
                                        ? memo_.find({only, second}, access, keepsValue, bounds)
                                        : nullptr;
      if (known != nullptr && known->length > 0 && (known->length == 1 || chunk.second != nullptr)) {
        repeat(*known, race, chunk, index);
      } else if (record::isCopy(access) && !keepsValue) {
        compareCopy(race);
      } else {
        compareAndRemember(race, keepsValue, known);
      }
    }
    at += chunk.granule;
  }
}

inline void RaceDetector::repeat(const RaceMemo::Transition& known, Race& race, AccessHistory::Chunk& chunk,
                                 std::uint64_t index) {
  const std::array<Record, RaceMemo::longestHistory + 1> all{
      chunk.first[index], chunk.second != nullptr ? chunk.second[index] : 0,
      race.later | (known.standsForMore ? record::standsForMoreBit : 0)};
  for (unsigned i = 0; i < known.races; ++i) {
    race.earlier = all[known.racing[i]];
    race.nature = static_cast<Race::Nature>(known.natures[i]);
    report_(race);
  }
  chunk.first[index] = all[known.kept[0]];
  if (chunk.second != nullptr) chunk.second[index] = known.length > 1 ? all[known.kept[1]] : 0;
}

/// The clocks stand still during a copy, and its granules mostly have equal histories, so one verdict serves many.
void RaceDetector::compareCopy(const Race& race) {
  const std::uint64_t at = race.object.shadowOf(race.address);
  CopyTransition& last = copyTransitions_[record::itemOf(race.later) / 32 % copyTransitions_.size()];
  race.object.history->load(at, records_);
  if (last.access != race.later || last.space != race.object.space || last.before != records_) {
    // An atomic's order depends on its address.
    last.access = std::ranges::none_of(records_, record::communicates) ? race.later : 0;
    last.space = race.object.space;
    last.before = records_;
    compare(race, false, [&](const Race& found) {
      last.access = 0;
      report_(found);
    });
    last.after = records_;
  }
  race.object.history->store(at, last.after);
}

/// `entry` is null, or takes what happened.
void RaceDetector::compareAndRemember(const Race& race, bool keepsValue, RaceMemo::Transition* entry) {
  const std::uint64_t at = race.object.shadowOf(race.address);
  race.object.history->load(at, records_);
  std::array<Record, RaceMemo::longestHistory> before{};
  if (entry != nullptr) std::ranges::copy(records_, before.begin());
  const auto indexOf = [&](Record one) {
    return static_cast<std::uint8_t>(std::ranges::find(before, one) - before.begin());
  };
  RaceMemo::Transition made{entry != nullptr ? entry->key : decltype(made.key){}};
  compare(race, keepsValue, [&](const Race& found) {
    report_(found);
    if (entry == nullptr) return;
    made.racing.at(made.races) = indexOf(found.earlier);
    made.natures.at(made.races++) = static_cast<std::uint8_t>(found.nature);
  });
  race.object.history->store(at, records_);
  // Equal records could not be told apart.
  if (entry == nullptr || records_.size() > before.size() || before[0] == before[1]) return;
  for (const Record kept : records_) made.kept.at(made.length++) = indexOf(kept);
  made.standsForMore = (records_.back() & record::standsForMoreBit) != 0;
  *entry = made;
}

/// Appends the access to a long overflow list with which it cannot race, and leaves the pruning to a later `compare`.
/// Returns whether it did.
bool RaceDetector::appendToOverflow(const abi::Object& object, std::uint64_t at, Record first, Record access) const {
  using namespace record;
  std::vector<Record>* overflow = object.history->overflowAt(at);
  if (overflow == nullptr || overflow->size() < largeOverflow || overflow->size() >= mostRecords) return false;
  // A poll that is repeated can show no new race.
  if (object.space == Space::Local && kindOf(access) == abi::AccessKind::AtomicRead && overflow->back() == access)
    return true;
  // No two atomics race in local memory. An mbarrier's history is of this sort, and every thread polls it.
  const bool areLocalAtomics =
      object.space == Space::Local && isAtomic(access) && std::ranges::all_of(*overflow, isAtomic);
  if (!areLocalAtomics) {
    Record differences = 0;
    for (const Record earlier : *overflow) differences |= earlier ^ access;
    if (!isSameKind(differences, 0) || kindOf(access) == abi::AccessKind::GroupAtomic) return false;
  }
  if (conflict(first, access) &&
      order_.orderOf(first, itemOf(access), object.space, object.shadowed + at) != Order::Full)
    return false;
  if (areLocalAtomics && !isCopy(access)) {
    const auto own = std::ranges::find_if(*overflow, [&](Record earlier) {
      return isSameKind(earlier, access) && itemOf(earlier) == itemOf(access) && order_.isOwn(earlier);
    });
    if (own != overflow->end()) overflow->erase(own);
  }
  if (!isSameEpoch(overflow->back(), access) || !isSameKind(overflow->back(), access)) overflow->push_back(access);
  return true;
}

/// Reports the races of `race.later` with `records_`, and updates `records_` to the history after that access.
template <class Report>
void RaceDetector::compare(Race race, bool keepsValue, Report report) {
  using namespace record;
  const Space space = race.object.space;
  Record access = race.later;
  const bool writes = isPlainWrite(access);
  // An older write is kept only if the newest stored the same value, so a read is compared with the newest alone.
  const auto newest = std::find_if(records_.rbegin(), records_.rend(), isPlainWrite);
  const Record newestWrite = newest != records_.rend() ? *newest : 0;

  bool keepsAWrite = false;
  std::erase_if(records_, [&](Record earlier) {
    if (earlier < order_.bounds(space).deadBelow) return true;
    const bool conflicts = conflict(earlier, access) && (writes || !isPlainWrite(earlier) || earlier == newestWrite);
    if (!conflicts && !isSameKind(earlier, access)) return false;
    const Order order = order_.orderOf(earlier, itemOf(access), space, race.address);
    if (conflicts && order != Order::Full) {
      race.earlier = earlier;
      race.nature = natureOf(earlier, access, order, keepsValue);
      report(race);
    }
    if (!writes) return order == Order::Full && isSameKind(earlier, access);

    const bool isSameValue = keepsValue && isPlainWrite(earlier) && (earlier & standsForMoreBit) == 0;
    if (isSameEpoch(earlier, access) && !isSameValue) access |= standsForMoreBit;
    return order != Order::None || !isSameValue || std::exchange(keepsAWrite, true);
  });
  if (writes || !isRedundant(access, space)) records_.push_back(access);
  if (records_.size() > mostRecords) thinOut();
  assert(!records_.empty() && "an access is left out only if another record stands for it");
}

bool RaceDetector::conflict(Record earlier, Record later) const {
  using namespace record;
  if (!modifies(earlier) && !modifies(later)) return false;
  if (!isAtomic(earlier) || !isAtomic(later)) return true;
  const bool isNarrow =
      kindOf(earlier) == abi::AccessKind::GroupAtomic || kindOf(later) == abi::AccessKind::GroupAtomic;
  return isNarrow && !order_.isOwn(earlier);
}

Race::Nature RaceDetector::natureOf(Record earlier, Record later, Order order, bool keepsValue) const {
  using namespace record;
  using enum Race::Nature;
  const auto seeds = [](Record read, Record update) {
    return kindOf(read) == abi::AccessKind::Seed && isAtomic(update);
  };
  const auto isPolled = [&](Record access) { return table_.probes[probeOf(access)].context.isPolled != 0; };
  if (seeds(earlier, later) || seeds(later, earlier)) return Seed;
  if (isAtomic(earlier) && isAtomic(later) && order == Order::None) return NarrowScope;
  if (communicates(earlier) && communicates(later) && !(isAtomic(earlier) && isAtomic(later)) &&
      (isPolled(earlier) || isPolled(later))) {
    return VolatileFlag;
  }
  if (order == Order::OneSided) return OneSidedFence;
  if (order == Order::UnfencedLock) return UnfencedLock;
  return keepsValue && isPlainWrite(earlier) && (earlier & standsForMoreBit) == 0 ? SameValue : Unordered;
}

/// Whether `records_` already shows every race that this access would. The caller has removed the records of its kind
/// that happen before it.
bool RaceDetector::isRedundant(Record access, Space space) const {
  using namespace record;
  const EpochBounds& bounds = order_.bounds(space);
  unsigned clique = ~0U;
  for (const Record earlier : records_) {
    if (isPlainWrite(earlier) && !modifies(access) && isSameEpoch(earlier, access)) return true;
    if (!isSameKind(earlier, access)) continue;
    if (order_.isRetired(earlier)) return true;
    if (isCopy(earlier) || !order_.isOwn(earlier)) continue;
    if (!bounds.isInterleaved) return true;
    // Without fences, a later access in this barrier interval can be ordered after one clique only, so records of two
    // cliques suffice.
    if (table_.hasFences == 0 && clique != ~0U && clique != itemOf(earlier) / cliqueSize_) return true;
    clique = itemOf(earlier) / cliqueSize_;
  }
  return false;
}

/// Shortens `records_` to `keptRecords`, which may lose a race. It drops the records whose work-items are nearest to
/// their neighbours', since whatever orders the neighbours most likely orders those too.
void RaceDetector::thinOut() {
  std::vector<std::uint64_t> actors;
  actors.reserve(records_.size());
  for (const Record access : records_) actors.push_back(order_.ordinalOf(access) << 10 | record::itemOf(access));
  std::vector<std::pair<std::uint64_t, std::size_t>> distances;
  for (std::size_t i = 1; i + 1 < records_.size(); ++i) {
    const std::uint64_t distance = (actors[i - 1] ^ actors[i]) | (actors[i] ^ actors[i + 1]);
    distances.emplace_back(isSameKind(records_[i], records_[i - 1]) ? distance : ~0ULL, i);
  }
  const auto spared = distances.begin() + static_cast<std::ptrdiff_t>(records_.size() - keptRecords);
  std::ranges::nth_element(distances, spared);
  for (const auto& [distance, i] : std::span(distances.begin(), spared)) records_[i] = 0;
  std::erase(records_, 0);
}

void RaceDetector::forgetEndedGroups(AccessHistory& history) const {
  history.sweep([&](std::vector<Record>& records) {
    // Every later access races with a retired write, so that record suffices. Likewise one retired record of any other
    // kind stands for the later ones of that kind.
    const auto write = std::find_if(records.rbegin(), records.rend(), record::isPlainWrite);
    if (write != records.rend() && order_.isRetired(*write)) return records.assign(1, Record{*write});
    unsigned retiredKinds = 0;
    std::erase_if(records, [&](Record access) {
      const unsigned kind = 1U << static_cast<unsigned>(record::kindOf(access));
      if (record::isPlainWrite(access)) return false;
      if ((retiredKinds & kind) != 0) return true;
      if (order_.isRetired(access)) retiredKinds |= kind;
      return false;
    });
  });
}

}  // namespace heddle::emulation
