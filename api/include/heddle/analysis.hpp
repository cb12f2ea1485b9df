#pragma once

// What a GPU's counters would say of a launch, counted on the emulator. docs/analysis.md defines each count.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <span>
#include "heddle/finding.hpp"

#pragma GCC visibility push(default)

namespace heddle {

struct AnalysisOptions {
  std::uint64_t sample = 0;  ///< If not 0, only so many groups of a launch are counted, and the counts are scaled.
};

/// A request is one instruction of one sub-group.
struct Counts {
  std::uint64_t globalLoadRequests = 0;
  std::uint64_t globalLoadSectors = 0;
  std::uint64_t globalLoadLeastSectors = 0;  ///< Those that the same bytes would take if they were neighbours.
  std::uint64_t globalStoreRequests = 0;
  std::uint64_t globalStoreSectors = 0;
  std::uint64_t globalStoreLeastSectors = 0;
  std::uint64_t localLoadRequests = 0;
  std::uint64_t localLoadConflicts = 0;  ///< The further passes that bank conflicts add.
  std::uint64_t localStoreRequests = 0;
  std::uint64_t localStoreConflicts = 0;
  std::uint64_t atomicRequests = 0;
  std::uint64_t atomicConflicts = 0;  ///< The further turns that lanes with one address add.
  std::uint64_t branches = 0;
  std::uint64_t divergentBranches = 0;
  std::uint64_t barriers = 0;
  std::uint64_t instructions = 0;  ///< Of the optimised IR, once for each sub-group.
  std::uint64_t activeLanes = 0;   ///< Summed over those instructions.

  // These count each lane. A multiply-add is two.
  std::uint64_t halfOperations = 0;
  std::uint64_t floatOperations = 0;
  std::uint64_t doubleOperations = 0;
  std::uint64_t integerOperations = 0;
  std::uint64_t functionOperations = 0;  ///< Calls of maths functions.
  std::uint64_t matrixOperations = 0;

  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;

  [[nodiscard]] std::uint64_t sectors() const { return globalLoadSectors + globalStoreSectors; }
  [[nodiscard]] std::uint64_t excessSectors() const {
    return sectors() - globalLoadLeastSectors - globalStoreLeastSectors;
  }
  [[nodiscard]] std::uint64_t conflicts() const { return localLoadConflicts + localStoreConflicts; }
  [[nodiscard]] std::uint64_t floatingPointOperations() const {
    return halfOperations + floatOperations + doubleOperations + functionOperations + matrixOperations;
  }
};

/// Each count with its name in JSON.
std::span<const std::pair<std::string_view, std::uint64_t Counts::*>> countNames();

/// One request, to show how its lanes fall on sectors or on banks.
struct RequestPattern {
  static constexpr std::int64_t idle = -1;

  /// For each lane its address, from the start of the sector or of the word that has the lowest; or else `idle`.
  std::vector<std::int64_t> offsets;
  std::uint64_t cost = 0;   ///< Its sectors, passes or turns.
  std::uint64_t least = 0;  ///< The same at best.

  /// Whether it wastes more. Ties are broken, so that the worst of many does not depend on their order.
  [[nodiscard]] bool isWorseThan(const RequestPattern& other) const;
};

/// What one place in the source cost, in all of its unrolled and inlined copies.
struct SiteCost {
  enum class Kind { Computation, Branch, Barrier, Load, Store, Atomic };

  FindingSite place;
  Kind kind = Kind::Computation;
  bool isLocal = false;
  unsigned bytes = 0;  ///< Of each lane's access.
  Counts counts{};
  std::uint64_t lanes = 0;  ///< Summed over its requests.
  RequestPattern worst{};   ///< Empty unless a request wasted something. A branch's offsets are 0 or 1, by its way.

  std::uint64_t rowLength = 0;        ///< In elements, if it reaches a local array of several dimensions.
  std::uint64_t paddedRowLength = 0;  ///< The least that frees `worst` of conflicts, if any does.
  std::uint64_t addresses = 0;        ///< The different ones that a global atomic reaches, up to `mostAddresses`.
  static constexpr std::uint64_t mostAddresses = 1024;
};

struct LineCost {
  FindingSite place;
  Counts counts;
};

/// How many groups a compute unit can hold, as far as their size and their local memory decide that.
struct Occupancy {
  unsigned groups = 0;
  unsigned subGroups = 0;
  unsigned mostSubGroups = 0;
  std::uint64_t localBytes = 0;  ///< Of one group.
  std::string limit;             ///< "work-items", "groups" or "local memory".
};

/// The costs of one kernel's launches.
struct Analysis {
  std::string kernel;
  std::string architecture;  ///< Whose rules were applied, such as "sm_80".
  bool speaksCuda = false;   ///< Text about it uses CUDA's terms.
  unsigned subGroupSize = 0;
  unsigned sectorBytes = 0;
  std::uint64_t launches = 1;
  std::uint64_t workItems = 0;
  std::uint64_t groups = 0;
  std::uint64_t countedGroups = 0;  ///< Fewer than `groups` in a sample.
  std::uint64_t distinctBytes = 0;  ///< Of global memory, summed over the launches.
  Occupancy occupancy{};            ///< Of the first launch.
  std::vector<SiteCost> sites{};    ///< In the source's order.

  [[nodiscard]] Counts total() const;
  [[nodiscard]] std::vector<LineCost> lines() const;

  /// Floating-point operations for each distinct byte.
  [[nodiscard]] double arithmeticIntensity() const;

  /// Adds a site, or its counts to those of the same one.
  void add(const SiteCost& site);
};

/// Adds a launch's analysis to that of its kernel.
void addAnalysis(std::vector<Analysis>& byKernel, const Analysis& launch);

/// A change to a kernel that the counts suggest.
struct Advice {
  std::string kind;  ///< Such as "bank-conflict".
  std::string message;
  FindingSite place;
  std::string help;
};

/// Worst first. A well-written kernel gets none.
std::vector<Advice> adviceFor(const Analysis& analysis);

/// In the form of a compiler's diagnostic.
std::string toString(const Advice& advice, bool inColor = false);

/// A table of the lines that reach memory or diverge, and the kernel's figures.
std::string toString(const Analysis& analysis);

/// One page with each kernel's source, its costs, its worst requests and its place under a roofline.
std::string toHtml(const std::vector<Analysis>& analyses, const std::string& command = "");

}  // namespace heddle

#pragma GCC visibility pop
