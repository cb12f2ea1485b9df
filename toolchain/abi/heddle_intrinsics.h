// The operations that every kernel language is lowered to. This file is valid OpenCL C and C++, and its names are
// reserved ones because users' kernels see them.

#ifndef HEDDLE_INTRINSICS_H
#define HEDDLE_INTRINSICS_H

// What __heddle_query asks.
enum {
  __HEDDLE_LOCAL_ID,
  __HEDDLE_GROUP_ID,
  __HEDDLE_GLOBAL_ID,
  __HEDDLE_LOCAL_SIZE,
  __HEDDLE_GROUP_COUNT,
  __HEDDLE_GLOBAL_SIZE,
  __HEDDLE_GLOBAL_OFFSET,
  __HEDDLE_RANK,
  __HEDDLE_LOCAL_LINEAR_ID,
  // Only C++ kernels ask these, which <heddle/detail/primitives.hpp> explains.
  __HEDDLE_FLAT_ID,
  __HEDDLE_SUB_GROUP_SIZE,
  __HEDDLE_ONE_TRIP,
  // The launch's local size, which the last of uneven groups falls short of.
  __HEDDLE_FULL_LOCAL_SIZE
};

// What __heddle_space_of says. The last is the local memory of another group of the cluster.
enum { __HEDDLE_IN_GLOBAL, __HEDDLE_IN_LOCAL, __HEDDLE_IN_PRIVATE, __HEDDLE_IN_CLUSTER };

// For __heddle_subscript, as in abi::Indexed.
enum { __HEDDLE_TEXEL_READ = 4, __HEDDLE_TEXEL_WRITE };

// The memory that a barrier or a fence orders. The values are those of OpenCL's CLK_*_MEM_FENCE.
enum { __HEDDLE_FENCE_LOCAL = 1, __HEDDLE_FENCE_GLOBAL = 2, __HEDDLE_FENCE_ALL = 3 };

// Added to those for a fence that has only one of its two sides.
enum { __HEDDLE_ONLY_ACQUIRES = 4, __HEDDLE_ONLY_RELEASES = 8 };

// The address that the first byte of local memory has in CUDA's shared space.
enum { __HEDDLE_FIRST_SHARED_ADDRESS = 1024 };

// Steps of synchronisation that only the full checker needs. Each has a value.
enum __heddle_step {
  __HEDDLE_COMMIT_COPIES,    // The work-item's own copies since the last commit become a batch.
  __HEDDLE_WAIT_FOR_COPIES,  // All of its batches complete, but for this many of the newest.
  __HEDDLE_ATTACH_COPIES,    // Its copies so far complete when anybody departs from the barrier with this key.
  __HEDDLE_ARRIVE,           // What it has done happens before each later departure from the barrier with this key.
  __HEDDLE_DEPART,
  __HEDDLE_ARRIVE_RELAXED,  // As __HEDDLE_ARRIVE, but only for what it did before its last fence.
  __HEDDLE_POLL,            // It has found the mbarrier with this key, or the numbered barrier in this state, closed.

  // Asynchronous operations of sm_90. Commits and waits are as for its own copies.
  __HEDDLE_BEGIN_ASYNC,  // Its accesses up to __HEDDLE_END_ASYNC are one operation. A bulk copy begins one too.
  __HEDDLE_COMPLETE_ON,  // The operation is complete for those who depart from the barrier with this key.
  __HEDDLE_END_ASYNC,
  __HEDDLE_COMMIT_STORES,
  __HEDDLE_WAIT_FOR_STORES,
  __HEDDLE_WAIT_FOR_SOURCES,  // The bulk stores have read their sources, and may still be writing.
  __HEDDLE_FENCE_PRODUCTS,
  __HEDDLE_COMMIT_PRODUCTS,
  __HEDDLE_WAIT_FOR_PRODUCTS,
  __HEDDLE_FENCE_PROXY
};

// Who sees a fence or an atomic.
enum { __HEDDLE_SCOPE_GROUP, __HEDDLE_SCOPE_DEVICE, __HEDDLE_SCOPE_SYSTEM };

// The operators of atomics, reductions and scans.
enum __heddle_operator {
  __HEDDLE_ADD,
  __HEDDLE_SUB,
  __HEDDLE_MIN,
  __HEDDLE_MAX,
  __HEDDLE_AND,
  __HEDDLE_OR,
  __HEDDLE_XOR,
  __HEDDLE_EXCHANGE,
  __HEDDLE_COMPARE_EXCHANGE,
  __HEDDLE_WRAPPING_INCREMENT,
  __HEDDLE_WRAPPING_DECREMENT,
  __HEDDLE_MUL
};

