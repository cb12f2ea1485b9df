// CUDA's `wmma`, on the PTX instructions of that name.

#pragma once
#pragma GCC system_header

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// A file for the host alone may include this through a shared header.
#ifdef __CUDA__

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

// How elements of a type are stored, and what points to them in memory.
template <class Stored, int Bits = 8 * sizeof(Stored), class Pointee = Stored>
struct __storage {
  using storage_element_type = Stored;
  using fill_argument_type = Stored;
  using __pointee = Pointee;
  static constexpr int __bits = Bits;
};

template <class T>
struct helper_traits : __storage<T> {};
template <>
struct helper_traits<precision::tf32> : __storage<float> {};
template <>
struct helper_traits<experimental::precision::u4> : __storage<unsigned, 4, void> {};
template <>
struct helper_traits<experimental::precision::s4> : __storage<int, 4, void> {};
template <>
struct helper_traits<experimental::precision::b1> : __storage<unsigned, 1, void> {};

template <class Use, int M, int N, int K, class T, class Layout = void>
struct __align__(8) fragment {
  static constexpr bool __isSum = __is_same(Use, accumulator);
  static_assert(__isSum == __is_same(Layout, void), "matrix_a and matrix_b have a layout, and an accumulator has none");

  // An input of halves has 16 elements whatever its shape, and may hold each several times.
  static constexpr int num_elements =
      __isSum ? M * N / 32 : (__is_same(T, __half) ? 16 : (__is_same(Use, matrix_a) ? M : N) * K / 32);
  using element_type = T;
  using storage_element_type = typename helper_traits<T>::storage_element_type;
  static constexpr int num_storage_elements =
      num_elements * helper_traits<T>::__bits / 8 / sizeof(storage_element_type);

  storage_element_type x[num_storage_elements];
};

template <class T>
struct __register_of : __heddle::Identity<unsigned> {};
template <>
struct __register_of<float> : __heddle::Identity<float> {};
template <>
struct __register_of<double> : __heddle::Identity<double> {};

// A fragment's registers. Every `asm` statement below has eight for each operand, and names those that it needs.
template <class Fragment>
struct __registers {
  using Word = typename __register_of<typename Fragment::element_type>::Type;

  __device__ __registers() {}
  __device__ explicit __registers(const Fragment& from) { __builtin_memcpy(r, from.x, sizeof from.x); }
  __device__ void give(Fragment& to) const { __builtin_memcpy(to.x, r, sizeof to.x); }

  Word r[8] = {};
};

template <class Use, int M, int N, int K, class T, class Layout>
__HEDDLE_DEVICE void fill_fragment(fragment<Use, M, N, K, T, Layout>& to,
                                   const typename helper_traits<T>::fill_argument_type& value) {
  auto x = value;
  if constexpr (constexpr unsigned ones = (1ULL << helper_traits<T>::__bits % 64) - 1; helper_traits<T>::__bits < 8)
    x = (value & ones) * (~0U / ones);
  const decltype(x) all[] = {x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x};
  __builtin_memcpy(to.x, all, sizeof to.x);
}

__HEDDLE_DEVICE float __float_to_tf32(float value) {
  unsigned rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
  return __uint_as_float(rounded);
}

// clang-format off
#define __EIGHT(constraint, of) \
  constraint(of.r[0]), constraint(of.r[1]), constraint(of.r[2]), constraint(of.r[3]), \
  constraint(of.r[4]), constraint(of.r[5]), constraint(of.r[6]), constraint(of.r[7])
#define __LIST_1(a, b, c, d, e, f, g, h) "{%" #a "}"
#define __LIST_2(a, b, c, d, e, f, g, h) "{%" #a ",%" #b "}"
#define __LIST_4(a, b, c, d, e, f, g, h) "{%" #a ",%" #b ",%" #c ",%" #d "}"
#define __LIST_8(a, b, c, d, e, f, g, h) "{%" #a ",%" #b ",%" #c ",%" #d ",%" #e ",%" #f ",%" #g ",%" #h "}"
#define __FIRST(count) __LIST_##count(0, 1, 2, 3, 4, 5, 6, 7)
#define __SHAPE(m, n, k) ".m" #m "n" #n "k" #k

// The macros below take a type as its name in C++, its name in PTX, and its registers' constraint.
#define __LOAD(text, count, in) \
  __registers<__remove_cvref(decltype(to))> d; \
  asm volatile("wmma.load." text " " __FIRST(count) ", [%8], %9;" : __EIGHT("=" in, d) : "l"(from), "r"(stride) : "memory"); \
  d.give(to);
#define __STORE(text, count, in) \
  const __registers<__remove_cvref(decltype(from))> d(from); \
  asm volatile("wmma.store.d.sync.aligned." text " [%8], " __FIRST(count) ", %9;" :: __EIGHT(in, d), "l"(to), "r"(stride) : "memory");

