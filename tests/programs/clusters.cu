// flags: -arch=sm_90
// Clusters of blocks: their ids, a histogram in distributed shared memory, and data that blocks push to each other.

#include <cooperative_groups.h>

#include "check.h"
#include "matrix_data.h"

namespace cg = cooperative_groups;

#define SPECIAL(name) ({ unsigned value; asm("mov.u32 %0, %%" name ";" : "=r"(value)); value; })

__global__ void ids(unsigned* out) {
  __shared__ int own;
  const cg::cluster_group cluster = cg::this_cluster();
  const cg::grid_group grid = cg::this_grid();
  int* last = cluster.map_shared_rank(&own, cluster.num_blocks() - 1);
  unsigned isExplicit, rankOfAddress;
  asm("{ .reg .pred p; mov.pred p, %%is_explicit_cluster; selp.u32 %0, 1, 0, p; }" : "=r"(isExplicit));
  asm("getctarank.shared::cluster.u32 %0, %1;" : "=r"(rankOfAddress) : "r"(sharedAddress(&own)));
  const unsigned all[] = {cluster.block_rank(), cluster.num_blocks(), cluster.thread_rank(), cluster.num_threads(),
                          cluster.block_index().y, cluster.dim_blocks().x, cluster.query_shared_rank(last),
                          unsigned(grid.cluster_rank()), unsigned(grid.num_clusters()), grid.cluster_index().y,
                          SPECIAL("nclusterid.y"), SPECIAL("cluster_ctaid.x"), isExplicit, rankOfAddress,
                          __isCtaShared(last), __isClusterShared(last)};
  for (int i = 0; i < 16; ++i) out[grid.thread_rank() * 16 + i] = all[i];
}

constexpr int binsPerBlock = 16;

__global__ void histogram(const half* values, int count, unsigned* bins) {
  __shared__ unsigned own[binsPerBlock];
  const cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x < binsPerBlock) own[threadIdx.x] = 0;
  if (DEFECT != 1) cluster.sync();
  for (int i = cg::this_grid().thread_rank(); i < count; i += cg::this_grid().num_threads()) {
    const unsigned bin = __half_as_ushort(values[i]) % (binsPerBlock * cluster.num_blocks());
    unsigned* theirs = cluster.map_shared_rank(own, bin / binsPerBlock + (DEFECT == 4));  // defect 4: api-misuse
    atomicAdd(&theirs[bin % binsPerBlock + (DEFECT == 3)], 1);  // defects 1 2: race; defect 3: out-of-bounds
  }
  if (DEFECT != 2) cluster.sync();
  if (threadIdx.x < binsPerBlock) atomicAdd(&bins[cluster.block_rank() * binsPerBlock + threadIdx.x], own[threadIdx.x]);
}

// Each block sends the next one a word from each thread by st.async, and then a row by a bulk copy.
__global__ void __cluster_dims__(4) pass(unsigned* out) {
  __shared__ __align__(16) unsigned row[32], words[32], copy[32];
  __shared__ unsigned long long full;
  const cg::cluster_group cluster = cg::this_cluster();
  const auto inNext = [&](void* own) { return sharedAddress(cluster.map_shared_rank(own, (cluster.block_rank() + 1) % 4)); };
  row[threadIdx.x] = blockIdx.x * 100 + threadIdx.x;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(sharedAddress(&full)));
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" ::"r"(sharedAddress(&full)));
  }
  asm volatile("fence.proxy.async;" ::: "memory");
  cluster.sync();
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];"  // defect 5: race
               ::"r"(inNext(&words[threadIdx.x])), "r"(blockIdx.x), "r"(inNext(&full)) : "memory");
  if (threadIdx.x == 0) {
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"  // defect 7: misaligned
                 ::"r"(inNext(copy) + (DEFECT == 7 ? 4 : 0)), "r"(sharedAddress(row)), "r"(DEFECT == 7 ? 112 : 128), "r"(inNext(&full)) : "memory");
    if (DEFECT == 7) asm volatile("mbarrier.complete_tx.shared::cluster.b64 [%0], 16;" ::"r"(inNext(&full)));
  }
  if (DEFECT != 5) {
    asm volatile("{ .reg .pred done;\nAGAIN: mbarrier.try_wait.parity.acquire.cluster.shared.b64 done, [%0], 0;\n@!done bra AGAIN; }"
                 ::"r"(sharedAddress(&full)) : "memory");
  }
  const unsigned received = words[31 - threadIdx.x] * 10000 + copy[DEFECT == 7 ? 1 : threadIdx.x];
  cluster.sync();
  out[blockIdx.x * 32 + threadIdx.x] = received + *cluster.map_shared_rank(&row[threadIdx.x], 0);  // defect 6: race
  if (DEFECT != 6) cluster.barrier_wait(cluster.barrier_arrive());
}

template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), dim3 blocks, dim3 cluster, Arguments... arguments) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  const cudaLaunchConfig_t configuration{blocks, 32, 0, nullptr, &attribute, 1};
  return cudaLaunchKernelEx(&configuration, kernel, arguments...);
}

unsigned* zeros(size_t count) {
  unsigned* device;
  CHECK(cudaMalloc(&device, count * sizeof(unsigned)));
  CHECK(cudaMemset(device, 0, count * sizeof(unsigned)));
  return device;
}

int main(int count, char**) {
  unsigned* out = zeros(48 * 32 * 16);
  if (count > 1) {
    for (const dim3 cluster : {dim3(3), dim3(16), dim3(0), dim3(32)}) puts(cudaGetErrorName(launch(ids, 32, cluster, out)));
    puts(cudaGetErrorName(launch(pass, 8, 2, out)));
    CHECK(cudaFuncSetAttribute(ids, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    puts(cudaGetErrorName(launch(ids, 32, 16, out)));
    cudaGetLastError();
    pass<<<6, 32>>>(out);
    puts(cudaGetErrorName(cudaGetLastError()));
    return cudaFree(out);
  }
  CHECK(launch(ids, dim3(4, 6, 2), dim3(2, 3, 1), out));
  printDigestAndFree(out, 48 * 32 * 16);
  ids<<<dim3(2, 2), 32>>>(out = zeros(4 * 32 * 16));
  printDigestAndFree(out, 4 * 32 * 16);

  half* values = randomHalves(4000);
  CHECK(launch(histogram, 12, 4, values, 4000, out = zeros(4 * binsPerBlock)));
  printDigestAndFree(out, 4 * binsPerBlock);
  CHECK(cudaFree(values));

  pass<<<8, 32>>>(out = zeros(8 * 32));
  printDigestAndFree(out, 8 * 32);
}
