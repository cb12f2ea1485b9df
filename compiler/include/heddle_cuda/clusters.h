// The functions that <cooperative_groups.h> and libcu++ build clusters on.

#pragma once

#if __HEDDLE_ARCHITECTURE__ >= 900

#define __READ(name, special)                        \
  __HEDDLE_DEVICE unsigned name() {                  \
    unsigned value;                                  \
    asm("mov.u32 %0, %%" special ";" : "=r"(value)); \
    return value;                                    \
  }
#define __READ_TRIPLE(name, special) \
  __READ(name##X, special ".x")      \
  __READ(name##Y, special ".y")      \
  __READ(name##Z, special ".z")      \
  __HEDDLE_DEVICE dim3 name() { return dim3(name##X(), name##Y(), name##Z()); }
__READ(__clusterRelativeBlockRank, "cluster_ctarank")
__READ(__clusterSizeInBlocks, "cluster_nctarank")
__READ_TRIPLE(__clusterDim, "cluster_nctaid")
__READ_TRIPLE(__clusterRelativeBlockIdx, "cluster_ctaid")
__READ_TRIPLE(__clusterGridDimInClusters, "nclusterid")
__READ_TRIPLE(__clusterIdx, "clusterid")
#undef __READ
#undef __READ_TRIPLE

__HEDDLE_DEVICE unsigned __clusterDimIsSpecified() {
  unsigned value;
  asm("{ .reg .pred p; mov.pred p, %%is_explicit_cluster; selp.u32 %0, 1, 0, p; }" : "=r"(value));
  return value;
}

__HEDDLE_DEVICE void* __cluster_map_shared_rank(const void* pointer, unsigned rank) {
  void* theirs;
  asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(pointer), "r"(rank));
  return theirs;
}

__HEDDLE_DEVICE unsigned __cluster_query_shared_rank(const void* pointer) {
  unsigned rank;
  asm("getctarank.u64 %0, %1;" : "=r"(rank) : "l"(pointer));
  return rank;
}

__HEDDLE_DEVICE void __cluster_barrier_arrive() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
__HEDDLE_DEVICE void __cluster_barrier_arrive_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}
__HEDDLE_DEVICE void __cluster_barrier_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }
__HEDDLE_DEVICE void __threadfence_cluster() { asm volatile("fence.sc.cluster;" ::: "memory"); }

#endif
