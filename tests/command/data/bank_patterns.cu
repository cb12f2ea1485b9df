// Launches one warp for each of many patterns of shared memory accesses. The test holds an H100's conflicts, summed
// for each kernel from `ncu --metrics l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum`.
#include <cuda_runtime.h>

#include <cstdio>
#include <random>
#include <vector>

constexpr int elements = 512;

/// A lane's element, or -1 if it is idle.
struct Pattern {
  int element[32];
};

template <class T>
__global__ void load(const Pattern* pattern, T* out) {
  extern __shared__ float4 storage[];
  const int element = pattern->element[threadIdx.x];
  if (element >= 0) out[threadIdx.x] = reinterpret_cast<T*>(storage)[element];
}

template <class T>
__global__ void store(const Pattern* pattern, const T* in) {
  extern __shared__ float4 storage[];
  const int element = pattern->element[threadIdx.x];
  if (element >= 0) reinterpret_cast<T*>(storage)[element] = in[threadIdx.x];
}

template <int Matrices>
__global__ void loadMatrices(const Pattern* pattern, uint4* out) {
  extern __shared__ float4 storage[];
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(storage + max(pattern->element[threadIdx.x], 0)));
  uint4 got{};
  if (Matrices == 1) asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(got.x) : "r"(row));
  if (Matrices == 2)
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];" : "=r"(got.x), "=r"(got.y) : "r"(row));
  if (Matrices == 4)
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(got.x), "=r"(got.y), "=r"(got.z), "=r"(got.w)
                 : "r"(row));
  out[threadIdx.x] = got;
}

std::vector<Pattern> makePatterns() {
  std::vector<Pattern> patterns;
  const auto add = [&](auto elementOf) {
    Pattern& pattern = patterns.emplace_back();
    for (int lane = 0; lane < 32; ++lane) pattern.element[lane] = elementOf(lane);
  };
  for (const int stride : {1, 2, 3, 8, 16}) {
    for (const int shared : {0, 1, 2, 3, 4, 8, 15, 16, 30}) add([&](int lane) { return (lane & ~shared) * stride; });
    for (const int together : {2, 4}) add([&](int lane) { return lane / together * stride; });
    add([&](int lane) { return (lane < 16 ? lane & ~1 : lane & ~2) * stride; });
    add([&](int lane) { return (lane < 16 ? lane & ~1 : lane) * stride; });
    for (const int idle : {1, 2, 4, 8, 16}) add([&](int lane) { return (lane & idle) != 0 ? -1 : lane * stride; });
  }
  std::mt19937 random(1);
  for (const unsigned range : {2, 16, 64, elements}) {
    add([&](int) { return static_cast<int>(random() % range * (elements / range)); });
    add([&](int) { return static_cast<int>(random() % range); });
    add([&](int) { return random() % 2 == 0 ? -1 : static_cast<int>(random() % range); });
  }
  return patterns;
}

int main() {
  const std::vector<Pattern> patterns = makePatterns();
  Pattern* table = nullptr;
  void* data = nullptr;
  cudaMalloc(&table, patterns.size() * sizeof(Pattern));
  cudaMalloc(&data, 32 * sizeof(float4));
  cudaMemcpy(table, patterns.data(), patterns.size() * sizeof(Pattern), cudaMemcpyHostToDevice);
  const int bytes = elements * sizeof(float4);
  for (const Pattern* pattern = table; pattern != table + patterns.size(); ++pattern) {
    load<<<1, 32, bytes>>>(pattern, static_cast<short*>(data));
    load<<<1, 32, bytes>>>(pattern, static_cast<float2*>(data));
    load<<<1, 32, bytes>>>(pattern, static_cast<float4*>(data));
    store<<<1, 32, bytes>>>(pattern, static_cast<short*>(data));
    store<<<1, 32, bytes>>>(pattern, static_cast<float2*>(data));
    store<<<1, 32, bytes>>>(pattern, static_cast<float4*>(data));
    loadMatrices<1><<<1, 32, bytes>>>(pattern, static_cast<uint4*>(data));
    loadMatrices<2><<<1, 32, bytes>>>(pattern, static_cast<uint4*>(data));
    loadMatrices<4><<<1, 32, bytes>>>(pattern, static_cast<uint4*>(data));
  }
  return cudaDeviceSynchronize();
}
