// Cooperative groups: the grid, the cluster, the block, its tiles, and the lanes that are active.

#pragma once

#include <heddle_cuda/prelude.h>

// A file for the host alone may include this through a shared header.
#ifdef __CUDA__

// The runtime sets the first for a launch that is not cooperative. The second counts the blocks that have reached the
// grid's barrier, and its top bit flips when they all have.
inline __device__ unsigned __heddle_is_plain_launch;
inline __device__ unsigned __heddle_grid_arrivals;

namespace __heddle {

// A barrier for `count` threads, one from each part that takes part. The first of them makes the sum 2^31.
__HEDDLE_DEVICE void meet(unsigned* arrivals, unsigned count, bool isFirst) {
  __threadfence();
  const unsigned before = atomicAdd(arrivals, isFirst ? 0x80000000 - (count - 1) : 1);
  while (((before ^ atomicAdd(arrivals, 0)) & 0x80000000) == 0) {
  }
  __threadfence();
}

// What the warps of a tile that is wider than one share.
struct TileMemory {
  enum { mostWarps = 1024 / 8, mostBytes = 32 };
  unsigned arrivals[2 * mostWarps];  // Of each tile of each size, numbered as the nodes of a heap.
  alignas(16) char values[mostWarps][mostBytes];
};

__HEDDLE_DEVICE TileMemory& tileMemory() {
  __shared__ TileMemory memory;
  return memory;
}

}  // namespace __heddle

namespace cooperative_groups {

template <unsigned MostThreads = 1024>
struct block_tile_memory {};

class thread_group {
 public:
  __device__ explicit thread_group(__heddle::Mask lanes = 0) : lanes_(lanes) {}

  __device__ void sync() const { lanes_ == 0 ? __syncthreads() : __syncwarp(lanes_); }
  __device__ unsigned size() const { return lanes_ == 0 ? blockDim.x * blockDim.y * blockDim.z : __popcll(lanes_); }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned thread_rank() const {
    return lanes_ == 0 ? __heddle::rankInBlock() : __popcll(lanes_ & ((1ULL << __heddle::lane()) - 1));
  }

  // The lanes of the tile of this size that the caller is in.
  __device__ __heddle::Mask __tile(unsigned size) const {
    if (lanes_ == 0) return ~0ULL >> (64 - size) << (__heddle::lane() & -size);
    const unsigned first = thread_rank() & -size;
    return fromRank(first) & ~fromRank(first + size);
  }

 protected:
  // Its lanes, without the lowest `rank` of them.
  __device__ __heddle::Mask fromRank(unsigned rank) const {
    __heddle::Mask lanes = lanes_;
    for (unsigned i = 0; i < rank; ++i) lanes &= lanes - 1;
    return lanes;
  }

  __heddle::Mask lanes_;  // 0 for a whole block.
};

// libcu++ declares these two classes in this namespace.
namespace __v1 {
template <unsigned Size, class Parent = void>
class thread_block_tile;

class thread_block : public thread_group {
 public:
  static __device__ void sync() { __syncthreads(); }
  static __device__ unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __device__ unsigned num_threads() { return size(); }
  static __device__ unsigned thread_rank() { return __heddle::rankInBlock(); }
  static __device__ dim3 group_index() { return blockIdx; }
  static __device__ dim3 thread_index() { return threadIdx; }
  static __device__ dim3 group_dim() { return blockDim; }
  static __device__ dim3 dim_threads() { return blockDim; }
};
}  // namespace __v1
using namespace __v1;

// Any lanes of one warp. Shuffles and masks count in ranks.
class coalesced_group : public thread_group {
 public:
  __device__ coalesced_group(__heddle::Mask lanes, unsigned place, unsigned siblings)
      : thread_group(lanes), place_(place), siblings_(siblings) {}

  __device__ void sync() const { __syncwarp(lanes_); }
  __device__ unsigned meta_group_rank() const { return place_; }
  __device__ unsigned meta_group_size() const { return siblings_; }

  template <class T>
  __device__ T shfl(T value, unsigned rank) const {
    return __shfl_sync(lanes_, value, __ffsll(fromRank(rank % size())) - 1);
  }
  template <class T>
  __device__ T shfl_up(T value, unsigned by) const {
    return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0));
  }
  template <class T>
  __device__ T shfl_down(T value, unsigned by) const {
    return shfl(value, thread_rank() + (by < size() - thread_rank() ? by : 0));
  }
  template <class T>
  __device__ __heddle::Lanes match_any(T value) const {
    return toRanks(__match_any_sync(lanes_, value));
  }
  template <class T>
  __device__ __heddle::Lanes match_all(T value, int& allEqual) const {
    return toRanks(__match_all_sync(lanes_, value, &allEqual));
  }
  __device__ __heddle::Lanes ballot(int holds) const { return toRanks(__ballot_sync(lanes_, holds)); }
  __device__ int any(int holds) const { return __any_sync(lanes_, holds); }
  __device__ int all(int holds) const { return __all_sync(lanes_, holds); }

  __device__ __heddle::Mask __lanes() const { return lanes_; }

 private:
  __device__ __heddle::Mask toRanks(__heddle::Mask lanes) const {
    __heddle::Mask ranks = 0;
    for (unsigned rank = 0; rank < size(); ++rank) ranks |= (lanes >> (__ffsll(fromRank(rank)) - 1) & 1) << rank;
    return ranks;
  }

  unsigned place_;
  unsigned siblings_;
};

