#include "analysis/meters.hpp"

#include <algorithm>
#include <bit>

#include <span>
#include "memory/device_memory.hpp"
#include "os/cpu_clones.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {
namespace {

using SiteKind = protocol::MeteredSite::Kind;

constexpr std::uint64_t idleLane = 1ULL << 63;

template <class Visit>
void forEachActive(std::uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

/// Whether the lanes have no gap between them.
bool isOneRun(std::uint64_t mask) { return ((mask + (mask & -mask)) & mask) == 0; }

HEDDLE_FOR_EACH_CPU bool liesAt(const std::uint64_t* addresses, std::uint64_t start,
                                std::span<const std::uint64_t> offsets) {
  std::uint64_t differences = 0;
#pragma GCC unroll 1
  for (std::size_t first = 0; first < offsets.size(); first += 8) {
    for (std::size_t i = first; i < first + 8; ++i)
      differences |= offsets[i] == idleLane ? 0 : addresses[i] - start - offsets[i];
  }
  return differences == 0;
}

Meters& metersOf(const abi::WorkItem* item) { return *ResidentGroup::of(*item).analysis; }

void addAddress(std::set<std::uint64_t>& addresses, std::uint64_t address) {
  if (addresses.size() < SiteCost::mostAddresses) addresses.insert(address);
}

}  // namespace

Meters::Meters(const protocol::NativeReply& code, const MemoryRules& rules, const ResidentGroup& group)
    : meters(code.meters), details(code.meters), rules_(rules), group_(group), mayRepeat_(code.metersRepeat) {
  for (const protocol::MeteredSite& site : code.meteredSites) {
    if (site.kind < SiteKind::Load) continue;
    details[site.meter].access = &site;
    details[site.meter].mayBeLocal = site.mayBeLocal && !site.isLocal;
  }
}

void Meters::add(std::uint32_t meter, std::uint64_t mask, Cost cost, std::uint64_t times) {
  if (times == 0) return;
  abi::Meter& counts = meters[meter];
  counts.requests += times;
  counts.lanes += times * std::popcount(mask);
  counts.cost += times * cost.actual;
  counts.least += times * cost.least;
}

/// Also keeps the request if it is the meter's worst.
Cost Meters::judge(std::uint32_t meter, const Request& request) {
  Detail& detail = details[meter];
  const protocol::MeteredSite& access = *detail.access;
  const Cost cost =
      access.kind == SiteKind::Atomic
          ? MemoryRules::turnsOf(request)
          : (access.isLocal ? rules_.passesOf(request, access.kind == SiteKind::Load && !access.isMatrixRow)
                            : rules_.sectorsOf(request));
  if (cost.actual == cost.least || cost.actual - cost.least < detail.worst.cost - detail.worst.least) return cost;
  std::uint64_t lowest = ~0ULL;
  forEachActive(request.mask, [&](unsigned lane) { lowest = std::min(lowest, request.addresses[lane]); });
  lowest &= access.isLocal ? ~3ULL : -std::uint64_t{rules_.sectorBytes};
  pattern_.offsets.assign(rules_.lanes, RequestPattern::idle);
  forEachActive(request.mask, [&](unsigned lane) {
    pattern_.offsets[lane] = static_cast<std::int64_t>(request.addresses[lane] - lowest);
  });
  pattern_.cost = cost.actual;
  pattern_.least = cost.least;
  if (pattern_.isWorseThan(detail.worst)) detail.worst = pattern_;
  return cost;
}

/// A request costs the same wherever its first sector lies, so most are like the last.
void Meters::countGlobal(std::uint32_t meter, const Request& request) {
  Detail& detail = details[meter];
  const std::uint64_t start = request.addresses[std::countr_zero(request.mask)] & -std::uint64_t{rules_.sectorBytes};
  if (request.mask != meters[meter].lastMask || !liesAt(request.addresses, start, detail.lastOffsets)) {
    addRepeats(meter);
    meters[meter].lastMask = request.mask;
    detail.lastCost = judge(meter, request);
    detail.lastOffsets.assign(rules_.lanes, idleLane);
    auto& runs = detail.lastRuns;
    runs.clear();
    forEachActive(request.mask, [&](unsigned lane) {
      const std::uint64_t offset = detail.lastOffsets[lane] = request.addresses[lane] - start;
      if (!runs.empty() && offset - runs.back().first <= runs.back().second) {
        runs.back().second = std::max(runs.back().second, offset - runs.back().first + request.bytes);
      } else {
        runs.emplace_back(offset, request.bytes);
      }
    });
  }
  ++meters[meter].repeats;
  for (const auto& [offset, bytes] : detail.lastRuns) touched.add(start + offset, bytes);
  if (detail.access->kind == SiteKind::Atomic && detail.addresses.size() < SiteCost::mostAddresses)
    forEachActive(request.mask, [&](unsigned lane) { addAddress(detail.addresses, request.addresses[lane]); });
}

void Meters::countLanes(std::uint32_t meter, std::uint64_t mask, const std::uint64_t* addresses) {
  const Detail& detail = details[meter];
  const unsigned bytes = detail.access->bytes;
  if (detail.mayBeLocal) {
    std::uint64_t local = 0;
    forEachActive(mask, [&](unsigned lane) {
      const std::byte* address = toPointer(addresses[lane]);
      if (group_.localPages().surrounds(address)) local |= 1ULL << lane;
      if (group_.isPrivate(address)) mask &= ~(1ULL << lane);
    });
    if (local != 0) add(meter + 1, local, judge(meter + 1, {local, addresses, bytes}));
    mask &= ~local;
  }
  if (mask == 0) return;
  detail.access->isLocal ? add(meter, mask, judge(meter, {mask, addresses, bytes}))
                         : countGlobal(meter, {mask, addresses, bytes});
}

void Meters::countStride(std::uint32_t meter, std::uint64_t mask, std::uint64_t first, std::int64_t stride) {
  const Detail& detail = details[meter];
  const unsigned bytes = detail.access->bytes;
  if (!detail.mayBeLocal && detail.access->kind != SiteKind::Atomic &&
      (stride == 0 || (stride == bytes && isOneRun(mask)))) {
    const std::uint64_t length = stride == 0 ? bytes : std::uint64_t{bytes} * std::popcount(mask);
    if (const Cost cost = rules_.sectorsOf(first, length); cost.actual == cost.least) {
      add(meter, mask, cost);
      return touched.add(first, length);
    }
  }
  std::array<std::uint64_t, 64> addresses{};
  for (unsigned lane = std::countr_zero(mask); lane < rules_.lanes; ++lane, first += stride) addresses[lane] = first;
  countLanes(meter, mask, addresses.data());
}

void Meters::addRepeats(std::uint32_t meter) {
  add(meter, meters[meter].lastMask, details[meter].lastCost, std::exchange(meters[meter].repeats, 0));
}

void Meters::setLocalPattern(std::uint32_t meter, std::uint64_t mask, const std::int32_t* offsets) {
  addRepeats(meter);
  meters[meter].lastMask = mask;
  std::copy_n(offsets, rules_.lanes, meters[meter].lastOffsets.begin());
  std::array<std::uint64_t, 64> addresses;
  forEachActive(mask, [&](unsigned lane) { addresses[lane] = (1LL << 32) + offsets[lane]; });
  details[meter].lastCost = judge(meter, {mask, addresses.data(), details[meter].access->bytes});
}

void Meters::countDivergence(std::uint32_t meter, std::uint64_t mask, std::uint64_t ways) {
  ++meters[meter].cost;
  // A loop's lanes leave it in any order, so this looks for the most changes of way between neighbours.
  const std::uint64_t changes = std::popcount((ways ^ ways >> 1) & mask & mask >> 1);
  RequestPattern& worst = details[meter].worst;
  if (changes < worst.cost) return;
  pattern_.offsets.assign(rules_.lanes, RequestPattern::idle);
  forEachActive(mask, [&](unsigned lane) { pattern_.offsets[lane] = static_cast<std::int64_t>(ways >> lane & 1); });
  pattern_.cost = changes;
  pattern_.least = 0;
  if (pattern_.isWorseThan(worst)) worst = pattern_;
}

void Meters::countLane(std::uint32_t meter, std::uint64_t linearId, std::uint64_t iteration, std::uint64_t value) {
  const unsigned lane = linearId % rules_.lanes;
  Key key{meter, static_cast<std::uint32_t>(linearId / rules_.lanes), iteration};
  auto request = open_.try_emplace(key).first;
  // In a function that was not inlined, a lane may come again in the same iteration.
  while ((request->second.mask >> lane & 1) != 0) {
    key.iteration = key.iteration * 0x9E3779B97F4A7C15 + 1;
    request = open_.try_emplace(key).first;
  }
  request->second.mask |= 1ULL << lane;
  request->second.values[lane] = value;
  if (std::cmp_less(std::popcount(request->second.mask), rules_.lanes) || mayRepeat_) return;
  close(meter, request->second);
  open_.erase(request);
}

void Meters::close(std::uint32_t meter, const OpenRequest& request) {
  if (details[meter].access != nullptr) return countLanes(meter, request.mask, request.values.data());
  std::uint64_t ways = 0;
  forEachActive(request.mask, [&](unsigned lane) { ways |= request.values[lane] << lane; });
  add(meter, request.mask, {});
  if (ways != 0 && ways != request.mask) countDivergence(meter, request.mask, ways);
}

void Meters::endGroup() {
  if (open_.empty()) return;
  for (const auto& [key, request] : open_) close(key.meter, request);
  open_.clear();
}

void Meters::merge(Meters& other) {
  for (std::uint32_t meter = 0; meter < meters.size(); ++meter) {
    other.addRepeats(meter);
    for (const auto count : {&abi::Meter::requests, &abi::Meter::lanes, &abi::Meter::cost, &abi::Meter::least})
      meters[meter].*count += other.meters[meter].*count;
    const Detail& theirs = other.details[meter];
    if (theirs.worst.isWorseThan(details[meter].worst)) details[meter].worst = theirs.worst;
    for (const std::uint64_t address : theirs.addresses) addAddress(details[meter].addresses, address);
  }
  touched.add(other.touched);
}

void meterLane(abi::WorkItem* item, std::uint32_t meter, std::uint64_t linearId, std::uint64_t iteration,
               std::uint64_t value) {
  metersOf(item).countLane(meter, linearId, iteration, value);
}

void meterLanes(abi::WorkItem* item, std::uint32_t meter, std::uint64_t mask, const std::uint64_t* addresses) {
  metersOf(item).countLanes(meter, mask, addresses);
}

void meterStride(abi::WorkItem* item, std::uint32_t meter, std::uint64_t mask, std::uint64_t first,
                 std::int64_t stride) {
  metersOf(item).countStride(meter, mask, first, stride);
}

void meterLocalPattern(abi::WorkItem* item, std::uint32_t meter, std::uint64_t mask, const std::int32_t* offsets) {
  metersOf(item).setLocalPattern(meter, mask, offsets);
}

void meterDivergence(abi::WorkItem* item, std::uint32_t meter, std::uint64_t mask, std::uint64_t ways) {
  metersOf(item).countDivergence(meter, mask, ways);
}

}  // namespace heddle::emulation
