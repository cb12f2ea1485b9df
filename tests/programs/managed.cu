#include <cmath>
#include <iostream>
#include "check.h"

__managed__ int launches = 10;

template <class Function>
__global__ void forEach(int n, Function apply) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) apply(i);
  if (blockIdx.x + threadIdx.x == 0) ++launches;
}

int main() {
  const int n = 1 << 14;
  float *x, *y, scale = 2;
  CHECK(cudaMallocManaged(&x, n * sizeof(float)));
  CHECK(cudaMallocManaged(&y, n * sizeof(float)));
  for (int i = 0; i < n; ++i) x[i] = 1, y[i] = i;
  if (DEFECT == 1) cudaFree(x);
  forEach<<<8, 128>>>(n, [=] __device__(int i) { y[i] += scale * x[i]; });  // defect 1: use-after-free
  CHECK(cudaDeviceSynchronize());
  launches += 100;
  forEach<<<3, 64>>>(n, [y] __host__ __device__(int i) { y[i] = sqrtf(y[i] * y[i]); });
  CHECK(cudaDeviceSynchronize());
  float error = 0;
  for (int i = 0; i < n; ++i) error = fmax(error, fabs(y[i] - (i + 2)));
  std::cout << "Max error: " << error << ", launches: " << launches << std::endl;
  if (DEFECT != 1) cudaFree(x);
  cudaFree(y);
  CHECK(cudaDeviceReset());
  forEach<<<1, 1>>>(0, [] __device__(int) {});
  CHECK(cudaDeviceSynchronize());
  std::cout << "After a reset: " << launches << std::endl;
}
