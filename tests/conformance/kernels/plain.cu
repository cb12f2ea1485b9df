#include "common.h"

__constant__ float weights[3] = {0.25f, 0.5f, 0.25f};
__device__ unsigned visits;

template <class T, int N>
struct Window {
  T cells[N];
  __device__ T& operator[](int i) { return cells[i % N]; }
};

KERNEL(classes_and_variables) {
  Window<float, 3> window;
  for (int i = 0; i < 3; ++i) window[G + i] = floats[G + i];
  const auto weighted = [&](int i) { return window[G + i] * weights[i]; };
  REAL(0) = weighted(0) + weighted(1) + weighted(2);
  atomicAdd(&visits, G);
}

KERNEL(shared_tiles) {
  __shared__ float tile[8][9];
  __shared__ float4 quads[64];
  tile[L / 8][L % 8] = floats[G];
  quads[L] = reinterpret_cast<const float4*>(floats)[G];
  __syncthreads();
  REAL(0) = tile[L % 8][L / 8];
  reinterpret_cast<float4*>(&REAL(4))[0] = quads[L ^ 5];
  OUT(0) = __syncthreads_count(ints[G] > 0);
}

KERNEL(double_buffers) {
  __shared__ int even[64], odd[64];
  int* buffers[2] = {even, odd};
  even[L] = ints[G] >> 8;
  for (int step = 0; step < 5; ++step) {
    __syncthreads();
    buffers[~step & 1][L] = buffers[step & 1][L] + buffers[step & 1][(L + step) & 63];
  }
  OUT(0) = odd[L];
}

KERNEL(bits) {
  const unsigned a = ints[G], b = ints[G + 256];
  OUT(0) = __popc(a) + 100 * __clz(a >> 7) + 10000 * __ffs(b << 3);
  OUT(1) = __brev(a) ^ __umulhi(a, b);
  OUT(2) = __byte_perm(a, b, 0x7150);
  OUT(3) = __umul64hi(a * 0x123456789ull, b * 0x987654321ull);
  OUT(4) = __float2int_rd(floats[G] * 9 - 4) + __float_as_int(floats[G]);
}

KERNEL(maths) {
  const float x = floats[G] + 0.25f;
  REAL(0) = sinf(x) + expf(x) * logf(x + 1);
  REAL(1) = sqrtf(x) / (x + 3) + fmaf(x, x, 1);
  REAL(2) = pow(static_cast<double>(x), 2.5) + erfc(static_cast<double>(x));
  REAL(3) = erfcinvf(x) + 2;
}

KERNEL(atomics) {
  __shared__ float sum;
  if (L == 0) sum = 0;
  __syncthreads();
  // Whole numbers, whose sum has the same bits in any order.
  atomicAdd(&sum, ints[G] & 15);
  atomicAdd(real + 1, ints[G] & 255);
  atomicAdd(reinterpret_cast<double*>(real + 2), ints[G] & 255);
  atomicMin(out, ints[G]);
  atomicInc(reinterpret_cast<unsigned*>(out + 1), 100u);
  atomicMax(reinterpret_cast<unsigned long long*>(out + 2), static_cast<unsigned long long>(ints[G]) << 9);
  __syncthreads();
  if (L == 0) REAL(8) = sum;
}

struct Five { int at[5]; };

KERNEL(pointer_into_either_memory) {
  __shared__ Five staged[64];
  Five own{{1, 2, 3, 4, G}};
  staged[L] = {{L, 5, 6, 7, 8}};
  Five& chosen = ints[G] < 0 ? own : (ints[G] & 1) != 0 ? staged[L] : *reinterpret_cast<Five*>(&OUT(4));
  chosen.at[ints[G] & 3] += 9;
  const Five copy = chosen;
  OUT(0) = copy.at[L % 5] + own.at[L % 4] + staged[L].at[1];
}
