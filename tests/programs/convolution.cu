#include <vector>
#include "check.h"

#define RADIUS 2
__constant__ float weights[2 * RADIUS + 1];
__device__ unsigned edges = 100;
namespace tuning { __constant__ int bias = 7; }

__global__ void convolve(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = tuning::bias;
  for (int k = -RADIUS; k <= RADIUS; ++k) {
    if (i + k >= 0 && i + k < n) sum += weights[k + RADIUS] * in[i + k];
    else atomicAdd(&edges, 1);
  }
  out[i] = sum;
}

int main() {
  const int n = 1000;
  const float mask[8] = {1, 2, 4, 2, 1};
  std::vector<float> data(n);
  for (int i = 0; i < n; ++i) data[i] = i % 13;
  float *in, *out;
  CHECK(cudaMalloc(&in, n * sizeof(float)));
  CHECK(cudaMalloc(&out, n * sizeof(float)));
  CHECK(cudaMemcpy(in, data.data(), n * sizeof(float), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyToSymbol(weights, mask, DEFECT == 1 ? sizeof mask : sizeof weights));  // defect 1: out-of-bounds
  convolve<<<4, 256>>>(in, out, n);
  CHECK(cudaMemcpy(data.data(), out, n * sizeof(float), cudaMemcpyDeviceToHost));
  unsigned count = 0;
  size_t size = 0;
  void* address = nullptr;
  CHECK(cudaMemcpyFromSymbol(&count, edges, sizeof count));
  CHECK(cudaGetSymbolSize(&size, weights));
  printf("%g %g %g, %u edges, %zu bytes\n", data[0], data[500], data[n - 1], count, size);
  CHECK(cudaGetSymbolAddress(&address, edges));
  CHECK(cudaMemset(address, 0, sizeof count));
  convolve<<<4, 256>>>(out, in, n);
  CHECK(cudaMemcpyFromSymbol(&count, edges, sizeof count));
  printf("%u edges\n", count);
  cudaFree(in);
  cudaFree(out);
}