template <unsigned Size, bool IsWide = (Size > warpSize)>
class __Tile : public coalesced_group {
  static_assert(Size > 0 && (Size & (Size - 1)) == 0, "a tile's size must be a power of two");

 public:
  template <class Group>
  __device__ __Tile(const Group& parent, int)
      : coalesced_group(thread_group().__tile(Size), parent.thread_rank() / Size, (parent.size() + Size - 1) / Size) {}

  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
  static __device__ unsigned thread_rank() { return __heddle::lane() % Size; }

  template <class T>
  __device__ T shfl(T value, int rank) const {
    return __shfl_sync(lanes_, value, rank, Size);
  }
  template <class T>
  __device__ T shfl_up(T value, unsigned by) const {
    return __shfl_up_sync(lanes_, value, by, Size);
  }
  template <class T>
  __device__ T shfl_down(T value, unsigned by) const {
    return __shfl_down_sync(lanes_, value, by, Size);
  }
  template <class T>
  __device__ T shfl_xor(T value, unsigned bits) const {
    return __shfl_xor_sync(lanes_, value, bits, Size);
  }
  __device__ __heddle::Lanes ballot(int holds) const {
    return __ballot_sync(lanes_, holds) >> (__heddle::lane() & -Size);
  }
};

// A tile of several warps, which meet in shared memory.
template <unsigned Size>
class __Tile<Size, true> {
  static_assert((Size & (Size - 1)) == 0 && Size <= 1024, "a tile's size must be a power of two, up to 1024");
  static constexpr unsigned warps = Size / warpSize;

 public:
  template <class Group>
  __device__ __Tile(const Group& parent, int)
      : place_(parent.thread_rank() / Size), siblings_((parent.size() + Size - 1) / Size) {
    if (thread_rank() == 0) *arrivals() = 0;
    parent.sync();
  }

  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
  static __device__ unsigned thread_rank() { return __heddle::rankInBlock() % Size; }
  __device__ unsigned meta_group_rank() const { return place_; }
  __device__ unsigned meta_group_size() const { return siblings_; }

  __device__ void sync() const {
    __syncwarp();
    if (__heddle::lane() == 0) __heddle::meet(arrivals(), warps, thread_rank() == 0);
    __syncwarp();
  }

  // Each warp's first lane gives a value, and every thread gets what `use` makes of them all, in the warps' order.
  template <class T, class Use>
  __device__ auto __exchange(const T& value, Use use) const {
    static_assert(sizeof(T) <= __heddle::TileMemory::mostBytes, "a tile of several warps exchanges up to 32 bytes");
    auto* slots = &__heddle::tileMemory().values[__heddle::rankInBlock() / Size * warps];
    if (__heddle::lane() == 0) *(T*)slots[thread_rank() / warpSize] = value;
    sync();
    const auto result = use([=](unsigned warp) { return *(const T*)slots[warp]; }, warps);
    sync();
    return result;
  }

  template <class T>
  __device__ T shfl(T value, unsigned rank) const {
    return __exchange(T(__shfl_sync(~0ULL, value, rank % warpSize)),
                      [=](auto of, unsigned) { return of(rank % Size / warpSize); });
  }
  __device__ int any(int holds) const {
    return __exchange(__any_sync(~0ULL, holds), [](auto of, unsigned count) {
      int some = 0;
      for (unsigned warp = 0; warp < count; ++warp) some |= of(warp);
      return some;
    });
  }
  __device__ int all(int holds) const { return !any(!holds); }

 private:
  static __device__ unsigned* arrivals() {
    return &__heddle::tileMemory().arrivals[(1024 + __heddle::rankInBlock()) / Size];
  }

  unsigned place_;
  unsigned siblings_;
};

template <unsigned Size, class Parent>
class __v1::thread_block_tile : public __Tile<Size> {
 public:
  template <class Group>
  __device__ explicit thread_block_tile(const Group& parent) : __Tile<Size>(parent, 0) {}
  template <class Other>
  __device__ thread_block_tile(const thread_block_tile<Size, Other>& same) : __Tile<Size>(same) {}
};

#if __HEDDLE_ARCHITECTURE__ >= 900
#define _CG_HAS_CLUSTER_GROUP

class cluster_group {
 public:
  struct arrival_token {};

  static __device__ arrival_token barrier_arrive() { return __cluster_barrier_arrive(), arrival_token(); }
  static __device__ void barrier_wait(arrival_token&& = {}) { __cluster_barrier_wait(); }
  static __device__ void sync() { barrier_wait(barrier_arrive()); }

