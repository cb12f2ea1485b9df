// flags: -arch=sm_90
// A product of halves: three stages of cp.async feed ldmatrix and mma.sync. DEFECT leaves out or spoils one step.
// Usage: pipelined_mma [SIZE]

#include <cuda_fp16.h>

#include "check.h"
#include "matrix_data.h"

#define UNLESS(defect, step) \
  if (DEFECT != defect) step

constexpr int tile = 64, depth = 32, stages = 3;

// A row has four pieces of 16 bytes, swizzled so that ldmatrix meets no bank conflict.
__device__ unsigned pieceOf(const half (*rows)[depth], int row, int piece) {
  return sharedAddress(&rows[row][(piece ^ row / 2 % 4) * 8]);
}

__device__ void fetch(half (*rows)[depth], const half* from, int n) {
  for (int i = threadIdx.x; i < tile * 4; i += 128)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(pieceOf(rows, i / 4, i % 4)), "l"(from + i / 4 * n + i % 4 * 8));  // defects 1 2 3 4 5: race
}

__device__ void load(unsigned (&to)[4], unsigned from) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"  // defect 8: misaligned; defect 9: out-of-bounds
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(from));
}

__device__ void multiply(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"  // defect 7: subgroup-misuse; defect 10: uninitialized
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// C = A times B transposed. Each of four warps has a quarter of the block's tile.
__global__ void product(const half* a, const half* b, half* c, int n) {
  __shared__ __align__(128) half left[stages][tile][depth], right[stages][tile][depth];
  __shared__ __align__(16) half results[4][16][16];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, top = warp / 2 * 32, side = warp % 2 * 32;
  const auto prefetch = [&](int step) {
    if (step * depth >= n) return;
    fetch(left[step % stages], a + blockIdx.y * tile * n + step * depth, n);
    fetch(right[step % stages], b + blockIdx.x * tile * n + step * depth, n);
  };

  float sums[2][4][4];
  for (int i = DEFECT == 10; i < 32; ++i) sums[i / 16][i / 4 % 4][i % 4] = 0;
  for (int step = 0; step < stages - 1; ++step) {
    prefetch(step);
    UNLESS(1, asm volatile("cp.async.commit_group;"));
  }
  for (int step = 0; step * depth < n; ++step) {
    UNLESS(2, asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2 + (DEFECT == 3)) : "memory"));
    UNLESS(4, __syncthreads());
    prefetch(step + stages - 1);
    UNLESS(5, asm volatile("cp.async.commit_group;"));
#pragma unroll
    for (int piece = 0; piece < 4; piece += 2) {
      unsigned x[2][4], y[2][4];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const int row = 16 * i + lane % 16;
        load(x[i], pieceOf(left[step % stages], top + row, piece + lane / 16) + (DEFECT == 8 && lane == 0 ? 8 : 0));
        load(y[i], pieceOf(right[step % stages], side + row + (DEFECT == 9 && step == 2), piece + lane / 16));
      }
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        if (DEFECT != 7 || lane < 31) multiply(sums[i / 4][i % 4], x[i / 4], y[i / 2 % 2][i % 2], y[i / 2 % 2][i % 2 + 2]);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < 4; ++i) {
    unsigned pairs[4];
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const float* pair = &sums[i / 2][i % 2 * 2 + j / 2][j % 2 * 2];
      pairs[j] = bitsOf(__floats2half2_rn(pair[0], pair[1]));
    }
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};"  // defects 6 11: race
                 ::"r"(sharedAddress(&results[warp][lane % 16][lane / 16 * 8])), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
    UNLESS(6, __syncwarp());
    half* to = c + (blockIdx.y * tile + top + i / 2 * 16 + lane / 2) * n + blockIdx.x * tile + side + i % 2 * 16;
    *(uint4*)(to + lane % 2 * 8) = *(const uint4*)&results[warp][lane / 2][lane % 2 * 8];  UNLESS(11, __syncwarp());
  }
}

int main(int count, char** arguments) {
  const int n = count > 1 ? atoi(arguments[1]) : 192;
  half *a = randomHalves(n * n), *b = randomHalves(n * n), *c = randomHalves(n * n);
  product<<<dim3(n / tile, n / tile), 128>>>(a, b, c, n);
  printDigestAndFree(c, n * n);
  CHECK(cudaFree(a));
  CHECK(cudaFree(b));
}
