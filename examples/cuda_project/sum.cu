#include <cstdio>
#include <vector>

__global__ void sum(const int* values, int* total) {
  __shared__ int part[64];
  const int t = threadIdx.x;
  part[t] = values[t];
  for (int step = 32; step > 0; step /= 2) {
    if (step >= 32) __syncthreads();
    if (t < step) part[t] += part[t + step];
  }
  if (t == 0) *total = part[0];
}

int main() {
  const std::vector<int> ones(64, 1);
  int *values, *total, result;
  cudaMalloc(&values, 64 * sizeof(int));
  cudaMalloc(&total, sizeof(int));
  cudaMemcpy(values, ones.data(), 64 * sizeof(int), cudaMemcpyHostToDevice);
  sum<<<1, 64>>>(values, total);
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(values);
  cudaFree(total);
  std::printf("%d\n", result);
  return result != 64;
}