// How the low bits of an operand are read.
enum __heddle_operand_type {
  __HEDDLE_I32,
  __HEDDLE_U32,
  __HEDDLE_I64,
  __HEDDLE_U64,
  __HEDDLE_F32,
  __HEDDLE_F64,
  __HEDDLE_U16
};

// What a collective gives each work-item that takes part in it. Each has a row in collectives.cpp.
enum __heddle_collective_kind {
  __HEDDLE_SYNC,       // Nothing.
  __HEDDLE_SHUFFLE,    // The value of the work-item that `source` names.
  __HEDDLE_BALLOT,     // A mask of those whose value is not 0.
  __HEDDLE_MATCH_ANY,  // A mask of those with the same value as its own.
  __HEDDLE_MATCH_ALL,  // A mask of them all if their values are equal, or else 0.
  __HEDDLE_REDUCE,
  __HEDDLE_INCLUSIVE_SCAN,
  __HEDDLE_EXCLUSIVE_SCAN
};

// A collective's operation word is its kind or, for a reduction or a scan, this combination.
#define __HEDDLE_FOLD(kind, op, type) ((kind) | (op) << 8 | (type) << 16)

// Added to a sub-group operation that waits for the lanes of its mask. Without it, the lanes that reach the call
// together take part.
enum { __HEDDLE_MASKED = 1 << 24 };

// Added to a group operation that orders all memory, as a barrier does.
enum { __HEDDLE_FENCED = 1 << 25 };

// Added to a sub-group operation that every lane must reach, and to a shuffle whose lanes must all name one source.
enum { __HEDDLE_EVERY_LANE = 1 << 26, __HEDDLE_ONE_SOURCE = 1 << 27 };

// For __heddle_await_copies: only the given event's copies complete, so 0 is no event.
#define __HEDDLE_SPARE_ALL (~0UL)

// For __heddle_stop, as in abi::StopReason.
enum { __HEDDLE_STOP_MISUSE = 5, __HEDDLE_STOP_OUT_OF_BOUNDS };

// Rounding modes.
enum { __HEDDLE_TO_NEAREST, __HEDDLE_TOWARD_ZERO, __HEDDLE_UPWARD, __HEDDLE_DOWNWARD };

// Only a kernel's prelude enables these declarations. The argument that selects the operation must be a constant.
#ifdef __HEDDLE_INTRINSIC
__HEDDLE_INTRINSIC unsigned long __heddle_query(int what, unsigned dimension);
__HEDDLE_INTRINSIC void __heddle_barrier(unsigned spaces);
__HEDDLE_INTRINSIC void __heddle_fence(unsigned spaces, int scope);

// Ends the work-item with a finding.
__HEDDLE_INTRINSIC void __heddle_stop(int reason, const char* message) __attribute__((noreturn));

// Does nothing, but that a loop around it lets other work-items run.
__HEDDLE_INTRINSIC void __heddle_sleep(void);
__HEDDLE_INTRINSIC unsigned long __heddle_group_collective(int operation, unsigned long value, unsigned long source);
__HEDDLE_INTRINSIC unsigned long __heddle_sub_group_collective(int operation, unsigned long value, unsigned long source,
                                                               unsigned long mask);

// A count that starts anew in each work-item, and grows with each call.
__HEDDLE_INTRINSIC unsigned long __heddle_clock(void);

// These take and give addresses as integers.
__HEDDLE_INTRINSIC int __heddle_space_of(unsigned long address);
__HEDDLE_INTRINSIC unsigned long __heddle_local_memory(void);

// Hints for the checker. A work-item's accesses between begin and end are its share of an asynchronous copy, which
// joins the given event, or a new event if that is 0.
__HEDDLE_INTRINSIC unsigned long __heddle_begin_copy(unsigned long event);
__HEDDLE_INTRINSIC void __heddle_end_copy(void);

// The next sync point completes the copies of this event or, with event 0, all but the last `spared` copies.
__HEDDLE_INTRINSIC void __heddle_await_copies(unsigned long event, unsigned long spared);

// Every work-item of the group must come here, with this value.
__HEDDLE_INTRINSIC void __heddle_group_argument(unsigned long value);
#endif

#endif
