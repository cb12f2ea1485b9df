#include <hip/hip_runtime.h>
#include "check.h"

__constant__ int start;

template <class T, int Size>
__global__ void scan(T* data) {
  __shared__ T stage[Size];
  int i = threadIdx.x;
  stage[i] = data[i] + (i == 0 ? start : 0);
  for (int step = 1; step < Size; step *= 2) {
    __syncthreads();
    T earlier = i >= step ? stage[i - step] : 0;
    if (DEFECT != 1 || i >= step) __syncthreads();  // defect 1: barrier-divergence
    stage[i] += earlier;
  }
  data[i] = stage[i];
}

int main() {
  constexpr int size = 256;
  const int first = 1000;
  long *host, *device;
  CHECK(hipHostMalloc(&host, size * sizeof(long)));
  CHECK(hipMalloc(&device, size * sizeof(long)));
  for (int i = 0; i < size; ++i) host[i] = i;
  CHECK(hipMemcpyToSymbol(HIP_SYMBOL(start), &first, sizeof first));
  CHECK(hipMemcpy(device, host, size * sizeof(long), hipMemcpyHostToDevice));
  hipLaunchKernelGGL((scan<long, size>), 1, size, 0, 0, device);
  CHECK(hipDeviceSynchronize());
  if (DEFECT == 2) CHECK(hipFree(device));
  CHECK(hipMemcpy(host, device, size * sizeof(long), hipMemcpyDeviceToHost));  // defect 2: use-after-free
  printf("%ld %ld %ld\n", host[0], host[100], host[size - 1]);
  CHECK(hipHostFree(host));
  CHECK(hipFree(device));
}
