// An ordinary CUDA program, which knows nothing of Heddle.

#include <cuda_runtime.h>

#include <iostream>
#include <numeric>
#include <vector>

constexpr int blockSize = 64;

__global__ void reverseBlocks(const float* in, float* out) {
  __shared__ float stage[blockSize];
  const int i = blockIdx.x * blockSize + threadIdx.x;
  stage[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = stage[blockSize - 1 - threadIdx.x];
}

int main() {
  std::vector<float> host(4 * blockSize);
  std::iota(host.begin(), host.end(), 0.0f);
  const size_t bytes = host.size() * sizeof(float);
  float *in, *out;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, host.data(), bytes, cudaMemcpyHostToDevice);
  reverseBlocks<<<4, blockSize>>>(in, out);
  cudaMemcpy(host.data(), out, bytes, cudaMemcpyDeviceToHost);
  std::cout << host.front() << '\n';
}
