// Uses the parts of the runtime whose calls or layouts an object keeps.
#include <cstdio>

struct Mixed {
  char tag;
  double4 wide;
};

__constant__ float weights[2];
__managed__ int launches;

__global__ void blend(const Mixed* in, float* out, int count) {
  extern __shared__ float stage[];
  stage[threadIdx.x] = weights[0] * in[threadIdx.x].wide.w + in[threadIdx.x].tag;
  __syncthreads();
  out[threadIdx.x] = stage[count - 1 - threadIdx.x] + weights[1];
  if (threadIdx.x == 0) ++launches;
}

int main() {
  Mixed in[4] = {};
  for (int i = 0; i < 4; ++i) in[i] = {char(i), make_double4(0, 0, 0, 10 * i)};
  const float chosen[2] = {2, 0.5f};
  Mixed* deviceIn;
  float *deviceOut, *out;
  cudaStream_t stream;
  cudaEvent_t done;
  cudaMalloc(&deviceIn, sizeof in);
  cudaMalloc(&deviceOut, 4 * sizeof(float));
  cudaMallocHost(&out, 4 * sizeof(float));
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreate(&done);
  cudaMemcpyToSymbol(weights, chosen, sizeof chosen);
  cudaMemcpyAsync(deviceIn, in, sizeof in, cudaMemcpyHostToDevice, stream);
  blend<<<1, 4, 4 * sizeof(float), stream>>>(deviceIn, deviceOut, 4);
  cudaMemcpyAsync(out, deviceOut, 4 * sizeof(float), cudaMemcpyDeviceToHost, stream);
  cudaEventRecord(done, stream);
  cudaEventSynchronize(done);
  printf("%g %g %g %g after %d\n", out[0], out[1], out[2], out[3], launches);

  struct {
    cudaDeviceProp properties;
    int after = 7;
  } room;
  cudaGetDeviceProperties(&room.properties, 0);
  printf("warps of %d, blocks of %d, %d\n", room.properties.warpSize, room.properties.maxThreadsPerBlock, room.after);
  blend<<<1, 4096>>>(deviceIn, deviceOut, 4);
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  cudaFree(deviceIn);
  cudaFree(deviceOut);
  cudaFreeHost(out);
}
