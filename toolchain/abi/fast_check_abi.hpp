#pragma once

// The ABI of the fast checker, whose checks are inlined and vectorised with the kernel and can only prove a launch
// clean. When one fails, the launch bails out and the full checker runs it again. Such a kernel also has an
// `abi::CheckTable`.

#include <array>
#include <cstddef>
#include <cstdint>

namespace heddle::abi {

/// The shadow word of one granule of memory: who accessed it last, and how it has been accessed.
///
///   bits 0-2   the access kinds within the last accessor's interval, and whether several work-items made them
///   bits 3-5   the access kinds within the launch, and whether several groups made them
///   bits 6-31  the last accessor's number: its interval's first number plus its linear id
///
/// A barrier interval is one group's run between two barriers that fence the memory in question. Invariants:
/// - Each worker has a range of numbers, and each interval takes its worker's next block, one for each work-item. So a
///   stamp is the running group's exactly if its number lies from `FastCheckState::groupStart` to that block's end.
/// - Numbers never wrap: the launch bails out when an interval would start at `FastCheckState::end` or above.
/// - With several workers, no granule may be accessed by two groups. A group bails out if it finds another's stamp, and
///   counts the granules that it finds with none. Two that find none at the same moment make that count too high.
/// - Local memory has its own numbers, which restart with each group, when its stamps are reset to `stamp::unwritten`.
///   A sub-group's barrier starts an epoch, with new numbers for that sub-group. In a kernel that has one, bits 0-2 are
///   about the epoch, and bits 3-5 about the interval and several sub-groups.
///
/// compiler/src/vector/fast_check_lowering.cpp has the rules that update a stamp.
using Stamp = std::uint32_t;

namespace stamp {

// Access kinds accumulate by bitwise or. Reads alone never conflict, nor do atomics alone; a write, or a read together
// with an atomic, sets both bits. With `bySeveral` as well, that is a race.
constexpr Stamp read = 1;
constexpr Stamp atomic = 2;
constexpr Stamp write = read | atomic;
constexpr Stamp bySeveral = 4;
constexpr Stamp race = write | bySeveral;

/// The shift to the launch's copy of those three bits, in which `bySeveral` means several groups.
constexpr unsigned launchShift = 3;

constexpr unsigned numberShift = 6;
constexpr Stamp firstNumber = 1U << numberShift;

/// Intervals start below this, so that adding one group's numbers cannot overflow.
constexpr Stamp end = 0xFFF00000;

/// No work-item has the number 0, so these have no accessor. Stamps of global memory start as the first, and
/// `FastCheckState::prepare` makes them one of the others.
constexpr Stamp unprepared = 0;
constexpr Stamp unwritten = 1;
constexpr Stamp untouched = 2;
/// Of local memory that an asynchronous copy is writing. Any update of it finds a race.
constexpr Stamp inFlight = ~0U;
}  // namespace stamp

/// What the code does to the stamps of an object.
enum class Stamping : std::uint64_t {
  None,
  /// It tests that the memory is written, and adds the launch's kinds. That is enough if no two accesses can conflict,
  /// or if the full checker's race detector watches them.
  Kinds,
  Accessors  ///< It also finds races.
};

/// One for each variable of the `CheckTable`, and for each other object that a loaded pointer leads to.
struct FastCheckedObject {
  std::uint64_t bytes;
  Stamp* stamps;
  std::uint64_t origin;  ///< From the variable's pointer to the object's first byte. It wraps if it is negative.
  Stamping stamping;
};

/// Says why the code bails out: a variable's index if that may have a race, or else this.
constexpr std::uint32_t otherDoubt = ~0U;

struct FastCheckState {
  const FastCheckedObject* objects;
  Stamp groupStart;             ///< The running group's first number, for global memory.
  Stamp lastInterval;           ///< The first number of that group's latest interval, for global memory.
  Stamp end;                    ///< This worker's intervals start below it, for global memory.
  Stamp forbidden;              ///< With several workers, the launch's `bySeveral`; otherwise 0.
  std::uint32_t* firstTouches;  ///< For each work-item of a group, the granules that had no accessor when it came.
  /// The latest epoch of any sub-group. Barriers use the two in turn, so that none is changed while it is being read.
  std::array<Stamp, 2> latestEpochs;

  void (*bailOut)(FastCheckState*, std::uint32_t doubt);

  /// Prepares the stamps around this one, and saves their memory for a bail-out. Returns the stamp.
  Stamp (*prepare)(FastCheckState*, Stamp*);

  /// The object that a pointer leads to, as if its variable's pointer were null. It has no bytes if there is none.
  const FastCheckedObject* (*find)(FastCheckState*, const std::byte* pointer);
};

}  // namespace heddle::abi
