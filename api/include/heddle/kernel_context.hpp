#pragma once

#include <cassert>
#include <cstddef>
#include <new>

#include "heddle/detail/primitives.hpp"
#include "heddle/reduce.hpp"
#include "heddle/span.hpp"

/// Marks a function as a kernel.
#ifdef HEDDLE_WITH_KERNELS
#define HEDDLE_KERNEL __attribute__((annotate("heddle.kernel"), used))
#else
#define HEDDLE_KERNEL
#endif

#pragma GCC visibility push(default)

namespace heddle {

/// A work-item's place in its launch, and its means of working with others. The runtime supplies it.
class KernelContext {
  using Site = detail::CallSite;
  using enum detail::Query;

  template <detail::Query What>
  static int ask(unsigned dimension = 0) {
    return static_cast<int>(detail::query<What>(dimension));
  }

  template <class T>
  using Same = std::type_identity_t<T>;

 public:
  /// With the global offset.
  const int globalIdx = ask<GlobalId>(0), globalIdy = ask<GlobalId>(1), globalIdz = ask<GlobalId>(2);

  /// Its place in its group, its group's place in the launch, and the size of a group.
  const int localIdx = ask<LocalId>(0), localIdy = ask<LocalId>(1), localIdz = ask<LocalId>(2);
  const int groupIdx = ask<GroupId>(0), groupIdy = ask<GroupId>(1), groupIdz = ask<GroupId>(2);
  const int localGroupSizeX = ask<LocalSize>(0), localGroupSizeY = ask<LocalSize>(1),
            localGroupSizeZ = ask<LocalSize>(2);
  /// In work-items.
  const int globalGroupSizeX = ask<GlobalSize>(0), globalGroupSizeY = ask<GlobalSize>(1),
            globalGroupSizeZ = ask<GlobalSize>(2);

  /// The launch's number of groups, its offset and its number of dimensions.
  const int numGroupsX = ask<GroupCount>(0), numGroupsY = ask<GroupCount>(1), numGroupsZ = ask<GroupCount>(2);
  const int globalOffsetX = ask<GlobalOffset>(0), globalOffsetY = ask<GlobalOffset>(1),
            globalOffsetZ = ask<GlobalOffset>(2);
  const int rank = ask<Dimensions>();

  /// Sub-groups are runs of the group's work-items in linear order, of which the last may be short.
  const int subGroupSize = ask<SubGroupSize>();
  const int subGroupIdx = ask<LocalLinearId>() / subGroupSize;
  const int laneIdx = ask<LocalLinearId>() % subGroupSize;

  /// Each waits for the whole group, and orders its accesses to local memory, to global memory, or to both.
  void localBarrier(Site site = Site::here()) const { detail::heddleBarrier(detail::LocalSpace, site.file, site.line); }
  void globalBarrier(Site site = Site::here()) const {
    detail::heddleBarrier(detail::GlobalSpace, site.file, site.line);
  }
  void barrier(Site site = Site::here()) const { detail::heddleBarrier(detail::AllSpaces, site.file, site.line); }

  /// Each orders this work-item's accesses around an atomic, as its group sees them or as the whole device does.
  void groupFence() const { detail::heddleFence(detail::AllSpaces, detail::GroupScope); }
  void deviceFence() const { detail::heddleFence(detail::AllSpaces, detail::DeviceScope); }

  /// An array that the group shares. Its size may depend on the launch's sizes and on the kernel's arguments.
  template <class T>
  [[nodiscard]] Span<T> allocateLocalArray(std::size_t count, Site site = Site::here()) const {
    // A count this large is past every limit, and still cannot overflow.
    constexpr std::size_t huge = std::size_t{1} << 40;
    return {static_cast<T*>(detail::heddleAllocateLocal((count < huge ? count : huge) * sizeof(T), alignof(T),
                                                        site.file, site.line)),
            count};
  }

  /// The same, under TornadoVM's names.
  [[nodiscard]] Span<int> allocateIntLocalArray(std::size_t count, Site site = Site::here()) const {
    return allocateLocalArray<int>(count, site);
  }
  [[nodiscard]] Span<long> allocateLongLocalArray(std::size_t count, Site site = Site::here()) const {
    return allocateLocalArray<long>(count, site);
  }
  [[nodiscard]] Span<float> allocateFloatLocalArray(std::size_t count, Site site = Site::here()) const {
    return allocateLocalArray<float>(count, site);
  }
  [[nodiscard]] Span<double> allocateDoubleLocalArray(std::size_t count, Site site = Site::here()) const {
    return allocateLocalArray<double>(count, site);
  }

  /// Atomics on an element in global or local memory. Each returns the old value.
  template <detail::Word T>
  T atomicAdd(T& target, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::Add>(target, value, {}, site);
  }
  template <detail::Word T>
  T atomicSub(T& target, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::Subtract>(target, value, {}, site);
  }
  template <detail::Word T>
  T atomicExchange(T& target, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::Exchange>(target, value, {}, site);
  }
  template <std::integral T>
  T atomicMin(T& target, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::Least>(target, value, {}, site);
  }
  template <std::integral T>
  T atomicMax(T& target, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::Greatest>(target, value, {}, site);
  }
  template <std::integral T>
  T atomicAnd(T& target, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::And>(target, value, {}, site);
  }
  template <std::integral T>
  T atomicOr(T& target, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::Or>(target, value, {}, site);
  }
  template <std::integral T>
  T atomicXor(T& target, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::Xor>(target, value, {}, site);
  }

