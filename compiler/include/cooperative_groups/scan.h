// Scans and reductions over a tile or a coalesced group.

#pragma once

#include <cooperative_groups.h>

// A file for the host alone may include this through a shared header.
#ifdef __CUDA__

namespace cooperative_groups {

#define __OPERATOR(name, result)                               \
  template <class T>                                           \
  struct name {                                                \
    __device__ T operator()(T a, T b) const { return result; } \
  };
__OPERATOR(plus, a + b)
__OPERATOR(less, b < a ? b : a)
__OPERATOR(greater, a < b ? b : a)
__OPERATOR(bit_and, a& b)
__OPERATOR(bit_or, a | b)
__OPERATOR(bit_xor, a ^ b)
#undef __OPERATOR

template <class Group, class T, class Operator = plus<T>>
__HEDDLE_DEVICE T inclusive_scan(const Group& group, T value, Operator combine = {}) {
  for (unsigned by = 1; by < group.size(); by *= 2) {
    const T earlier = group.shfl_up(value, by);
    // CUDA's passes the lane's own value first.
    if (by <= group.thread_rank()) value = combine(value, earlier);
  }
  return value;
}

template <class Group, class T, class Operator = plus<T>>
__HEDDLE_DEVICE T exclusive_scan(const Group& group, T value, Operator combine = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

template <unsigned Size, class Parent, class T, class Operator>
__HEDDLE_DEVICE std::enable_if_t<(Size <= warpSize), T> reduce(const thread_block_tile<Size, Parent>& tile, T value,
                                                               Operator combine) {
  for (unsigned bit = Size / 2; bit > 0; bit /= 2) value = combine(value, tile.shfl_xor(value, bit));
  return value;
}

template <class T, class Operator>
__HEDDLE_DEVICE T reduce(const coalesced_group& group, T value, Operator combine) {
  if (group.size() == warpSize) return reduce(thread_block_tile<warpSize>(group), value, combine);
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned Size, class Parent, class T, class Operator>
__HEDDLE_DEVICE std::enable_if_t<(Size > warpSize), T> reduce(const thread_block_tile<Size, Parent>& tile, T value,
                                                              Operator combine) {
  return tile.__exchange(reduce(thread_block_tile<warpSize>(tile), value, combine), [&](auto of, unsigned warps) {
    T total = of(0);
    for (unsigned warp = 1; warp < warps; ++warp) total = combine(total, of(warp));
    return total;
  });
}

template <unsigned Size, class Parent, class T, class Operator = plus<T>>
__HEDDLE_DEVICE std::enable_if_t<(Size > warpSize), T> inclusive_scan(const thread_block_tile<Size, Parent>& tile,
                                                                      T value, Operator combine = {}) {
  const thread_block_tile<warpSize> warp(tile);
  value = inclusive_scan(warp, value, combine);
  return tile.__exchange(warp.shfl(value, warpSize - 1), [&](auto of, unsigned) {
    for (unsigned earlier = warp.meta_group_rank(); earlier-- > 0;) value = combine(value, of(earlier));
    return value;
  });
}

template <unsigned Size, class Parent, class T, class Operator = plus<T>>
__HEDDLE_DEVICE std::enable_if_t<(Size > warpSize), T> exclusive_scan(const thread_block_tile<Size, Parent>& tile,
                                                                      T value, Operator combine = {}) {
  const thread_block_tile<warpSize> warp(tile);
  value = inclusive_scan(tile, value, combine);
  const T inWarp = warp.shfl_up(value, 1);
  return tile.__exchange(warp.shfl(value, warpSize - 1), [&](auto of, unsigned) {
    return warp.thread_rank() > 0 ? inWarp : (tile.thread_rank() > 0 ? of(warp.meta_group_rank() - 1) : T{});
  });
}

}  // namespace cooperative_groups

#endif
