#pragma once

#include <array>
#include <set>
#include <unordered_map>
#include <vector>

#include "analysis/memory_rules.hpp"
#include "analysis/touched_bytes.hpp"
#include "analysis_abi.hpp"
#include "compiler_protocol.hpp"
#include "kernel_abi.hpp"

namespace heddle::emulation {

class ResidentGroup;

/// What the analysed code of one `ResidentGroup` has counted, over all the groups that it has run. Sums commute, so no
/// result depends on which ran where.
class Meters {
 public:
  /// What the kernel's code does not reach of a meter.
  struct Detail {
    const protocol::MeteredSite* access = nullptr;  ///< Null for a block.
    bool mayBeLocal = false;                        ///< The next meter then counts the local requests.
    Cost lastCost;
    std::vector<std::uint64_t> lastOffsets;  ///< Of a global request, from the sector of its first lane's address.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> lastRuns;  ///< Its bytes, as such offsets and their lengths.
    RequestPattern worst;
    std::set<std::uint64_t> addresses;
  };

  Meters(const protocol::NativeReply& code, const MemoryRules& rules, const ResidentGroup& group);

  void countLanes(std::uint32_t meter, std::uint64_t mask, const std::uint64_t* addresses);
  void countStride(std::uint32_t meter, std::uint64_t mask, std::uint64_t first, std::int64_t stride);
  void setLocalPattern(std::uint32_t meter, std::uint64_t mask, const std::int32_t* offsets);
  void countDivergence(std::uint32_t meter, std::uint64_t mask, std::uint64_t ways);

  /// Keeps the lane's value until the other lanes of its request have come, or its group has ended.
  void countLane(std::uint32_t meter, std::uint64_t linearId, std::uint64_t iteration, std::uint64_t value);
  void endGroup();

  /// Takes over all that the other has counted.
  void merge(Meters& other);

  std::vector<abi::Meter> meters;
  std::vector<Detail> details;
  TouchedBytes touched;
  std::uint64_t groups = 0;

 private:
  struct Key {
    std::uint32_t meter;
    std::uint32_t subGroup;
    std::uint64_t iteration;

    bool operator==(const Key&) const = default;
    std::size_t operator()(const Key& key) const {
      return (key.iteration * 31 + key.meter) * 0x9E3779B97F4A7C15 + key.subGroup;
    }
  };
  struct OpenRequest {
    std::uint64_t mask = 0;
    std::array<std::uint64_t, 64> values{};
  };

  void countGlobal(std::uint32_t meter, const Request& request);
  Cost judge(std::uint32_t meter, const Request& request);
  void add(std::uint32_t meter, std::uint64_t mask, Cost cost, std::uint64_t times = 1);
  void addRepeats(std::uint32_t meter);
  void close(std::uint32_t meter, const OpenRequest& request);

  const MemoryRules& rules_;
  const ResidentGroup& group_;
  bool mayRepeat_;
  std::unordered_map<Key, OpenRequest, Key> open_;
  RequestPattern pattern_;
};

// As in `abi::Services`.
void meterLane(abi::WorkItem* item, std::uint32_t meter, std::uint64_t linearId, std::uint64_t iteration,
               std::uint64_t value);
void meterLanes(abi::WorkItem* item, std::uint32_t meter, std::uint64_t mask, const std::uint64_t* addresses);
void meterStride(abi::WorkItem* item, std::uint32_t meter, std::uint64_t mask, std::uint64_t first,
                 std::int64_t stride);
void meterLocalPattern(abi::WorkItem* item, std::uint32_t meter, std::uint64_t mask, const std::int32_t* offsets);
void meterDivergence(abi::WorkItem* item, std::uint32_t meter, std::uint64_t mask, std::uint64_t ways);

}  // namespace heddle::emulation