  template <class T>
  static __device__ T* map_shared_rank(T* pointer, int rank) {
    return (T*)__cluster_map_shared_rank((const void*)pointer, rank);
  }
  static __device__ unsigned query_shared_rank(const void* pointer) { return __cluster_query_shared_rank(pointer); }

  static __device__ unsigned num_blocks() { return __clusterSizeInBlocks(); }
  static __device__ unsigned block_rank() { return __clusterRelativeBlockRank(); }
  static __device__ dim3 dim_blocks() { return __clusterDim(); }
  static __device__ dim3 block_index() { return __clusterRelativeBlockIdx(); }
  static __device__ unsigned size() { return num_blocks() * thread_block::size(); }
  static __device__ unsigned num_threads() { return size(); }
  static __device__ unsigned thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  static __device__ dim3 dim_threads() {
    return dim3(dim_blocks().x * blockDim.x, dim_blocks().y * blockDim.y, dim_blocks().z * blockDim.z);
  }
  static __device__ dim3 thread_index() {
    const dim3 block = block_index();
    return dim3(block.x * blockDim.x + threadIdx.x, block.y * blockDim.y + threadIdx.y,
                block.z * blockDim.z + threadIdx.z);
  }
};

__HEDDLE_DEVICE cluster_group this_cluster() { return {}; }
#endif

class grid_group {
 public:
  __device__ void sync() const {
    if (!is_valid())
      __heddle_stop(__HEDDLE_STOP_MISUSE,
                    "the grid's barrier needs a cooperative launch, as by cudaLaunchCooperativeKernel");
    __syncthreads();
    if (__heddle::rankInBlock() == 0) __heddle::meet(&__heddle_grid_arrivals, num_blocks(), block_rank() == 0);
    __syncthreads();
  }

  static __device__ bool is_valid() { return __heddle_is_plain_launch == 0; }
  static __device__ unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static __device__ unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __device__ unsigned long long size() { return num_blocks() * thread_block::size(); }
  static __device__ unsigned long long num_threads() { return size(); }
  static __device__ unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static __device__ dim3 group_dim() { return gridDim; }
  static __device__ dim3 dim_blocks() { return gridDim; }
  static __device__ dim3 block_index() { return blockIdx; }

#ifdef _CG_HAS_CLUSTER_GROUP
  static __device__ dim3 dim_clusters() { return __clusterGridDimInClusters(); }
  static __device__ dim3 cluster_index() { return __clusterIdx(); }
  static __device__ unsigned long long num_clusters() { return num_blocks() / cluster_group::num_blocks(); }
  static __device__ unsigned long long cluster_rank() {
    const dim3 own = cluster_index();
    return (1ULL * own.z * dim_clusters().y + own.y) * dim_clusters().x + own.x;
  }
#endif
};

__HEDDLE_DEVICE thread_block this_thread_block() { return thread_block(); }
template <unsigned MostThreads>
__HEDDLE_DEVICE thread_block this_thread_block(block_tile_memory<MostThreads>&) {
  return thread_block();
}
__HEDDLE_DEVICE grid_group this_grid() { return {}; }
__HEDDLE_DEVICE thread_block_tile<1> this_thread() { return thread_block_tile<1>(this_thread_block()); }
__HEDDLE_DEVICE coalesced_group coalesced_threads() { return {__activemask(), 0, 1}; }

template <unsigned Size, class Parent>
__HEDDLE_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(parent);
}

__HEDDLE_DEVICE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  if (size - 1 >= warpSize || (size & (size - 1)) != 0)
    __assert_fail("a tile's size is a power of two, up to a warp's", "", 0, "");
  return {parent.__tile(size), parent.thread_rank() / size, (parent.size() + size - 1) / size};
}

__HEDDLE_DEVICE coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  const __heddle::Mask lanes = __match_any_sync(parent.__lanes(), side);
  return lanes == parent.__lanes() ? coalesced_group(lanes, 0, 1) : coalesced_group(lanes, side, 2);
}

template <class Label>
__HEDDLE_DEVICE coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  if constexpr (__is_same(Label, bool)) return binary_partition(parent, label);
  const __heddle::Mask lanes = __match_any_sync(parent.__lanes(), label);
  const unsigned leader = __ffsll(lanes) - 1;
  const __heddle::Mask leaders = __ballot_sync(parent.__lanes(), leader == __heddle::lane());
  return coalesced_group(lanes, __popcll(leaders & ((1ULL << leader) - 1)), __popcll(leaders));
}

template <class Group>
__HEDDLE_DEVICE void sync(const Group& group) {
  group.sync();
}
template <class Group>
__HEDDLE_DEVICE void synchronize(const Group& group) {
  group.sync();
}
template <class Group>
__HEDDLE_DEVICE auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
__HEDDLE_DEVICE auto group_size(const Group& group) {
  return group.size();
}

template <class Group, class Function, class... Arguments>
__HEDDLE_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

// Where CUDA 11 has what later moved out.
namespace experimental {
using cooperative_groups::block_tile_memory;
using cooperative_groups::this_thread_block;
using cooperative_groups::tiled_partition;
}  // namespace experimental

}  // namespace cooperative_groups

#endif
