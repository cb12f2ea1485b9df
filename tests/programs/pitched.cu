#include "check.h"

__global__ void blur(const float* in, size_t pitch, float* out, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const float* row = (const float*)((const char*)in + y * pitch);
  out[y * width + x] = row[x] + row[min(x + 1, width - (DEFECT != 1))];  // defect 1: uninitialized
}

__global__ void addDepth(cudaPitchedPtr volume) {
  char* slice = (char*)volume.ptr + blockIdx.x * volume.pitch * volume.ysize;
  ((int*)(slice + threadIdx.y * volume.pitch))[threadIdx.x] += 1000 * blockIdx.x;
}

int main() {
  const int width = 37, height = 11, depth = 3;
  float image[height][width], *in, *out;
  for (int i = 0; i < width * height; ++i) image[i / width][i % width] = i;
  size_t pitch;
  CHECK(cudaMallocPitch(&in, &pitch, sizeof image[0], height));
  CHECK(cudaMalloc(&out, sizeof image));
  CHECK(cudaMemcpy2D(in, pitch, image, sizeof image[0], sizeof image[0], height, cudaMemcpyHostToDevice));
  blur<<<dim3(3, 2), dim3(16, 8)>>>(in, pitch, out, width, height);
  CHECK(cudaMemcpy(image, out, sizeof image, cudaMemcpyDeviceToHost));
  printf("pitch %zu: %g %g\n", pitch, image[3][4], image[height - 1][width - 1]);

  int cube[depth][height][width] = {};
  cudaExtent extent = make_cudaExtent(width * sizeof(int), height, depth);
  cudaPitchedPtr volume;
  CHECK(cudaMalloc3D(&volume, extent));
  CHECK(cudaMemset3D(volume, 1, extent));
  addDepth<<<depth, dim3(width, height)>>>(volume);
  cudaMemcpy3DParms copy = {0};
  copy.srcPtr = volume;
  copy.srcPos = make_cudaPos(sizeof(int), 0, 1);
  copy.dstPtr = make_cudaPitchedPtr(cube, width * sizeof(int), width, height);
  copy.dstPos = make_cudaPos(0, 2, 0);
  copy.extent = make_cudaExtent(5 * sizeof(int), 4, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  CHECK(cudaMemcpy3D(&copy));
  printf("%d %d %d %d\n", cube[0][1][0], cube[0][2][0], cube[1][5][4], cube[1][5][5]);
  cudaFree(in), cudaFree(out), cudaFree(volume.ptr);
}
