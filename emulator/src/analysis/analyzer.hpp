#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "analysis/meters.hpp"
#include "run/observer.hpp"

namespace heddle::emulation {

class LaunchRun;

/// Observes an analysed launch on all workers, and sums their meters up.
class Analyzer : public Observer {
 public:
  Analyzer(LaunchRun& run, const protocol::NativeReply& code);

  void groupStarts(ResidentGroup& group) override;
  void groupResumes(ResidentGroup& group) override;
  void groupStops(bool hasEnded) override;
  Outcome conclude(std::vector<DatedFinding> ofEngine) override;

 private:
  [[nodiscard]] Analysis analysisOf(const Meters& sum) const;
  [[nodiscard]] SiteCost costOf(const protocol::MeteredSite& site, const Meters& sum) const;
  [[nodiscard]] std::uint64_t scaled(std::uint64_t count) const;

  LaunchRun& run_;
  const protocol::NativeReply& code_;
  MemoryRules rules_;
  std::uint64_t serial_;  // Tells this launch's meters from those that a group had in an earlier one.
  std::uint64_t countedGroups_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Meters>> all_;
};

/// The ordinals of a sample, in order: one from each of `size` equal stretches, so that it follows no row of the grid.
std::vector<std::uint64_t> sampleOf(std::uint64_t groups, std::uint64_t size);

}  // namespace heddle::emulation
