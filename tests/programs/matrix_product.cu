#include <iostream>
#include <numeric>
#include <vector>
#include "check.h"

template <class T, int Tile>
__global__ void multiply(const T* a, const T* b, T* c, int n) {
  __shared__ T left[Tile][Tile], right[Tile][Tile];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * Tile + y, column = blockIdx.x * Tile + x;
  T sum = 0;
  for (int step = 0; step < n; step += Tile) {
    left[y][x] = a[row * n + step + x];  // defect 1: race
    right[y][x] = b[(step + y) * n + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Tile; ++k) sum += left[y][k] * right[k][x];
    if (DEFECT != 1) __syncthreads();
  }
  c[row * n + column] = sum;
}

template <class T, int Tile>
void run(const char* name, int n) {
  std::vector<T> a(n * n), c(n * n);
  for (int i = 0; i < n * n; ++i) a[i] = i % 7 - 2;
  T *in, *out;
  CHECK(cudaMalloc(&in, a.size() * sizeof(T)));
  CHECK(cudaMalloc(&out, a.size() * sizeof(T)));
  CHECK(cudaMemcpy(in, a.data(), a.size() * sizeof(T), cudaMemcpyHostToDevice));
  dim3 block(Tile, Tile), grid(n / Tile, n / Tile);
  multiply<T, Tile><<<grid, block>>>(in, in, out, n);
  CHECK(cudaMemcpy(c.data(), out, c.size() * sizeof(T), cudaMemcpyDeviceToHost));
  std::cout << name << ": " << c[5] << " " << std::accumulate(c.begin(), c.end(), 0L) << std::endl;
  cudaFree(in);
  cudaFree(out);
}

int main() {
  run<float, 16>("float", 64);
  run<int, 8>("int", 48);
}
