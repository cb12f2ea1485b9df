#pragma once

// The ABI that a checked kernel has in addition to kernel_abi.hpp: a table that describes the kernel, and the full
// checker's services.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "fast_check_abi.hpp"
#include "kernel_abi.hpp"

namespace heddle::abi {

/// Where a value's unwritten bits came from. It means nothing while the value has none.
using Origin = std::uint64_t;

/// The unwritten bits went through a computation, and were not merely copied.
constexpr Origin computedBit = 1;

/// The unwritten bits are still in their private variable: nothing has read them yet.
constexpr Origin unreadBit = 2;

/// Compiled code made this origin, from the probes of a variable's declaration and of its read. The checker makes all
/// other origins.
constexpr Origin inCodeBit = 4;
constexpr unsigned declarationShift = 8;
constexpr unsigned readShift = 32;

/// The value results from a defect that is already reported, so its uses are not reported again.
constexpr Origin alreadyReported = 8;

/// An origin with both of these bits stands for a result of `wgmma`, which must not be used before its wait. It has the
/// instruction's probe at `declarationShift`, and its time at `readShift`.
constexpr Origin accumulatorBits = inCodeBit | alreadyReported;
constexpr bool isOfAccumulator(Origin origin) { return (origin & accumulatorBits) == accumulatorBits; }

/// A warning has said that the value was stored to a result. Using it is still an error.
constexpr Origin warnedBit = 1ULL << 63;

enum class AccessKind : std::uint8_t {
  Read,
  Seed,  ///< A read that only seeds a compare-and-swap loop.
  Poll,  ///< A volatile read that a loop waits on.
  Write,
  Signal,  ///< A volatile write.
  Atomic,
  GroupAtomic,  ///< Atomic only among the work-items of one group.
  AtomicRead,
};

constexpr bool modifies(AccessKind kind) { return kind >= AccessKind::Write && kind != AccessKind::AtomicRead; }

/// The size of the largest vector type.
constexpr std::size_t maxAccessBytes = 128;
constexpr unsigned probeBits = 17;

/// The atomics whose operand the checker needs. Code puts it in `CheckedGroup::value`.
enum class AtomicForm : std::uint8_t {
  Other,
  Swap,  ///< Its operand is the value that it expects.
  Exchange,
  Or,
  And
};

/// One access in the code. It is passed as a 64-bit word.
struct Access {
  std::uint32_t probe;
  AccessKind kind;
  std::uint8_t bytes;
  std::uint8_t alignmentMask;
  std::uint8_t isResultUsed : 1;     ///< An atomic's result is used.
  std::uint8_t replaces : 1;         ///< What an atomic stores does not depend on what was there.
  std::uint8_t storesUnwritten : 1;  ///< The source stores an unwritten scalar or lane; or it copies a struct whole.
  std::uint8_t mayLackFence : 1;     ///< An atomic may take a lock, with a way to a plain access that passes no fence.
  std::uint8_t isOfGroup : 1;        ///< An atomic synchronises only within its group.
  AtomicForm form : 3;
};

constexpr std::uint8_t alignmentMaskFor(std::uint64_t alignment) { return (alignment - 1) % maxAccessBytes; }

/// An access of 2^(c - 1) bytes that is aligned to its size, and is no `Poll`, `Signal` or `Swap`, has size class c.
/// All other accesses have size class 0.
constexpr std::size_t sizeClasses = 6;
constexpr unsigned sizeClassOf(Access access) {
  const bool isUsual = access.bytes == access.alignmentMask + 1 && access.kind != AccessKind::Poll &&
                       access.kind != AccessKind::Signal && access.form != AtomicForm::Swap;
  const unsigned sizeClass = std::bit_width(access.bytes);
  return isUsual && sizeClass < sizeClasses ? sizeClass : 0;
}

/// What surrounds an access in the source. The help for a race depends on it.
struct AccessContext {
  std::uint32_t statement;        ///< The same number for a store and the reads that its value is made of, or else 0.
  std::uint32_t branchLine : 28;  ///< Of the outermost condition over it that may differ within a group, or 0.
  std::uint32_t isPolled : 1;     ///< A loop waits on it.
  std::uint32_t isVolatile : 1;
  std::uint32_t isUpdate : 1;  ///< Its statement reads and writes one element.
  std::uint32_t isInLoop : 1;
};

/// A place in the source that has a check.
struct Probe {
  const Site* site;
  const char* name;  ///< For a declaration, its variable's.
  AccessContext context;
  std::uint64_t barriersAbove;  ///< How many barriers precede it in the kernel's text.
};

/// `InArgument` is a pointer that an argument holds. Its `place` has that argument's number, and its offset above
/// bit 32.
enum class Storage : std::uint64_t {
  Argument,
  Symbol,
  ConstantSymbol,
  Local,
  DynamicLocal,
  Constant,
  Private,
  InArgument
};

/// An object that a pointer can be derived from.
struct Variable {
  const char* name;
  Storage storage;
  std::uint64_t place;  ///< An argument's or a symbol's number, a local array's offset, or a constant's address.
  std::uint64_t bytes;
  std::uint64_t elementBytes;  ///< 0 if it is not known.
  std::uint64_t columns;       ///< The last two extents of an array of arrays; 0 for an extent that it lacks.
  std::uint64_t rows;
  std::uint64_t mayBeWritten;
  std::uint64_t mayBeRead;
  std::uint64_t isRestrict;
  std::uint64_t firstRead;  ///< With the fast checks, the probes of the first accesses in its code, if it has them.
  std::uint64_t firstWrite;
  Stamping stamping;        ///< The least that the fast checks do.
  std::uint64_t isWatched;  ///< The fast checks pass its accesses to the race detector.
  /// It has a volatile store, or both atomics and plain reads. The stamps cannot tell those from a plain write.
  std::uint64_t mayCommunicate;
};

struct CheckTable {
  const Probe* probes;
  const Variable* variables;
  std::uint64_t variableCount;
  std::uint64_t writesThroughUnknownPointers;
  std::uint64_t hasFences;
  std::uint64_t hasSubGroupBarriers;
};

constexpr const char* checkTableSymbol = "heddle_checks";

/// The checker's description of a variable. Code carries one beside each pointer.
struct Object;

/// The objects that come before the variables' in `CheckedGroup::objects`.
enum SpecialObject : unsigned {
  Nowhere,        ///< The access is suppressed, and not reported.
  Anywhere,       ///< The object is unknown, so the checker looks it up by address.
  CompilerOwned,  ///< The memory is the compiler's own.
  SpecialObjects
};

constexpr std::uint32_t noBarrier = 1U << 31;

struct CheckedGroup {
  /// What a write is about to store.
  alignas(maxAccessBytes) std::array<std::byte, maxAccessBytes> value;

