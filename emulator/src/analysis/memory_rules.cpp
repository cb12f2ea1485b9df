#include "analysis/memory_rules.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include "os/cpu_clones.hpp"

namespace heddle::emulation {
namespace {

constexpr unsigned banks = 32;
constexpr unsigned bankBytes = 4;

using LaneValues = std::array<std::uint64_t, 64>;

/// Those of the active lanes.
std::span<std::uint64_t> sortedAddresses(const Request& request, LaneValues& room) {
  std::size_t count = 0;
  for (std::uint64_t lanes = request.mask; lanes != 0; lanes &= lanes - 1)
    room[count++] = request.addresses[std::countr_zero(lanes)];
  const std::span addresses(room.data(), count);
  if (!std::ranges::is_sorted(addresses)) std::ranges::sort(addresses);
  return addresses;
}

/// Lanes that read or write one word share it. A wide access takes neighbouring banks, so its first stands for all.
std::uint64_t passesOfPhase(const Request& request, std::uint64_t lanes) {
  std::uint32_t used = 0;
  std::uint32_t usedTwice = 0;
  for (std::uint64_t rest = lanes; rest != 0; rest &= rest - 1) {
    const std::uint32_t bank = 1U << request.addresses[std::countr_zero(rest)] / bankBytes % banks;
    usedTwice |= used & bank;
    used |= bank;
  }
  if (usedTwice == 0) return 1;
  std::array<std::array<std::uint32_t, banks>, banks> words;
  std::array<std::uint8_t, banks> counts{};
  for (; lanes != 0; lanes &= lanes - 1) {
    const auto word = static_cast<std::uint32_t>(request.addresses[std::countr_zero(lanes)] / bankBytes);
    std::uint32_t* const own = words[word % banks].data();
    std::uint8_t& count = counts[word % banks];
    if (std::find(own, own + count, word) == own + count) own[count++] = word;
  }
  return std::ranges::max(counts);
}

/// Compares all pairs, which the CPU's vectors do faster than they could be sorted. The keys come in sixteens.
HEDDLE_FOR_EACH_CPU std::uint32_t mostEqual(const std::uint32_t* keys, std::size_t count) {
  constexpr std::size_t width = 16;
  std::uint32_t most = 0;
  for (std::size_t first = 0; first < count; first += width) {
    std::array<std::uint32_t, width> equals{};
    for (std::size_t other = 0; other < count; ++other) {
#pragma GCC unroll 1
      for (std::size_t i = 0; i < width; ++i) equals[i] += keys[first + i] == keys[other] ? 1 : 0;
    }
    for (std::size_t i = 0; i < width; ++i) most = std::max(most, first + i < count ? equals[i] : 0);
  }
  return most;
}

/// Whether each lane has the address of the one whose number differs in this bit.
bool isPaired(const Request& request, unsigned bit) {
  for (std::uint64_t lanes = request.mask; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = std::countr_zero(lanes);
    if ((request.mask >> (lane ^ bit) & 1) != 0 && request.addresses[lane] != request.addresses[lane ^ bit])
      return false;
  }
  return true;
}

struct ComputeUnit {
  unsigned workItems;
  unsigned groups;
  unsigned localKibibytes;
};

ComputeUnit computeUnitOf(const DeviceProfile& profile) {
  // By the first compute capability that has them.
  static const std::map<unsigned, ComputeUnit, std::greater<>> units{
      {0, {2048, 32, 96}},   {75, {1024, 16, 64}},  {80, {2048, 32, 164}}, {86, {1536, 16, 100}},
      {87, {1536, 16, 164}}, {89, {1536, 24, 100}}, {90, {2048, 32, 228}}, {120, {1536, 24, 100}}};
  if (profile.profile == Profile::Amd) return {profile.majorVersion >= 10 ? 1024U : 2048U, 32, 64};
  return units.lower_bound(profile.profile == Profile::Nvidia ? 10 * profile.majorVersion + profile.minorVersion : 80)
      ->second;
}

}  // namespace

Cost MemoryRules::sectorsOf(const Request& request) const {
  const int shift = std::countr_zero(sectorBytes);
  LaneValues room;
  std::uint64_t sectors = 0;
  std::uint64_t bytes = 0;
  std::uint64_t end = 0;
  for (const std::uint64_t address : sortedAddresses(request, room)) {
    const std::uint64_t newEnd = address + request.bytes;
    bytes += newEnd - std::max(address, end);
    sectors += ((newEnd - 1) >> shift) + 1 - std::max(address >> shift, (end + sectorBytes - 1) >> shift);
    end = newEnd;
  }
  return {sectors, (bytes + sectorBytes - 1) >> shift};
}

/// A pass moves at most 128 bytes, so a request is served in phases of so many lanes, and only those of one phase
/// conflict.
Cost MemoryRules::passesOf(const Request& request, bool isPlainLoad) const {
  unsigned inPhase = banks * bankBytes / std::max(request.bytes, bankBytes);
  // NVIDIA's serve two phases of a load at once if neighbouring lanes want the same.
  if (!isAmd && isPlainLoad && request.bytes > bankBytes && (isPaired(request, 1) || isPaired(request, 2)))
    inPhase *= 2;
  Cost cost;
  for (unsigned first = 0; first < std::max(lanes, inPhase); first += inPhase) {
    std::uint64_t phase = (~0ULL >> (64 - inPhase)) << first;
    if (isAmd && lanes == 64 && isPlainLoad && request.bytes == 16) {
      // Each four lanes of a row of 16 go with four of the next row.
      const unsigned quad = first % 32 / 8;
      phase = (0xFULL << 4 * quad | 0xFULL << (16 + 4 * (quad ^ 1))) << first / 32 * 32;
    }
    if ((phase & request.mask) == 0) continue;
    cost.actual += passesOfPhase(request, phase & request.mask);
    ++cost.least;
  }
  return cost;
}

Cost MemoryRules::turnsOf(const Request& request) {
  std::array<std::uint32_t, 64> keys{};
  std::size_t count = 0;
  for (std::uint64_t lanes = request.mask; lanes != 0; lanes &= lanes - 1)
    keys[count++] = static_cast<std::uint32_t>(request.addresses[std::countr_zero(lanes)]);
  return {mostEqual(keys.data(), count), 1};
}

std::uint64_t MemoryRules::paddedRowLength(const SiteCost& site, std::uint64_t elementBytes) const {
  const std::uint64_t rowBytes = site.rowLength * elementBytes;
  for (std::uint64_t padding = elementBytes; rowBytes > 0 && padding <= std::uint64_t{banks} * bankBytes;
       padding += elementBytes) {
    // The rows must stay aligned for the access.
    if (padding % site.bytes != 0) continue;
    LaneValues addresses{};
    std::uint64_t mask = 0;
    for (std::size_t lane = 0; lane < site.worst.offsets.size(); ++lane) {
      if (site.worst.offsets[lane] == RequestPattern::idle) continue;
      const auto offset = static_cast<std::uint64_t>(site.worst.offsets[lane]);
      addresses[lane] = offset + offset / rowBytes * padding;
      mask |= 1ULL << lane;
    }
    if (mask == 0) return 0;
    const Cost cost = passesOf({mask, addresses.data(), site.bytes}, site.kind == SiteCost::Kind::Load);
    if (cost.actual == cost.least) return site.rowLength + padding / elementBytes;
  }
  return 0;
}

Occupancy occupancyOf(const DeviceProfile& profile, std::uint64_t groupSize, std::uint64_t localBytes) {
  const ComputeUnit unit = computeUnitOf(profile);
  const unsigned lanes = profile.limits.subGroupSize;
  const auto subGroups = static_cast<unsigned>((groupSize + lanes - 1) / lanes);
  // From sm_80 on, CUDA takes a kibibyte of each block's for itself.
  const std::uint64_t taken = localBytes + (profile.profile == Profile::Nvidia && profile.majorVersion >= 8 ? 1024 : 0);
  const auto [groups, limit] = std::min<std::pair<std::uint64_t, const char*>>(
      {{unit.workItems / lanes / subGroups, "work-items"},
       {unit.groups, "groups"},
       {taken > 0 ? (std::uint64_t{unit.localKibibytes} << 10) / taken : ~0ULL, "local memory"}},
      [](const auto& one, const auto& other) { return one.first < other.first; });
  return {static_cast<unsigned>(groups), static_cast<unsigned>(groups) * subGroups, unit.workItems / lanes, localBytes,
          limit};
}

}  // namespace heddle::emulation
