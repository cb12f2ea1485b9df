#pragma once

#include <array>
#include <boost/container_hash/hash.hpp>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "check/object.hpp"
#include "heddle/checks.hpp"
#include "run/finding_log.hpp"

namespace heddle::emulation {

/// A finding of the checks, with what is needed to merge its repeats and to tell cause from effect.
struct Defect {
  Finding finding;
  std::string lines;        ///< The source lines that identify the defect.
  ObjectName object;        ///< The memory concerned; its name is empty if there is none.
  bool dropsWrite = false;  ///< An out-of-bounds write was dropped.
  bool isIntended = false;  ///< It is no error, and lies wholly in a vendor's library, which means to do it.
};

/// Counts the repeats of each defect in bounded memory, and leaves out the defects that follow from another.
class DefectLog {
 public:
  /// A cheap identity that is equal for repeats. Several keys may lead to one defect.
  using Key = std::array<std::uint64_t, 3>;

  /// `announce` gets each new finding that is to be reported.
  DefectLog(const CheckOptions& options, std::function<void(const Finding&)> announce)
      : options_(options), announce_(std::move(announce)) {}

  /// `describe` is called once for each key. Occurrences with the same `event`, if that is not 0, count as one.
  /// Returns whether the options report the defect.
  template <class Describe>
  bool add(const Key& key, std::uint64_t event, Describe describe) {
    auto& [recentKey, entry] = recent_[(key[0] * 31 + key[1]) * 0x9E3779B97F4A7C15 >> 60];
    if (entry == nullptr || key[0] != recentKey[0] || key[1] != recentKey[1] || key[2] != recentKey[2]) {
      const auto known = byKey_.find(key);
      entry = known != byKey_.end() ? known->second : byKey_[key] = &enter(describe());
      recentKey = key;
    }
    if (event != 0 && std::exchange(entry->lastEvent, event) == event) return entry->isReported;
    if (entry->count++ == entry->settledCount) unsettled_.push_back(entry);
    return entry->isReported;
  }

  /// From now on, a finding is announced only if `passes` says so.
  void screenBy(std::function<bool(const Finding&)> passes) {
    announce_ = [passes = std::move(passes), announce = std::move(announce_)](const Finding& finding) {
      if (passes(finding)) announce(finding);
    };
  }

  [[nodiscard]] bool isEmpty() const { return entries_.empty(); }
  [[nodiscard]] bool hasReportedError() const { return hasReportedError_; }

  /// Names the running group, by its ordinal in the schedule.
  void setOrdinal(std::uint64_t ordinal) { ordinal_ = ordinal; }

  /// Makes the counts so far final, at a sync point or when the group stops. Until then, a barrier divergence withdraws
  /// the races and unwritten reads.
  void settle();

  /// The running group has branched on an undefined value, which may explain a later failure.
  void noteUndefinedBranch();

  /// The engine has found an error in the running group.
  void noteFailure(FindingKind kind);

  /// The findings to report, with the engine's own.
  [[nodiscard]] std::vector<Finding> conclude(std::vector<DatedFinding> ofEngine);

 private:
  struct Entry {
    Defect defect;
    std::uint64_t ordinal;
    bool isReported;
    std::uint64_t count = 0;
    std::uint64_t settledCount = 0;
    std::uint64_t lastEvent = 0;
  };

  Entry& enter(Defect defect);
  [[nodiscard]] bool follows(const Entry& entry) const;

  const CheckOptions& options_;
  std::function<void(const Finding&)> announce_;
  std::deque<Entry> entries_;
  std::unordered_map<Key, Entry*, boost::hash<Key>> byKey_;
  std::map<std::tuple<FindingKind, Severity, std::string, ObjectName>, Entry*> byLines_;
  std::array<std::pair<Key, Entry*>, 16> recent_{};  // A cache of `byKey_`.
  std::vector<Entry*> unsettled_;

  std::uint64_t ordinal_ = 0;
  bool hasReportedError_ = false;
  std::optional<std::uint64_t> lastUndefinedBranch_;
  std::set<std::uint64_t> failedAfterUndefinedBranch_;
};

}  // namespace heddle::emulation