  /// The unwritten bits of `value`, or of what a read has found.
  std::array<std::byte, maxAccessBytes> mask;
  const Object* const* objects;

  /// Where a call that was not inlined passes the masks and origins of its arguments and of its result.
  void* handover;

  /// The flags of the barrier that a work-item waits at, or `noBarrier`. Work-items that arrive with the same flags
  /// skip the call of `reachBarrier`.
  std::uint32_t barrierSpaces;
  /// With the fast checks: every work-item has made a device-wide fence just before the barrier that it waits at.
  std::uint32_t haveAllFenced;
};

/// Where to make an access, and 0 or the origin of the bits in `CheckedGroup::mask`.
struct Reading {
  std::byte* address;
  Origin origin;
};

struct Taint {
  std::uint64_t mask;
  Origin origin;
};

/// A `Choice` is a branch that only picks between values.
enum class Use : std::uint32_t { Branch, Choice, Address, Lane };
/// The operands of the last three are doubles in `CheckedGroup::value`, and `left` is their number.
enum class ArithmeticFault : std::uint32_t {
  DivisionByZero,
  Sum,
  Difference,
  Product,
  Quotient,
  Shift,
  Conversion,
  NotANumber,
  Infinity
};

/// What a subscript goes into. An overrun of a `Row` may stay inside the whole array, so it is made, and only a
/// warning.
enum class Indexed : std::uint32_t { Span, Vector, Member, Row, TexelRead, TexelWrite };

/// The full checker's entry points. An `Origin` argument is 0 if the value has no unwritten bit.
struct CheckServices {
  // Indexed by the access's `sizeClassOf`.
  std::array<Reading (*)(WorkItem*, const Object*, std::byte* address, Access), sizeClasses> read;
  std::array<std::byte* (*)(WorkItem*, const Object*, std::byte* address, Access, Origin), sizeClasses> write;
  std::array<Reading (*)(WorkItem*, const Object*, std::byte* address, Access, Origin operand), sizeClasses> update;

