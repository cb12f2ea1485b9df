#pragma once

// What is constant about a launch, as a type. This file is C++17, and CUDA and HIP kernels may include it too.

#if defined(__CUDA__) || defined(__CUDACC__) || defined(__HIPCC__)
#define HEDDLE_IN_CUDA
#define HEDDLE_GRID_FUNCTION static __device__
#else
#include "heddle/detail/primitives.hpp"
#define HEDDLE_GRID_FUNCTION static
#endif

#if defined(HEDDLE_IN_CUDA) && defined(__HEDDLE__)
extern "C" __device__ void heddleAssumeGrid(int, int, int, int, int, int, int);
#endif

namespace heddle {

/// The size of a block, and the number of blocks, in one to three dimensions. -1 is known only at run time.
template <int... Sizes>
struct BlockDims {};
template <int... Sizes>
struct GridDims {};

/// A size or a position.
struct Dim3 {
  int x, y, z;
};

namespace detail {

template <int... Sizes>
struct DimTraits {
  static_assert(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= 3, "there are one to three dimensions");
  static_assert(((Sizes > 0 || Sizes == -1) && ...), "a size is positive, or -1 if it is known only at run time");

  static constexpr int rank = sizeof...(Sizes);
  static constexpr bool isStatic = ((Sizes > 0) && ...);

  /// The product of the sizes; -1 unless all are known.
  static constexpr long long count = isStatic ? (1LL * ... * Sizes) : -1;

  /// -1 if it is not known, and 1 beyond the rank.
  template <int I>
  static constexpr int size = [] {
    constexpr int sizes[] = {Sizes..., 1, 1};
    return sizes[I];
  }();
};

#ifdef HEDDLE_IN_CUDA
template <int I, class Id>
HEDDLE_GRID_FUNCTION int along(const Id& id) {
  return I == 0 ? id.x : (I == 1 ? id.y : id.z);
}
template <int I>
HEDDLE_GRID_FUNCTION int localId() {
  return along<I>(::threadIdx);
}
template <int I>
HEDDLE_GRID_FUNCTION int groupId() {
  return along<I>(::blockIdx);
}
template <int I>
HEDDLE_GRID_FUNCTION int localSize() {
  return along<I>(::blockDim);
}
template <int I>
HEDDLE_GRID_FUNCTION int groupCount() {
  return along<I>(::gridDim);
}
HEDDLE_GRID_FUNCTION inline int subGroupSize() { return ::warpSize; }
#else
template <int I>
int localId() {
  return static_cast<int>(query<Query::LocalId>(I));
}
template <int I>
int groupId() {
  return static_cast<int>(query<Query::GroupId>(I));
}
template <int I>
int localSize() {
  return static_cast<int>(query<Query::LocalSize>(I));
}
template <int I>
int groupCount() {
  return static_cast<int>(query<Query::GroupCount>(I));
}
inline int subGroupSize() { return static_cast<int>(query<Query::SubGroupSize>()); }
#endif

}  // namespace detail

/// Each has `rank`, `isStatic`, `count` and `size<I>`. They take the dimensions, or a whole `Grid`.
template <class Dims>
struct BlockTraits : BlockTraits<typename Dims::Block> {};
template <int... Sizes>
struct BlockTraits<BlockDims<Sizes...>> : detail::DimTraits<Sizes...> {};
template <class Dims>
struct GridTraits : GridTraits<typename Dims::Blocks> {};
template <int... Sizes>
struct GridTraits<GridDims<Sizes...>> : detail::DimTraits<Sizes...> {};

/// Ids and sizes for a kernel that is launched in this shape. Those that the type fixes are constant expressions, and
/// cost nothing. A launch that contradicts the type is refused if the kernel calls any member at run time.
template <class BlockShape, class GridShape, int WarpSize = -1>
struct Grid {
  using Block = BlockShape;
  using Blocks = GridShape;

  /// For a kernel that uses the other members only as constants.
  HEDDLE_GRID_FUNCTION constexpr void assume() {
#if !defined(HEDDLE_IN_CUDA) || defined(__HEDDLE__)
    using namespace detail;
    if (!__builtin_is_constant_evaluated())
      heddleAssumeGrid(inBlock<0>, inBlock<1>, inBlock<2>, inGrid<0>, inGrid<1>, inGrid<2>, WarpSize);
#endif
  }