  /// Stores `value` if the target holds `expected`.
  template <std::integral T>
  T atomicCompareAndSwap(T& target, Same<T> expected, Same<T> value, Site site = Site::here()) const {
    return atomic<detail::CompareExchange>(target, value, expected, site);
  }

  // Every live lane of a sub-group must make the same sub-group call.

  /// Waits for the sub-group, and orders its accesses to memory.
  void subGroupBarrier(Site site = Site::here()) const { subGroupCollective<detail::Sync>(detail::AllSpaces, 0, site); }

  /// The value of the lane that this one names. In a broadcast, all name the same.
  template <class T>
  [[nodiscard]] T subGroupShuffle(T value, int lane, Site site = Site::here()) const {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= 8, "a shuffle takes a value of up to 8 bytes");
    return detail::fromWord<T>(subGroupCollective<detail::Shuffle>(detail::toWord(value), lane, site));
  }
  template <class T>
  [[nodiscard]] T subGroupBroadcast(T value, int lane, Site site = Site::here()) const {
    return subGroupShuffle(value, lane, site);
  }

  /// The value of the lane so far above this one, or below it. Where the sub-group has no such lane, it is this one's.
  template <class T>
  [[nodiscard]] T subGroupShuffleDown(T value, int distance, Site site = Site::here()) const {
    return subGroupShuffle(value, laneOrOwn(laneIdx + distance), site);
  }
  template <class T>
  [[nodiscard]] T subGroupShuffleUp(T value, int distance, Site site = Site::here()) const {
    return subGroupShuffle(value, laneOrOwn(laneIdx - distance), site);
  }

  /// Likewise, of the lane whose number differs from this one's in these bits.
  template <class T>
  [[nodiscard]] T subGroupShuffleXor(T value, int bits, Site site = Site::here()) const {
    return subGroupShuffle(value, laneOrOwn(laneIdx ^ bits), site);
  }

  /// A bit for each lane in which `holds` is true.
  [[nodiscard]] std::uint64_t subGroupBallot(bool holds, Site site = Site::here()) const {
    return subGroupCollective<detail::Ballot>(holds ? 1 : 0, 0, site);
  }

  /// Whether `holds` is true in some lane, or in every one.
  [[nodiscard]] bool subGroupAny(bool holds, Site site = Site::here()) const {
    return subGroupBallot(holds, site) != 0;
  }
  [[nodiscard]] bool subGroupAll(bool holds, Site site = Site::here()) const {
    return subGroupBallot(!holds, site) == 0;
  }

  /// Combines the values of all lanes, of those up to this one, or of those before it.
  template <class Op = Sum, detail::Word T>
  [[nodiscard]] T subGroupReduce(T value, Site site = Site::here()) const {
    return fold<detail::Total, Op>(value, site);
  }
  template <class Op = Sum, detail::Word T>
  [[nodiscard]] T subGroupInclusiveScan(T value, Site site = Site::here()) const {
    return fold<detail::InclusiveScan, Op>(value, site);
  }
  template <class Op = Sum, detail::Word T>
  [[nodiscard]] T subGroupExclusiveScan(T value, Site site = Site::here()) const {
    return fold<detail::ExclusiveScan, Op>(value, site);
  }

  /// C's printf, with the output of all work-items in a fixed order.
  template <class... Values>
  void printf(const char* format, Values... values) const {
    // The extra 0 avoids the compilers' warning about a format with no arguments.
    detail::heddlePrintf(format, values..., 0);
  }

 private:
  [[nodiscard]] int laneOrOwn(int lane) const {
    const int left = localGroupSizeX * localGroupSizeY * localGroupSizeZ - subGroupIdx * subGroupSize;
    return lane >= 0 && lane < subGroupSize && lane < left ? lane : laneIdx;
  }

  template <int Op, detail::Word T>
  static T atomic(T& target, T value, T expected, Site site) {
    return detail::fromWord<T>(detail::heddleAtomic(Op, detail::typeCode<T>, detail::DeviceScope, &target,
                                                    detail::toWord(value), detail::toWord(expected), site.file,
                                                    site.line));
  }

  template <int Operation>
  static std::uint64_t subGroupCollective(std::uint64_t value, int source, Site site) {
    return detail::heddleSubGroupCollective(Operation | detail::Masked, value, source, ~0ULL, site.file, site.line);
  }

  template <int Kind, class Op, class T>
  static T fold(T value, Site site) {
    return detail::fromWord<T>(subGroupCollective<detail::fold<Kind, Op::code, T>>(detail::toWord(value), 0, site));
  }
};

#ifdef HEDDLE_WITH_KERNELS
/// The kernel compiler calls it at the start of each kernel that takes a context.
extern "C" [[gnu::used]] inline void heddleMakeContext(void* place) { ::new (place) KernelContext; }
#endif

}  // namespace heddle

#pragma GCC visibility pop
