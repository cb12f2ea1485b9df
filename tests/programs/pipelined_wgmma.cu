// flags: -gencode arch=compute_90a,code=sm_90a
// A product of halves in clusters of two blocks. One thread of each block fills three stages by tensor copies, and
// multicasts its half of B; a warpgroup multiplies them with wgmma. DEFECT leaves out or spoils one step.
// Usage: pipelined_wgmma [SIZE]

#include <cuda.h>
#include <cudaTypedefs.h>

#include "check.h"
#include "matrix_data.h"

#define UNLESS(defect, step) \
  if (DEFECT != defect) step

constexpr int tile = 64, stages = 3;

struct Stage {
  half left[tile][tile], right[tile][tile];
};

__device__ void wait(const uint64_t& barrier, unsigned parity) {
  asm volatile("{ .reg .pred done;\nAGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n@!done bra AGAIN; }"  // defect 1: race and deadlock; defects 10 14: deadlock
               ::"r"(sharedAddress(&barrier)), "r"(parity) : "memory");
}

__device__ void arriveInBlock(const uint64_t& barrier, unsigned rank) {
  asm volatile("{ .reg .b32 far; mapa.shared::cluster.u32 far, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [far]; }"  // defect 13: race
               ::"r"(sharedAddress(&barrier)), "r"(rank) : "memory");
}

__device__ void meetCluster() { asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory"); }

// Rows of 128 bytes, swizzled, in groups of eight.
__device__ uint64_t describe(const half* start) { return sharedAddress(start) % (1 << 18) / 16 | 64ULL << 32 | 1ULL << 62; }

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
__device__ void multiply(float (&d)[32], const half* a, const half* b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"  // defects 3 11: race and deadlock; defects 4 5 6 7 15: race; defect 16: subgroup-misuse
               "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, %32, %33, 1, 1, 1, 0, 0;"
               : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
               : "l"(describe(a)), "l"(describe(b)));
}

// C = A times B transposed. The blocks of a cluster share their columns.
__global__ void __cluster_dims__(1, 2, 1) __launch_bounds__(256, 1)
    product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
            const __grid_constant__ CUtensorMap c, int steps) {
  extern __shared__ __align__(1024) Stage ring[];
  __shared__ __align__(128) half results[tile][tile];
  __shared__ uint64_t full[stages], empty[stages];
  const int top = blockIdx.y * tile, side = blockIdx.x * tile, rank = blockIdx.y % 2;
  if (threadIdx.x < stages) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(sharedAddress(&full[threadIdx.x])));
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(sharedAddress(&empty[threadIdx.x])), "n"(2 + (DEFECT == 10)));
    UNLESS(18, asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"));  // defect 18: none, since the cluster's barrier releases too
  }
  UNLESS(1, meetCluster());

  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    for (int step = 0; step < steps && threadIdx.x == 0; ++step) {
      Stage& stage = ring[step % stages];
      const unsigned barrier = sharedAddress(&full[step % stages]);
      UNLESS(2, wait(empty[step % stages], step / stages % 2 ^ 1));
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "n"(sizeof stage + (DEFECT == 14 ? 16 : 0)) : "memory");
      asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"  // defect 2: race and deadlock
                   ::"r"(sharedAddress(stage.left)), "l"(&a), "r"(step * tile), "r"(top), "r"(barrier) : "memory");
      asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
                   ::"r"(sharedAddress(stage.right[32 * rank])), "l"(&b), "r"(step * tile), "r"(side + 32 * rank), "r"(barrier), "h"((unsigned short)3) : "memory");
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 216;");
    const int thread = threadIdx.x - 128;
    float d[32] = {};
    for (int step = 0; step < steps; ++step) {
      UNLESS(3, wait(full[step % stages], DEFECT == 11 ? 1 : step / stages % 2));
      UNLESS(4, asm volatile("wgmma.fence.sync.aligned;" ::: "memory"));
#pragma unroll
      for (int k = 0; k < tile; k += 16) {
        if (DEFECT != 16 || thread < 96) multiply(d, &ring[step % stages].left[0][k], &ring[step % stages].right[0][k]);
      }
      UNLESS(5, asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"));
      UNLESS(6, asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(1 + (DEFECT == 15)) : "memory"));
      if (step > 0 && thread < 2) arriveInBlock(empty[(step - 1) % stages], thread);
    }
    UNLESS(7, asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"));
#pragma unroll
    for (int i = 0; i < 32; i += 2) {
      asm volatile("" : "+f"(d[i]), "+f"(d[i + 1])::"memory");
      *(half2*)&results[thread / 32 * 16 + thread % 32 / 4 + i % 4 * 4][i / 4 * 8 + thread % 4 * 2] = __floats2half2_rn(d[i], d[i + 1]);
    }
    UNLESS(8, asm volatile("fence.proxy.async.shared::cta;" ::: "memory"));
    UNLESS(9, asm volatile("bar.sync 1, 128;" ::: "memory"));
    if (thread == 0) {
      asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"  // defects 8 9 12 17: race
                   ::"l"(&c), "r"(side), "r"(top), "r"(sharedAddress(results)) : "memory");
      UNLESS(17, asm volatile("cp.async.bulk.commit_group;"));
      UNLESS(12, asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"));
    }
  }
  UNLESS(13, meetCluster());
}

CUtensorMap mapOf(half* matrix, cuuint64_t n, cuuint32_t rows, CUtensorMapSwizzle swizzle) {
  void* encode = nullptr;
  CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault));
  const cuuint64_t sizes[] = {n, n}, strides[] = {n * sizeof(half)};
  const cuuint32_t box[] = {tile, rows}, steps[] = {1, 1};
  CUtensorMap map;
  CHECK((cudaError_t)PFN_cuTensorMapEncodeTiled_v12000(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, sizes, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
      CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

// The tiles reach past the matrices' edges.
int main(int count, char** arguments) {
  const int n = count > 1 ? atoi(arguments[1]) : 360, tiles = (n + 2 * tile - 1) / (2 * tile) * 2;
  half *a = randomHalves(n * n), *b = randomHalves(n * n), *c = randomHalves(n * n);
  CHECK(cudaFuncSetAttribute(product, cudaFuncAttributeMaxDynamicSharedMemorySize, stages * sizeof(Stage)));
  product<<<dim3(tiles, tiles), 256, stages * sizeof(Stage)>>>(
      mapOf(a, n, tile, CU_TENSOR_MAP_SWIZZLE_128B), mapOf(b, n, tile / 2, CU_TENSOR_MAP_SWIZZLE_128B),
      mapOf(c, n, tile, CU_TENSOR_MAP_SWIZZLE_NONE), tiles);
  printDigestAndFree(c, n * n);
  CHECK(cudaFree(a));
  CHECK(cudaFree(b));
}
