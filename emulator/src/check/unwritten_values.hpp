#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "check/describer.hpp"

namespace heddle::emulation {

/// The taint of a work-item's operand to a collective, and afterwards of its result.
struct OperandTaint {
  abi::Taint taint;
  unsigned probe;
};

/// Tracks definedness in the manner of MemorySanitizer (Stepanov and Serebryany, CGO 2015): a value has a mask of its
/// undefined bits and an origin, copying it is silent, and using it is reported. Compiled code propagates both through
/// registers; this class does so through memory and collectives.
class UnwrittenValues {
 public:
  /// Bytes that an access touches.
  struct AccessedBytes {
    const abi::Object& object;
    const std::byte* address;
    std::uint64_t bytes;
    unsigned probe;
    bool isStoreOfSource = false;  ///< As `abi::Access::storesUnwritten`.

    [[nodiscard]] std::uint64_t at() const { return object.shadowOf(address); }
  };

  UnwrittenValues(Origins& origins, const abi::CheckTable& table, const Describer& describer, DefectLog& log)
      : origins_(origins), table_(table), describer_(describer), log_(log) {}

  /// Fills in the mask of what is read, and returns its origin or 0.
  abi::Origin load(const AccessedBytes& from, std::byte* mask);

  /// With no mask, every bit is unwritten.
  void store(const abi::WorkItem& item, const AccessedBytes& to, const std::byte* mask, abi::Origin origin);
  void copy(const abi::WorkItem& item, const AccessedBytes& to, const AccessedBytes& from);

  /// Whether a vendor's library means to make this use of an undefined value, which then counts as any other.
  bool isSpare(unsigned probe, Misuse misuse, abi::Origin origin);

  /// Reports a use of an undefined value, unless the value comes from a defect that is already reported.
  /// Returns whether the user is told of an error that explains the value.
  bool use(const abi::WorkItem& item, unsigned probe, Misuse misuse, abi::Origin origin);

  /// For an atomic `or` or `and` with a written operand: the bits that the operand decides become written.
  void decideBits(const abi::WorkItem& item, const AccessedBytes& word, const std::byte* operand, bool isOr);

  /// Call it when a group or the launch ends. The latter reports the words in which bits were only set, or only
  /// cleared.
  void forgetLocalBits();
  void judgeGlobalBits();

  /// Replaces the taints of a collective's operands by those of its results.
  void exchange(std::span<const WorkItem> items, std::span<OperandTaint> operandTaints,
                const abi::Collective& operation, const std::function<bool(std::size_t)>& takesPart,
                bool excusesAbsence);

 private:
  template <class Make>
  abi::Origin originFor(unsigned probe, std::uint64_t detail, Make make);
  abi::Origin originOf(const AccessedBytes& read, const Definedness::Run& run);
  abi::Origin lasting(abi::Origin origin);
  abi::Taint ofAbsentLane(unsigned probe, std::uint64_t lane);
  static bool leavesRegisters(const abi::WorkItem& item, const AccessedBytes& to, abi::Origin origin);
  abi::Origin arrive(const abi::WorkItem& item, const AccessedBytes& to, abi::Origin origin);

  Origins& origins_;
  const abi::CheckTable& table_;
  const Describer& describer_;
  DefectLog& log_;
  std::unordered_map<std::pair<unsigned, std::uint64_t>, abi::Origin, boost::hash<std::pair<unsigned, std::uint64_t>>>
      known_;
  std::vector<Definedness::Run> runs_;
  std::vector<abi::Taint> results_;

  /// A byte of which atomics have decided some bits. It counts as unwritten in its `Definedness`.
  struct PartialByte {
    const abi::Object* object;
    std::byte unwritten;
  };

  /// The bitwise atomics on one object's unwritten bytes.
  struct BitwiseUse {
    Defect ifOneWay;
    bool sets = false;
    bool clears = false;
  };

  std::array<std::unordered_map<const std::byte*, PartialByte>, 2> partial_;  // By space.
  std::vector<std::pair<const abi::Object*, BitwiseUse>> bitwiseUses_;
};

}  // namespace heddle::emulation
