// What the runtime answers to a wrong call.
#include <stdio.h>

__global__ void __launch_bounds__(128) bounded(int* out) { out[threadIdx.x] = 1; }
__global__ void staged(int* out) {
  extern __shared__ int stage[];
  __shared__ int first[4];
  first[0] = stage[16000] = 42;
  *out = stage[16000] + first[0];
}
__device__ int table[4];

#define SHOW(call) show(#call, (call))
void show(const char* call, cudaError_t error) {
  printf("%s: %d %s, %s\n", call, error, cudaGetErrorName(error), cudaGetErrorString(error));
}

void ignore(cudaStream_t, cudaError_t, void*) {}

int main() {
  int *device, host[4] = {};
  void* huge;
  float ms;
  SHOW(cudaMalloc(&device, 4096));
  SHOW(cudaMalloc(&huge, (size_t)1 << 50));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaMalloc(&huge, 0));
  printf("null: %d\n", huge == nullptr);
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(device + 1));
  SHOW(cudaFree(host));
  SHOW(cudaSetDevice(99));
  SHOW(cudaMemcpy(device, host, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device + 1023, host, sizeof host, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, sizeof host, (cudaMemcpyKind)7));
  SHOW(cudaMemcpy(host, host + 2, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemcpyToSymbol(table, host, sizeof host, 4));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  SHOW(cudaEventQuery(start));
  SHOW(cudaLaunchHostFunc(0, nullptr, nullptr));
  SHOW(cudaStreamAddCallback(0, nullptr, nullptr, 0));
  SHOW(cudaStreamAddCallback(0, ignore, nullptr, 1));
  cudaGetLastError();

  // CUDA 13 calls these an invalid value, and its documentation an invalid configuration.
  staged<<<1, 2048>>>(device), printf("refused: %d\n", cudaGetLastError() != cudaSuccess);
  staged<<<0, 1>>>(device), printf("refused: %d\n", cudaGetLastError() != cudaSuccess);
  bounded<<<1, 256>>>(device), printf("refused: %d\n", cudaGetLastError() != cudaSuccess);
  SHOW((staged<<<1, 1, 65536>>>(device), cudaGetLastError()));
  SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
  SHOW((staged<<<1, 1, 65536>>>(device), cudaGetLastError()));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
  cudaFuncAttributes attributes;
  SHOW(cudaFuncGetAttributes(&attributes, bounded));
  cudaPointerAttributes pointer;
  SHOW(cudaPointerGetAttributes(&pointer, device + 5));
  printf("%d, at most %d threads, memory type %d\n", host[0], attributes.maxThreadsPerBlock, pointer.type);
  void* arguments[] = {&device};
  SHOW(cudaLaunchKernel((void*)bounded, 1, 32, arguments, 0, 0));
  SHOW(cudaFree(device));
}
