#include <cooperative_groups.h>

#include "common.h"

KERNEL(sub_group_shuffles) {
  float sum = floats[G];
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(~0u, sum, gap);
  REAL(0) = sum;
  REAL(1) = __shfl_up_sync(~0u, static_cast<double>(floats[G]), 3, 8);
  OUT(0) = __ballot_sync(~0u, ints[G] < 0);
  OUT(1) = __match_any_sync(~0u, ints[G] & 3);
  if (L < 16) OUT(2) = __shfl_sync(0xFFFFu, ints[G], 15 - L) + __any_sync(0xFFFFu, L == 3);
}

KERNEL(sub_group_alone) {
  __shared__ int stage[32];
  if (L < 32) {
    stage[L] = ints[G];
    __syncwarp();
    OUT(0) = stage[31 - L];
  }
}

KERNEL(sub_group_tiles) {
  const auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  OUT(0) = tile.shfl(G, 2) + tile.thread_rank();
}
