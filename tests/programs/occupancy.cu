#include <cooperative_groups.h>
#include "check.h"

namespace cg = cooperative_groups;

struct Shape {
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  int side;
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};

__host__ __device__ int where() {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return 2;
#endif
}

__global__ void areas(unsigned long long* total, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Square square(i < n ? i : 0);
  const Shape& shape = square;
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  int area = shape.area() * where();
  for (int step = tile.size() / 2; step > 0; step /= 2) area += tile.shfl_down(area, step);
  if (tile.thread_rank() == 0) atomicAdd(total, area);
  if (DEFECT == 1) assert(i < n);  // defect 1: assertion
}

int main() {
  int count, device, warp, leastBlocks, threads, resident;
  cudaDeviceProp properties;
  size_t available, all;
  CHECK(cudaGetDeviceCount(&count));
  CHECK(cudaSetDevice(0));
  CHECK(cudaGetDevice(&device));
  CHECK(cudaGetDeviceProperties(&properties, device));
  CHECK(cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, device));
  CHECK(cudaMemGetInfo(&available, &all));
  printf("warp %d, block %d, shared %zu, constant %zu, grid %d %d\n", warp, properties.maxThreadsPerBlock,
         properties.sharedMemPerBlock, properties.totalConstMem, properties.maxGridSize[0], properties.maxGridSize[1]);
  CHECK(cudaOccupancyMaxPotentialBlockSize(&leastBlocks, &threads, areas, 0, 0));
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, areas, 256, 0));
  printf("%d threads, %d resident, memory: %d\n", threads, resident, available <= all && leastBlocks > 0);

  const int n = 1500;
  unsigned long long *host, *mapped;
  CHECK(cudaHostAlloc(&host, sizeof *host, cudaHostAllocMapped));
  CHECK(cudaHostGetDevicePointer(&mapped, host, 0));
  *host = 0;
  areas<<<(n + threads - 1) / threads, threads>>>(mapped, n);
  CHECK(cudaDeviceSynchronize());
  printf("%llu, host %d\n", *host, where());
  CHECK(cudaFreeHost(host));
}
