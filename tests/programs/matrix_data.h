// Operands and digests for the programs that use tensor cores.

#pragma once

#include <cuda_fp16.h>

#include <cstring>
#include <vector>

#include "check.h"

__device__ inline unsigned sharedAddress(const void* pointer) { return unsigned(__cvta_generic_to_shared(pointer)); }

__device__ inline unsigned bitsOf(half2 pair) {
  unsigned bits;
  memcpy(&bits, &pair, sizeof bits);
  return bits;
}

// On the device, between -1 and 1.
inline half* randomHalves(size_t count) {
  static unsigned state = 1;
  std::vector<half> values(count);
  for (half& value : values) value = __float2half(float((state = state * 1664525 + 1013904223) >> 8) / (1 << 23) - 1);
  half* device;
  CHECK(cudaMalloc(&device, count * sizeof(half)));
  CHECK(cudaMemcpy(device, values.data(), count * sizeof(half), cudaMemcpyHostToDevice));
  return device;
}

template <class T>
void printDigestAndFree(T* device, size_t count) {
  std::vector<unsigned char> bytes(count * sizeof(T));
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(bytes.data(), device, bytes.size(), cudaMemcpyDeviceToHost));
  CHECK(cudaFree(device));
  unsigned long long hash = 14695981039346656037ULL;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 1099511628211ULL;
  printf("%016llx\n", hash);
}
