#pragma once

// The ABI of a compiled kernel: the structures that its code reads, and the services that it calls.
// The compiler takes every offset from these definitions.

#include <array>
#include <cstddef>
#include <cstdint>

#include "async_abi.hpp"
#include "collectives.hpp"

namespace heddle::abi {

using Triple = std::array<std::uint64_t, 3>;

/// The fill pattern of unwritten memory. Any floating-point type reads it as NaN.
constexpr std::uint8_t fillByte = 0xFF;

/// Local arrays and `local` arguments start at multiples of this, the size of the largest vector.
constexpr std::uint64_t localAlignment = 128;

/// A loop that polls memory or sleeps lets other work-items run after this many iterations.
constexpr std::uint64_t pollsPerYield = 64;

/// Stands for the iteration of a barrier that pairs with every other such barrier, wherever that is.
constexpr std::uint64_t anyPlace = ~0ULL;

/// A call in the source. Each call has one `Site` for each path of inlined calls to it, so sites compare by address.
struct Site {
  const char* file;
  std::uint32_t line;
  std::uint32_t column;
  const Site* caller;
  const Site* read;  ///< For a loop that may wait: the read that it polls with.
};

/// A work-item's progress through the code: a count of words, then that many words. A lesser position is further
/// behind.
using Position = const std::uint64_t*;

struct PrintArgument {
  const void* data;
  std::uint32_t elementSize;
  std::uint16_t lanes;
  std::uint16_t isFloat;
};

enum class StopReason : std::uint32_t {
  Assertion,
  Trap,
  StackOverflow,
  Unreachable,
  UndefinedBranch,  ///< The full checker ends the work-item, whose path hangs on a defect that it has reported.
  Misuse,
  OutOfBounds
};

/// Only code that runs in rounds has the last two.
enum class SyncKind : std::uint32_t { Barrier, Operation, Return, SubGroupOperation, Spin };

/// In a work-item's code: it need not wait. Its sub-group operation is complete, or its loop yields without spinning.
constexpr std::uint32_t goesOnBit = 1U << 31;

/// A place where a work-item of the vector engine can end a region. Its code is its index in a table, from 1.
struct SyncPoint {
  const Site* site;
  SyncKind kind;
  std::uint32_t operation;
};

/// The sync point at which each work-item ended the region, by linear id. It lies at the start of the scratch memory.
struct SyncStates {
  std::array<std::uint32_t, maxGroupSize> codes;
  std::array<std::uint64_t, maxGroupSize> iterations;
  std::array<std::uint64_t, maxGroupSize> values;  ///< A group operation's operands, and then its results.
  std::array<std::uint64_t, maxGroupSize> sources;

  // The rest is for code that runs in rounds.
  std::array<std::uint64_t, maxGroupSize> masks;
  std::array<Position, maxGroupSize> positions;  ///< Only if the kernel has a sub-group operation without a mask.
  const SyncPoint* table;                        ///< The entry sets it.
  std::uint64_t lanes;                           ///< Those of the sub-group that the entry is to run.
  /// The sub-group's lanes that have not returned, and those of them that are not at a barrier. If they are 0, the code
  /// leaves every operation to the runtime.
  std::uint64_t live;
  std::uint64_t present;
  std::uint64_t roundsAhead;  ///< The code counts the operations that it completes without ending the round.
  /// The last sync point that the code came to, and with which lanes. If those are all, nobody need read `codes`.
  std::uint64_t lastLanes;
  std::uint32_t lastCode;
};

struct WorkItem;
struct CheckedGroup;
struct CheckServices;
struct FastCheckState;
struct Meter;

struct Services {
  /// Resumes `context`, and returns {a suspended context, the slot to keep it in}. A barrier is this call alone.
  void* switchFiber;
  std::uint64_t (*groupCollective)(WorkItem*, std::uint32_t operation, std::uint64_t value, std::uint64_t source);
  std::uint64_t (*subGroupCollective)(WorkItem*, Position, std::uint32_t operation, std::uint64_t value,
                                      std::uint64_t source, std::uint64_t mask);

  /// A spin iteration changed nothing that decides its loop's exit, so other work-items must run.
  void (*spinWait)(WorkItem*, Position);

  /// A loop that was in a spin wait has seen a change, or has ended.
  void (*stopSpinning)(WorkItem*, std::uint64_t linearId);

  /// A loop has polled `pollsPerYield` times, so other work-items must run. It may still end by itself.
  void (*yield)(WorkItem*, Position);

  /// Waits for the ordering token: returns when every earlier group has finished or parked.
  void (*awaitToken)(WorkItem*);
  void (*print)(WorkItem*, const char* format, const PrintArgument*, std::uint32_t count);

  /// Ends the work-item. On a fiber it does not return.
  void (*stop)(WorkItem*, const Site*, std::uint64_t linearId, StopReason, const char* text);

  /// Debug code calls it as a work-item starts and after each of its waits.
  void (*resumed)(WorkItem*);

  /// Compares the work-items' `SyncStates`. Returns the code of the sync point to resume from, or 0 if the group is
  /// done.
  std::uint32_t (*synchronize)(WorkItem*, const SyncPoint* table);

  /// Replaces the members' operands of a sub-group operation by their results.
  void (*combineLanes)(WorkItem*, std::uint32_t operation, std::uint64_t* values, std::uint64_t* sources,
                       std::uint64_t members);