#define __INPUT(use, layout, m, n, k, count, T, type, in) \
  __HEDDLE_DEVICE void load_matrix_sync(fragment<matrix_##use, m, n, k, T, layout##_major>& to, \
                                        const helper_traits<T>::__pointee* from, unsigned stride) { \
    __LOAD(#use ".sync.aligned." #layout __SHAPE(m, n, k) type, count, in) \
  }
#define __ACCUMULATOR(m, n, k, count, T, type, in) \
  __HEDDLE_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, T>& to, const T* from, unsigned stride, layout_t layout) { \
    if (layout == mem_row_major) { __LOAD("c.sync.aligned.row" __SHAPE(m, n, k) type, count, in) } \
    else { __LOAD("c.sync.aligned.col" __SHAPE(m, n, k) type, count, in) } \
  } \
  __HEDDLE_DEVICE void store_matrix_sync(T* to, const fragment<accumulator, m, n, k, T>& from, unsigned stride, layout_t layout) { \
    if (layout == mem_row_major) { __STORE("row" __SHAPE(m, n, k) type, count, in) } \
    else { __STORE("col" __SHAPE(m, n, k) type, count, in) } \
  }

#define __OPERANDS(m, n, k, T, LayoutA, LayoutB, C, D) \
  fragment<accumulator, m, n, k, D>& to, const fragment<matrix_a, m, n, k, T, LayoutA>& left, \
  const fragment<matrix_b, m, n, k, T, LayoutB>& right, const fragment<accumulator, m, n, k, C>& addend
#define __MULTIPLY(text, countA, countB, in, countC, inC, countD, inD) { \
    const __registers<__remove_cvref(decltype(left))> a(left); \
    const __registers<__remove_cvref(decltype(right))> b(right); \
    const __registers<__remove_cvref(decltype(addend))> c(addend); \
    __registers<__remove_cvref(decltype(to))> d; \
    asm volatile("wmma.mma" text " " __FIRST(countD) "," __LIST_##countA(8, 9, 10, 11, 12, 13, 14, 15) "," \
                 __LIST_##countB(16, 17, 18, 19, 20, 21, 22, 23) "," __LIST_##countC(24, 25, 26, 27, 28, 29, 30, 31) ";" \
                 : __EIGHT("=" inD, d) : __EIGHT(in, a), __EIGHT(in, b), __EIGHT(inC, c)); \
    d.give(to); \
  }
#define __FORM(m, n, k, layoutA, layoutB) ".sync.aligned." #layoutA "." #layoutB __SHAPE(m, n, k)

