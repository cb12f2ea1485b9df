#include <cuda.h>
#include "check.h"

__inline__ __device__ int warpSum(int value) {
  for (int offset = warpSize / 2; offset > 0; offset /= 2) value += __shfl_down_sync(0xffffffff, value, offset);
  return value;
}

static __global__ void sum(const int* __restrict__ in, int* out, int n) {
  extern __shared__ int partial[];
  int value = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) value += in[i];
  value = warpSum(value);
  if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = value;  // defect 2: out-of-bounds
  __syncthreads();
  if (threadIdx.x >= warpSize) return;
  value = warpSum(threadIdx.x < blockDim.x / warpSize ? partial[threadIdx.x] : 0);
#if DEFECT == 1
  if (threadIdx.x == 0) *out += value;  // defect 1: race
#else
  if (threadIdx.x == 0) atomicAdd(out, value);
#endif
}

int main() {
  const int n = 100000, threads = 256;
  int *host, *in, *out, total = 0;
  CHECK(cudaMallocHost(&host, n * sizeof(int)));
  for (int i = 0; i < n; ++i) host[i] = i % 100;
  CHECK(cudaMalloc(&in, n * sizeof(int)));
  CHECK(cudaMalloc(&out, sizeof(int)));
  CHECK(cudaMemcpy(in, host, n * sizeof(int), cudaMemcpyDefault));
  CHECK(cudaMemset(out, 0, sizeof(int)));
  sum<<<12, threads, threads / 32 * (DEFECT == 2 ? 1 : sizeof(int))>>>(in, out, n);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpy(&total, out, sizeof total, cudaMemcpyDeviceToHost));
  printf("total %d\n", total);
  CHECK(cudaFreeHost(host));
  CHECK(cudaFree(in));
  CHECK(cudaFree(out));
  return cudaDeviceReset();
}
