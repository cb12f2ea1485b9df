#pragma once

#include <array>

#include "check/record.hpp"

namespace heddle::emulation {

/// Remembers what `RaceDetector::compare` did with a short history. Where only barriers order accesses, that depends on
/// the places and kinds of the records and on how old each is, and a race that repeats a million times has few such
/// cases.
class RaceMemo {
 public:
  static constexpr std::size_t longestHistory = 2;

  /// Indices into the history. `longestHistory` stands for the access itself.
  struct Transition {
    std::array<std::uint64_t, 2> key{};
    std::array<std::uint8_t, longestHistory> racing{};
    std::array<std::uint8_t, longestHistory> natures{};
    std::array<std::uint8_t, longestHistory> kept{};
    std::uint8_t races = 0;
    std::uint8_t length = 0;  ///< Of `kept`. It is 0 if nothing is remembered.
    bool standsForMore = false;
  };

  /// The case's entry, which is empty if the case is new. Null if the bounds cannot tell the age of a record.
  Transition* find(const std::array<Record, longestHistory>& history, Record access, bool keepsValue,
                   const EpochBounds& bounds) {
    const std::uint64_t first = summaryOf(history[0], access, bounds);
    const std::uint64_t second = summaryOf(history[1], access, bounds);
    if (first == unknown || second == unknown || record::isCopy(access) || bounds.isInterleaved) return nullptr;
    const std::array<std::uint64_t, 2> key{first << 32 | second, (access & placeAndKind) << 1 | (keepsValue ? 1 : 0)};
    Transition& entry = entries_[(key[0] + key[1] * 0x100000001B3) * 0x9E3779B97F4A7C15 >> 56];
    if (entry.key[0] != key[0] || entry.key[1] != key[1]) entry = {key};
    return &entry;
  }

 private:
  static constexpr Record placeAndKind = (1ULL << record::itemShift) - 1;
  static constexpr std::uint64_t unknown = ~0ULL;

  static std::uint64_t summaryOf(Record earlier, Record access, const EpochBounds& bounds) {
    enum Age : std::uint64_t { Dead = 1, Retired, BeforeBarrier, OtherItems, OwnEarlier, SameEpoch };
    const auto at = [&](Age age) { return age << record::itemShift | (earlier & placeAndKind); };
    if (earlier == 0) return 0;
    if (earlier < bounds.deadBelow) return at(Dead);
    if (earlier < bounds.ownFrom) return earlier >= bounds.retiredFrom ? at(Retired) : unknown;
    if (earlier < bounds.recentFrom) return at(BeforeBarrier);
    if (record::isCopy(earlier)) return unknown;
    if (record::itemOf(earlier) != record::itemOf(access)) return at(OtherItems);
    return at(record::timeOf(earlier) == record::timeOf(access) ? SameEpoch : OwnEarlier);
  }

  std::array<Transition, 256> entries_{};
};

}  // namespace heddle::emulation