#define __HALF_PRODUCT(layoutA, layoutB, m, n, k, C, typeC, countC, inC, D, typeD, countD, inD) \
  __HEDDLE_DEVICE void mma_sync(__OPERANDS(m, n, k, __half, layoutA##_major, layoutB##_major, C, D)) \
    __MULTIPLY(__FORM(m, n, k, layoutA, layoutB) typeD typeC, 8, 8, "r", countC, inC, countD, inD)
#define __FLOAT_PRODUCT(layoutA, layoutB, m, n, k, countA, countB, T, type, in, Sum, typeSum, countSum, inSum) \
  __HEDDLE_DEVICE void mma_sync(__OPERANDS(m, n, k, T, layoutA##_major, layoutB##_major, Sum, Sum)) \
    __MULTIPLY(__FORM(m, n, k, layoutA, layoutB) typeSum type type typeSum, countA, countB, in, countSum, inSum, countSum, inSum)
#define __INTEGER_PRODUCT(layoutA, layoutB, m, n, k, countA, countB, T, type, countSum) \
  __HEDDLE_DEVICE void mma_sync(__OPERANDS(m, n, k, T, layoutA##_major, layoutB##_major, int, int), bool saturates = false) { \
    if (saturates) __MULTIPLY(__FORM(m, n, k, layoutA, layoutB) ".s32" type type ".s32.satfinite", countA, countB, "r", countSum, "r", countSum, "r") \
    else __MULTIPLY(__FORM(m, n, k, layoutA, layoutB) ".s32" type type ".s32", countA, countB, "r", countSum, "r", countSum, "r") \
  }

#define __EACH_PAIR(product, ...) \
  product(row, row, __VA_ARGS__) product(row, col, __VA_ARGS__) product(col, row, __VA_ARGS__) product(col, col, __VA_ARGS__)
#define __INPUTS(m, n, k, countA, countB, ...) \
  __INPUT(a, row, m, n, k, countA, __VA_ARGS__) __INPUT(a, col, m, n, k, countA, __VA_ARGS__) \
  __INPUT(b, row, m, n, k, countB, __VA_ARGS__) __INPUT(b, col, m, n, k, countB, __VA_ARGS__)

// The counts are those of the registers of A and of B, for bfloat16 and then for bytes.
#define __USUAL_SHAPE(m, n, k, wideA, wideB, narrowA, narrowB) \
  __ACCUMULATOR(m, n, k, 4, __half, ".f16", "r") \
  __ACCUMULATOR(m, n, k, 8, float, ".f32", "f") \
  __ACCUMULATOR(m, n, k, 8, int, ".s32", "r") \
  __INPUTS(m, n, k, 8, 8, __half, ".f16", "r") \
  __EACH_PAIR(__HALF_PRODUCT, m, n, k, __half, ".f16", 4, "r", __half, ".f16", 4, "r") \
  __EACH_PAIR(__HALF_PRODUCT, m, n, k, __half, ".f16", 4, "r", float, ".f32", 8, "f") \
  __EACH_PAIR(__HALF_PRODUCT, m, n, k, float, ".f32", 8, "f", __half, ".f16", 4, "r") \
  __EACH_PAIR(__HALF_PRODUCT, m, n, k, float, ".f32", 8, "f", float, ".f32", 8, "f") \
  __INPUTS(m, n, k, wideA, wideB, __nv_bfloat16, ".bf16", "r") \
  __EACH_PAIR(__FLOAT_PRODUCT, m, n, k, wideA, wideB, __nv_bfloat16, ".bf16", "r", float, ".f32", 8, "f") \
  __INPUTS(m, n, k, narrowA, narrowB, signed char, ".s8", "r") \
  __EACH_PAIR(__INTEGER_PRODUCT, m, n, k, narrowA, narrowB, signed char, ".s8", 8) \
  __INPUTS(m, n, k, narrowA, narrowB, unsigned char, ".u8", "r") \
  __EACH_PAIR(__INTEGER_PRODUCT, m, n, k, narrowA, narrowB, unsigned char, ".u8", 8)
#define __PACKED(k, name) \
  __INPUT(a, row, 8, 8, k, 1, experimental::precision::name, "." #name, "r") \
  __INPUT(b, col, 8, 8, k, 1, experimental::precision::name, "." #name, "r")

__USUAL_SHAPE(16, 16, 16, 4, 4, 2, 2)
__USUAL_SHAPE(32, 8, 16, 8, 2, 4, 1)
__USUAL_SHAPE(8, 32, 16, 2, 8, 1, 4)

__ACCUMULATOR(16, 16, 8, 8, float, ".f32", "f")
__INPUTS(16, 16, 8, 4, 4, precision::tf32, ".tf32", "r")
__EACH_PAIR(__FLOAT_PRODUCT, 16, 16, 8, 4, 4, precision::tf32, ".tf32", "r", float, ".f32", 8, "f")

__ACCUMULATOR(8, 8, 4, 2, double, ".f64", "d")
__INPUTS(8, 8, 4, 1, 1, double, ".f64", "d")
__EACH_PAIR(__FLOAT_PRODUCT, 8, 8, 4, 1, 1, double, ".f64", "d", double, ".f64", 2, "d")

__ACCUMULATOR(8, 8, 32, 2, int, ".s32", "r")
__PACKED(32, s4)
__PACKED(32, u4)
__INTEGER_PRODUCT(row, col, 8, 8, 32, 1, 1, experimental::precision::s4, ".s4", 2)
__INTEGER_PRODUCT(row, col, 8, 8, 32, 1, 1, experimental::precision::u4, ".u4", 2)

__ACCUMULATOR(8, 8, 128, 2, int, ".s32", "r")
__PACKED(128, b1)
__HEDDLE_DEVICE void bmma_sync(__OPERANDS(8, 8, 128, experimental::precision::b1, row_major, col_major, int, int),
                               experimental::bmmaBitOp combines = experimental::bmmaBitOpXOR,
                               experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
  if (combines == experimental::bmmaBitOpAND) __MULTIPLY(".and.popc" __FORM(8, 8, 128, row, col) ".s32.b1.b1.s32", 1, 1, "r", 2, "r", 2, "r")
  else __MULTIPLY(".xor.popc" __FORM(8, 8, 128, row, col) ".s32.b1.b1.s32", 1, 1, "r", 2, "r", 2, "r")
}
// clang-format on

#undef __EIGHT
#undef __LIST_1
#undef __LIST_2
#undef __LIST_4
#undef __LIST_8
#undef __FIRST
#undef __SHAPE
#undef __LOAD
#undef __STORE
#undef __INPUT
#undef __ACCUMULATOR
#undef __OPERANDS
#undef __MULTIPLY
#undef __FORM
#undef __HALF_PRODUCT
#undef __FLOAT_PRODUCT
#undef __INTEGER_PRODUCT
#undef __EACH_PAIR
#undef __INPUTS
#undef __USUAL_SHAPE
#undef __PACKED

}  // namespace nvcuda::wmma

#endif