  std::uint64_t (*clock)(WorkItem*);
  void* (*allocate)(WorkItem*, std::uint64_t bytes);
  void (*free)(WorkItem*, void* block);
  std::uint32_t (*spaceOf)(WorkItem*, std::uint64_t address);

  /// Each makes a `MatrixOperation`. The first takes one lane's words, and waits for the other lanes. The second takes
  /// the first word of every lane, then the second of every lane, and so on.
  void (*matrix)(WorkItem*, Position, std::uint64_t operation, std::uint32_t* words);
  void (*matrixInVector)(WorkItem*, std::uint64_t operation, std::uint32_t* words);

  /// In the vector engine, only these lanes of the sub-group that starts at `linearId` have come to such an operation.
  void (*missLanes)(WorkItem*, const Site*, std::uint64_t linearId, std::uint64_t present);

  /// Returns the bytes that it moved.
  std::uint32_t (*bulkCopy)(WorkItem*, const BulkCopy*);

  /// Arrives at the cluster's barrier, or waits there. Returns the barrier's key.
  std::uint64_t (*clusterBarrier)(WorkItem*, Position, std::uint32_t waits);

  /// For an analysed launch; see analysis_abi.hpp. The first takes one lane, and a hash of its loops' iterations. The
  /// others take a whole request, which has an active lane.
  void (*meterLane)(WorkItem*, std::uint32_t meter, std::uint64_t linearId, std::uint64_t iteration,
                    std::uint64_t value);
  void (*meterLanes)(WorkItem*, std::uint32_t meter, std::uint64_t mask, const std::uint64_t* addresses);
  void (*meterStride)(WorkItem*, std::uint32_t meter, std::uint64_t mask, std::uint64_t firstActive,
                      std::int64_t stride);
  void (*meterLocalPattern)(WorkItem*, std::uint32_t meter, std::uint64_t mask, const std::int32_t* offsets);
  void (*meterDivergence)(WorkItem*, std::uint32_t meter, std::uint64_t mask, std::uint64_t ways);
};

struct Launch {
  Triple globalSize;
  Triple localSize;
  Triple groupCount;
  Triple offset;
  std::uint64_t rank;
  std::uint64_t localBytes;
  std::uint64_t dynamicLocalBytes;
  const std::byte* arguments;  ///< Packed. A `local` pointer is an offset into the group's local memory.
  void* const* symbols;        ///< The addresses of the module's variables.
  Services services;
  const CheckServices* checks;  ///< Null in an unchecked launch.
  bool hasOneWorker;
  std::array<std::uint64_t, 4> clusterSize;  ///< In groups, and then `isClusterExplicit`.
};

struct Group {
  const Launch* launch;
  Triple id;
  Triple size;               ///< Less than the launch's local size in the last of uneven groups.
  std::byte* localMemory;    ///< Static arrays, then `extern __shared__` memory, then `local` arguments.
  std::byte* clusterMemory;  ///< The local memory of its cluster's first group.
  std::byte* scratch;        ///< In the vector engine: the work-items' private state.
  bool hasToken;
  CheckedGroup* checked;
  FastCheckState* fastCheck;

  // Code that counts its work adds to these.
  std::uint64_t bytes;
  std::uint64_t operations;

  Meter* meters;  ///< Only for analysed code.
};

struct WorkItem {
  void* context;   ///< First, so that a slot's address is its work-item's.
  WorkItem* next;  ///< The work-item that runs when this one waits.

  /// Set before each wait or stop, and on return: the place, and a hash of the iterations of the loops around it.
  const Site* site;
  std::uint64_t iteration;

  Group* group;
  std::uint64_t linearId;
  Triple localId;
  const std::byte* stackLimit;  ///< Recursive code must stay above it.
};

/// What gdb shows of the running work-item. emulator/gdb/heddle_view.py reads it as 64-bit words.
struct DebugView {
  Triple globalId;
  Triple localId;
  Triple groupId;
  Triple localSize;
  Triple groupCount;
  Triple chosenId;  ///< Written by the debugger.
  const void* waits;
  std::byte* localMemory;
  void* const* symbols;
  std::uint64_t subGroupSize;
  std::uint64_t launch;  ///< Its number among the process's debug launches.

  // The earlier access of the latest race.
  Triple otherId;
  const char* otherFile;
  std::uint64_t otherLine;

  // The debugger writes a test of the ids, in postfix form, and is told when the next work-item's answer differs.
  std::uint64_t passesFilter;
  std::uint64_t filterLength;
  std::array<std::uint64_t, 256> filter;
};

/// On fibers it runs one work-item. In the vector engine it runs `groups` whole groups, along x from the work-item's
/// own. Code that runs in rounds takes a sync point's code in the low half of `groups`, and a sub-group's first linear
/// id in the high half. It runs `SyncStates::lanes` from there to their next sync points.
using Entry = void (*)(WorkItem*, std::uint64_t groups);

/// Gives the module's variables their first values.
using Initializer = void (*)(void* const* symbols);

/// The loader fills this in.
struct Imports {
  WorkItem* (*currentWorkItem)();  ///< For functions that could not be inlined into the entry.
  const DebugView* debugView;
};

constexpr const char* entrySymbol = "heddle_entry";
constexpr const char* importsSymbol = "heddle_imports";

}  // namespace heddle::abi
