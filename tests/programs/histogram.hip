#include <hip/hip_runtime.h>
#include <vector>
#include "check.h"

constexpr int bins = 16;

__global__ void count(const unsigned char* data, int n, unsigned* totals) {
  __shared__ unsigned local[bins];
  if (DEFECT != 1 && threadIdx.x < bins) local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&local[data[i] % bins], 1u);  // defect 1: uninitialized
  __syncthreads();
  if (threadIdx.x < bins) atomicAdd(&totals[threadIdx.x], local[threadIdx.x]);
}

int main() {
  std::vector<unsigned char> data(30000);
  for (size_t i = 0; i < data.size(); ++i) data[i] = i * i / 3;
  unsigned char* in;
  unsigned *out, totals[bins];
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipMalloc(&in, data.size()));
  CHECK(hipMalloc(&out, sizeof totals));
  CHECK(hipMemcpy(in, data.data(), data.size(), hipMemcpyHostToDevice));
  CHECK(hipMemsetAsync(out, 0, sizeof totals, stream));
  hipLaunchKernelGGL(count, dim3(8), dim3(128), 0, stream, in, (int)data.size(), out);
  CHECK(hipGetLastError());
  CHECK(hipStreamSynchronize(stream));
  CHECK(hipMemcpy(totals, out, sizeof totals, hipMemcpyDeviceToHost));
  for (unsigned total : totals) printf("%u ", total);
  puts("");
  CHECK(hipStreamDestroy(stream));
  CHECK(hipFree(in));
  CHECK(hipFree(out));
}