  /// `copy` and `fill` perform the access as well as checking it.
  void (*copy)(WorkItem*, const Object* target, std::byte* to, Access write, const Object* source, std::byte* from,
               Access read, std::uint64_t bytes);
  void (*fill)(WorkItem*, const Object*, std::byte* to, Access, std::uint64_t bytes, std::uint32_t value, Origin);

  /// Starts the lifetime of a private variable that stays in memory.
  const Object* (*declare)(WorkItem*, std::byte* address, std::uint32_t variable);

  /// `escape` records the object of a pointer that goes where provenance is not tracked, such as into memory.
  /// `identify` recovers the object when the pointer comes back.
  void (*escape)(WorkItem*, const Object*, std::byte* pointer);
  const Object* (*identify)(WorkItem*, std::byte* pointer);

  /// Returns 1 if the work-item is to end at this branch, or the access at this address is to be dropped.
  std::uint32_t (*useUnwritten)(WorkItem*, std::uint32_t probe, Use, Origin);
  void (*arithmeticFault)(WorkItem*, std::uint32_t probe, ArithmeticFault, std::int64_t left, std::int64_t right,
                          std::uint32_t bits);
  void (*indexOutOfBounds)(WorkItem*, std::uint32_t probe, const Object*, std::int64_t index, std::uint64_t size,
                           Indexed);
  void (*falseAssumption)(WorkItem*, std::uint32_t probe);

  void (*fence)(WorkItem*, std::uint32_t spaces, std::uint32_t scope);
  void (*reachBarrier)(WorkItem*, std::uint32_t spaces);

  /// Called before a collective and after it.
  void (*giveOperandTaint)(WorkItem*, std::uint32_t probe, std::uint64_t mask, Origin);
  Taint (*takeResultTaint)(WorkItem*);

  /// As in heddle_intrinsics.h.
  std::uint64_t (*beginCopy)(WorkItem*, std::uint32_t probe, std::uint64_t event);
  void (*endCopy)(WorkItem*);
  void (*awaitCopies)(WorkItem*, std::uint32_t probe, std::uint64_t event, std::uint64_t spared);
  void (*groupArgument)(WorkItem*, std::uint32_t probe, std::uint64_t value);
  void (*beginOwnCopy)(WorkItem*, std::uint32_t probe, std::byte* target, std::uint64_t bytes, const Object*);
  void (*takeStep)(WorkItem*, std::uint32_t probe, std::uint32_t step, std::uint64_t value);

  /// Called before a `MatrixOperation`, which replaces the taints as it does the words.
  void (*giveMatrixTaints)(WorkItem*, std::uint32_t probe, Taint* ofEachWord);
  void (*useAccumulator)(WorkItem*, std::uint32_t probe, Origin);

  /// Takes the place of `Services::bulkCopy`.
  std::uint32_t (*bulkCopy)(WorkItem*, std::uint32_t probe, const Object* target, const Object* source,
                            const BulkCopy*);

  // For the fast checks.

  /// Gives the race detector an access that is known to be valid. `CheckedGroup::value` is as for `write` and `update`.
  void (*watch)(WorkItem*, std::uint32_t variable, std::byte* address, Access);
};

}  // namespace heddle::abi
