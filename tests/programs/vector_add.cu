#include <cuda_runtime.h>
#include "check.h"

__global__ void add(const float* a, const float* b, float* c, int n) {
  int i = blockDim.x * blockIdx.x + threadIdx.x;
#if DEFECT == 1
  if (i <= n) c[i] = 1;  // defect 1: out-of-bounds
#endif
  if (i < n) c[i] = a[i] + b[i];  // defect 2: uninitialized
}

int main() {
  const int n = 50000;
  size_t size = n * sizeof(float);
  float *a = (float*)malloc(size), *b = (float*)malloc(size), *c = (float*)malloc(size);
  for (int i = 0; i < n; ++i) a[i] = i * 0.5f, b[i] = n - i;

  float *d_a, *d_b, *d_c;
  CHECK(cudaMalloc((void**)&d_a, size));
  CHECK(cudaMalloc(&d_b, size));
  CHECK(cudaMalloc(&d_c, size));  // defect 3: leak
  CHECK(cudaMemcpy(d_a, a, size, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(d_b, b, DEFECT == 2 ? n : size, cudaMemcpyHostToDevice));

  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventRecord(start));
  add<<<(n + 255) / 256, 256>>>(d_a, d_b, d_c, n);
  CHECK(cudaGetLastError());
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  float ms = -1;
  CHECK(cudaEventElapsedTime(&ms, start, stop));
  CHECK(cudaMemcpy(c, d_c, size, cudaMemcpyDeviceToHost));

  double sum = 0;
  for (int i = 0; i < n; ++i) sum += c[i];
  printf("sum %.1f, timed: %s\n", sum, ms > 0 ? "yes" : "no");
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(stop));
  CHECK(cudaFree(d_a));
  CHECK(cudaFree(d_b));
  if (DEFECT != 3) CHECK(cudaFree(d_c));
  free(a), free(b), free(c);
}
