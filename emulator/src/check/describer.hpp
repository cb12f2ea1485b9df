#pragma once

#include <string>

#include "check/alias_detector.hpp"
#include "check/async_checks.hpp"
#include "check/defect_log.hpp"
#include "check/group_calls.hpp"
#include "check/origins.hpp"
#include "check/race_detector.hpp"
#include "run/launch_run.hpp"

namespace heddle::emulation {

/// How an undefined value was used. The first four match `abi::Use`. A `Store` copies it to a result, uncomputed.
enum class Misuse { Branch, Choice, Address, Lane, Result, Store };

/// An access that is refused, or that is made though it should not be.
struct BadAccess {
  enum class Flaw { Outside, ReadOnly, Misaligned, WriteOnly };

  Flaw flaw;
  const abi::Object& object;
  const std::byte* address;
  std::uint64_t bytes;
  abi::Access access;
};

/// Words the checks' findings. Each finding is about a work-item of the running group.
class Describer {
 public:
  Describer(const LaunchRun& run, const abi::CheckTable& table, const HappensBefore& order)
      : run_(run), table_(table), order_(order) {}

  [[nodiscard]] Defect race(const Race& race) const;
  [[nodiscard]] Defect badAccess(const abi::WorkItem& item, const BadAccess& bad) const;
  [[nodiscard]] Defect badIndex(const abi::WorkItem& item, unsigned probe, const abi::Object& object,
                                std::int64_t index, std::uint64_t size, abi::Indexed indexed) const;
  [[nodiscard]] Defect alias(const abi::WorkItem& item, const BadAccess& access, const Alias& alias) const;
  [[nodiscard]] Defect falseAssumption(const abi::WorkItem& item, unsigned probe) const;
  [[nodiscard]] Defect mismatch(const abi::Group& group, const CallMismatch& mismatch) const;
  [[nodiscard]] Defect unawaitedCopy(const abi::Group& group, unsigned probe) const;
  [[nodiscard]] Defect unknownEvent(const abi::WorkItem& item, unsigned probe) const;

  /// `other` has returned, or names another source.
  [[nodiscard]] Defect laneMismatch(const WorkItem& lane, unsigned probe, const WorkItem& other) const;
  [[nodiscard]] Defect misuse(const abi::WorkItem& item, unsigned probe, Misuse misuse, const Source& source,
                              std::uint64_t offset) const;
  [[nodiscard]] Defect fault(const abi::WorkItem& item, unsigned probe, abi::ArithmeticFault fault, std::int64_t left,
                             std::int64_t right, unsigned bits) const;

  // describe_async.cpp
  [[nodiscard]] Defect unawaitedOperation(const abi::Group& group, unsigned probe, AsyncKind kind) const;
  [[nodiscard]] Defect absentGroup(const RemoteAccess& visit, bool isEarly) const;
  [[nodiscard]] Defect accumulatorInFlight(const abi::WorkItem& item, unsigned probe, unsigned product) const;
  [[nodiscard]] Defect unfencedRegisters(const abi::WorkItem& item, unsigned probe) const;
  [[nodiscard]] Defect differentTiles(const abi::WorkItem& other, unsigned probe) const;
  [[nodiscard]] Defect misalignedTile(const abi::WorkItem& item, unsigned probe, bool isOfStride, unsigned bytes) const;

  /// Each says what a barrier still waits for.
  static std::string numberedBarrier(const abi::NumberedBarrierState& state);
  static std::string memoryBarrier(const abi::Object& object, const std::byte* address);

  [[nodiscard]] const abi::Site* siteOf(unsigned probe) const { return table_.probes[probe].site; }

  /// The probe's source location with this note, and then the calls that led to it.
  [[nodiscard]] std::vector<FindingSite> sitesOf(unsigned probe, const std::string& note) const;

  /// Such as "written by work-item (3) of ...".
  [[nodiscard]] std::string describeAccess(Record access) const;

 private:
  [[nodiscard]] Defect defectAt(FindingKind kind, const abi::WorkItem& item, unsigned probe,
                                std::string_view action) const;

  [[nodiscard]] std::string remedyFor(const Race& race) const;
  [[nodiscard]] std::string remedyInGroup(const Race& race, const std::string& barrier) const;
  [[nodiscard]] std::string waitForCopy() const;
  static const char* waitFor(AsyncKind kind);

  /// Empty unless an asynchronous operation of sm_90 is one side.
  [[nodiscard]] std::string remedyForAsync(const Race& race) const;
  [[nodiscard]] std::string inLanguage(const char* openCl, const char* cuda, const char* cpp) const;

  const LaunchRun& run_;
  const abi::CheckTable& table_;
  const HappensBefore& order_;
};

/// The files and lines of these sites.
std::string linesOf(const std::vector<FindingSite>& sites);

/// Such as "local 'tile[2][3]', of 16 x 16 elements". `accessBytes` is the element's size if the object has none.
std::string spellElement(const ObjectName& object, std::int64_t offset, std::uint64_t accessBytes);

}  // namespace heddle::emulation
