// Tensor cores are only declared, so that a kernel which uses them is refused by name.

#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
using tf32 = float;
}

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {
  static constexpr int num_elements = 8;
  T x[num_elements];
};

template <class... Operands>
__device__ void fill_fragment(Operands&&...);
template <class... Operands>
__device__ void load_matrix_sync(Operands&&...);
template <class... Operands>
__device__ void store_matrix_sync(Operands&&...);
template <class... Operands>
__device__ void mma_sync(Operands&&...);

}  // namespace nvcuda::wmma
