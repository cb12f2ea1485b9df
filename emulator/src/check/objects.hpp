#pragma once

// The objects of one checked launch, and the way back from an address to one.

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "check/happens_before.hpp"
#include "check/object.hpp"
#include "memory/device_memory.hpp"

namespace heddle::emulation {

/// What a pointer parameter of the compiled kernel was given.
struct PointerArgument {
  ObjectName name;
  std::uint64_t place = 0;  ///< Of its first byte: an address, or an offset into local memory.
  Allocation* allocation = nullptr;
  bool isReadOnly = false;
  bool isWriteOnly = false;
  bool isGuess = false;
  std::span<const std::byte> value{};  ///< Of an argument that is no pointer, but may hold some.
};

/// What a launch gives a kernel's variables.
struct VariableBindings {
  std::map<std::uint64_t, PointerArgument> arguments;  ///< By their number in the compiled kernel.
  std::span<const std::shared_ptr<Allocation>> symbols;
  std::uint64_t localBytes = 0;
  std::uint64_t dynamicLocalBytes = 0;
};

/// The objects that all groups share.
class LaunchObjects {
 public:
  LaunchObjects(const abi::CheckTable& table, const VariableBindings& bindings, DeviceMemory& memory,
                const HappensBefore& order, bool findsRaces);

  /// One for each slot of `abi::CheckedGroup::objects`. A local object's `begin` is its offset in local memory, and a
  /// private one has no address until it is declared.
  [[nodiscard]] const std::vector<abi::Object>& slots() const { return slots_; }
  [[nodiscard]] std::uint64_t localBytes() const { return localBytes_; }
  [[nodiscard]] bool findsRaces() const { return findsRaces_; }

  /// The allocation, piece of a pool or constant that holds the address. Null if there is none, or the piece is freed.
  const abi::Object* find(const std::byte* address);

  /// The object of the whole allocation that a global object lies in.
  [[nodiscard]] const abi::Object& wholeOf(const abi::Object& object) const {
    return globals_.at(object.shadowed).whole;
  }

  /// At the first access through an argument whose buffer was a guess: moves its object to the allocation that the
  /// address is in, if there is one.
  void settleGuess(const abi::Object& object, const std::byte* address);

  /// No access through a pointer that the kernel has into this piece is in bounds any more.
  void emptyPiece(const std::byte* start);

  /// Says whether the `AliasDetector` follows one of the slots.
  void setMayAlias(const abi::Object& object, bool mayAlias);

  /// Memory that is only read cannot race within a launch, and has a history only after this call.
  void keepInputHistories();
  [[nodiscard]] Footprint footprint() const;

  void forEachHistory(const std::function<void(AccessHistory&)>& visit);

  /// Marks all writable buffers as written. After an error, missing results would only cause follow-on findings.
  void excuseUnwrittenResults();

 private:
  struct Global {
    abi::Object whole;
    std::unique_ptr<AccessHistory> history;
    bool mayBeWritten = false;
    const Allocation* allocation = nullptr;
    std::shared_ptr<void> opening;
    std::map<std::size_t, abi::Object> pieces;  ///< By offset.
  };

  const abi::Object* objectIn(Global& global, const std::byte* address);
  abi::Object& slotOf(const abi::Object& object) { return slots_[&object - slots_.data()]; }
  void shareHistories();
  PointerArgument pointerIn(const PointerArgument& holder, std::uint64_t offset);

  Global& globalFor(Allocation& allocation, bool mayBeWritten);
  abi::Object objectFor(const abi::Variable& variable, const VariableBindings& bindings);

  const abi::CheckTable& table_;
  DeviceMemory& memory_;
  const HappensBefore& order_;
  std::uint64_t localBytes_;
  bool findsRaces_;
  bool keepsInputs_ = false;
  Definedness allWritten_{0, true};
  std::deque<ObjectName> names_;
  std::vector<abi::Object> slots_;
  std::map<const std::byte*, Global, std::greater<>> globals_;  // By first byte.
};

/// The objects of one resident group: its local arrays and private variables.
class GroupObjects {
 public:
  GroupObjects(LaunchObjects& shared, std::byte* localMemory);

  [[nodiscard]] const abi::Object* const* slots() const { return slots_.data(); }

  /// Prepares for the next group.
  void reset();

  // As in abi::CheckServices.
  const abi::Object* declare(std::byte* address, unsigned variable);
  void escape(const abi::Object& object, const std::byte* pointer);
  const abi::Object* identify(const std::byte* pointer);

  /// The object that holds the address, or null.
  const abi::Object* find(const std::byte* address);

  /// This group's own of another group's local array.
  [[nodiscard]] const abi::Object* twinOf(const abi::Object& local) const;

 private:
  struct Private {
    abi::Object object;
    Definedness written;
    std::uint64_t serial;
  };

  [[nodiscard]] const abi::Object* findPrivate(const std::byte* address) const;

  LaunchObjects& shared_;
  Definedness localWritten_;
  AccessHistory localHistory_;
  std::deque<abi::Object> locals_;
  std::vector<const abi::Object*> slots_;

  // Entries are never erased, since the kernel may still hold a pointer to a dead variable's object.
  std::map<std::pair<const std::byte*, unsigned>, Private, std::greater<>> privates_;
  std::uint64_t declarations_ = 0;
  std::uint64_t largestPrivate_ = 0;

  // The object that each escaped pointer came from.
  std::unordered_map<const std::byte*, const abi::Object*> owners_;
};

}  // namespace heddle::emulation