  /// The threads of a block, and the blocks of the grid: along one axis from 0 to 2, or along all.
  template <int I>
  HEDDLE_GRID_FUNCTION constexpr int blockDim() {
    return assume(), inBlock<I> > 0 ? inBlock<I> : detail::localSize<I>();
  }
  template <int I>
  HEDDLE_GRID_FUNCTION constexpr int gridDim() {
    return assume(), inGrid<I> > 0 ? inGrid<I> : detail::groupCount<I>();
  }
  HEDDLE_GRID_FUNCTION constexpr Dim3 blockDims() { return {blockDim<0>(), blockDim<1>(), blockDim<2>()}; }
  HEDDLE_GRID_FUNCTION constexpr Dim3 gridDims() { return {gridDim<0>(), gridDim<1>(), gridDim<2>()}; }

  /// The thread's place in its block, and the block's in the grid, likewise.
  template <int I>
  HEDDLE_GRID_FUNCTION constexpr int threadIdx() {
    return assume(), inBlock<I> == 1 ? 0 : detail::localId<I>();
  }
  template <int I>
  HEDDLE_GRID_FUNCTION constexpr int blockIdx() {
    return assume(), inGrid<I> == 1 ? 0 : detail::groupId<I>();
  }
  HEDDLE_GRID_FUNCTION constexpr Dim3 threadIdx() { return {threadIdx<0>(), threadIdx<1>(), threadIdx<2>()}; }
  HEDDLE_GRID_FUNCTION constexpr Dim3 blockIdx() { return {blockIdx<0>(), blockIdx<1>(), blockIdx<2>()}; }

  /// The linear places of a thread in its block, and of a block in the grid, with x fastest.
  HEDDLE_GRID_FUNCTION constexpr int threadId() {
    return (threadIdx<2>() * blockDim<1>() + threadIdx<1>()) * blockDim<0>() + threadIdx<0>();
  }
  HEDDLE_GRID_FUNCTION constexpr long long blockId() {
    return (1LL * blockIdx<2>() * gridDim<1>() + blockIdx<1>()) * gridDim<0>() + blockIdx<0>();
  }

  /// Totals over all axes.
  HEDDLE_GRID_FUNCTION constexpr int threadsPerBlock() { return blockDim<0>() * blockDim<1>() * blockDim<2>(); }
  HEDDLE_GRID_FUNCTION constexpr long long numBlocks() { return 1LL * gridDim<0>() * gridDim<1>() * gridDim<2>(); }
  HEDDLE_GRID_FUNCTION constexpr long long threadsInGrid() { return numBlocks() * threadsPerBlock(); }

  /// Threads and warps are numbered block by block. A block's last warp may be short.
  HEDDLE_GRID_FUNCTION constexpr long long threadGridIdx() { return blockId() * threadsPerBlock() + threadId(); }
  HEDDLE_GRID_FUNCTION constexpr int warpsPerBlock() { return (threadsPerBlock() + lanes() - 1) / lanes(); }
  HEDDLE_GRID_FUNCTION constexpr long long warpsInGrid() { return numBlocks() * warpsPerBlock(); }
  HEDDLE_GRID_FUNCTION constexpr int warpIdx() { return threadId() / lanes(); }
  HEDDLE_GRID_FUNCTION constexpr long long warpGridIdx() { return blockId() * warpsPerBlock() + warpIdx(); }
  HEDDLE_GRID_FUNCTION constexpr int laneIdx() { return threadId() % lanes(); }

 private:
  template <int I>
  static constexpr int inBlock = BlockTraits<Block>::template size<I>;
  template <int I>
  static constexpr int inGrid = GridTraits<Blocks>::template size<I>;

  HEDDLE_GRID_FUNCTION constexpr int lanes() { return WarpSize > 0 ? WarpSize : detail::subGroupSize(); }
};

}  // namespace heddle

#undef HEDDLE_GRID_FUNCTION
#undef HEDDLE_IN_CUDA
