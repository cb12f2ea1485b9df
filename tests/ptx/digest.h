// What the programs of this folder share: seeded bits, device copies of vectors, and digests of results.

#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// SplitMix64, seeded by a name, so that a case's operands do not depend on the other cases.
struct Random {
  explicit Random(const std::string& name) {
    for (const unsigned char letter : name) state = state * 131 + letter;
  }

  uint64_t next() {
    uint64_t bits = state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  int between(int least, int most) { return least + int(next() % (most - least + 1)); }

  uint64_t state = 0;
};

using Words = std::vector<uint32_t>;

struct DeviceWords {
  explicit DeviceWords(const Words& words) : count(words.size()) {
    cudaMalloc(&data, 4 * count);
    cudaMemcpy(data, words.data(), 4 * count, cudaMemcpyHostToDevice);
  }
  DeviceWords(const DeviceWords&) = delete;
  ~DeviceWords() { cudaFree(data); }

  Words fetch() const {
    Words words(count);
    const cudaError_t launch = cudaGetLastError();
    const cudaError_t copy = cudaMemcpy(words.data(), data, 4 * count, cudaMemcpyDeviceToHost);
    if (launch == cudaSuccess && copy == cudaSuccess) return words;
    printf("%s\n", cudaGetErrorName(launch != cudaSuccess ? launch : copy));
    exit(1);
  }

  uint32_t* data = nullptr;
  size_t count;
};

// Prints "NAME = DIGEST". To study a difference, set WORDS to a file, which then gets the words of every part.
inline void printDigest(const std::string& name, const Words& result, std::initializer_list<const Words*> inputs = {}) {
  uint64_t hash = 14695981039346656037ULL;
  for (const uint32_t word : result) hash = ((hash << 23 | hash >> 41) ^ word) * 1099511628211ULL;
  printf("%s = %016llx\n", name.c_str(), (unsigned long long)hash);
  static FILE* file = getenv("WORDS") != nullptr ? fopen(getenv("WORDS"), "wb") : nullptr;
  if (file == nullptr) return;
  const auto write = [&](const Words& words) {
    fprintf(file, "%zu %s\n", words.size(), name.c_str());
    fwrite(words.data(), 4, words.size(), file);
  };
  write(result);
  for (const Words* input : inputs) write(*input);
}

__device__ inline unsigned sharedAddress(const void* pointer) { return unsigned(__cvta_generic_to_shared(pointer)); }
