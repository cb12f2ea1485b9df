#include "check.h"

__global__ void square(int* data, int offset) {
  int i = offset + blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = data[i] * data[i] % 1009;
}

void CUDART_CB announce(void* chunk) { printf("chunk %d is back\n", *(int*)chunk); }

int main() {
  const int streamCount = 4, chunk = 1024, bytes = chunk * sizeof(int);
  int *host, *device, last = streamCount - 1;
  CHECK(cudaHostAlloc((void**)&host, streamCount * bytes, cudaHostAllocDefault));
  CHECK(cudaMalloc(&device, streamCount * bytes));
  for (int i = 0; i < streamCount * chunk; ++i) host[i] = i;
  cudaStream_t streams[streamCount];
  cudaEvent_t done;
  CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  for (int s = 0; s < streamCount; ++s) {
    CHECK(cudaStreamCreateWithFlags(&streams[s], cudaStreamNonBlocking));
    int at = s * chunk, from = at + (DEFECT == 1);
    if (s > 0) CHECK(cudaStreamWaitEvent(streams[s], done, 0));
    CHECK(cudaMemcpyAsync(&device[at], &host[at], bytes, cudaMemcpyHostToDevice, streams[s]));
    square<<<chunk / 128, 128, 0, streams[s]>>>(device, at);
    CHECK(cudaMemcpyAsync(&host[at], &device[from], bytes, cudaMemcpyDeviceToHost, streams[s]));  // defect 1: out-of-bounds
    CHECK(cudaEventRecord(done, streams[s]));
  }
  CHECK(cudaLaunchHostFunc(streams[last], announce, &last));
  while (cudaStreamQuery(streams[last]) == cudaErrorNotReady) {}
  long sum = 0;
  for (int i = 0; i < streamCount * chunk; ++i) sum += host[i];
  printf("sum %ld\n", sum);
  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaEventDestroy(done));
  CHECK(cudaFreeHost(host));
  CHECK(cudaFree(device));
  if (DEFECT == 2) cudaFree(device);  // defect 2: invalid-free
}
