// Runs each form of the tensor cores' instructions on seeded operands, and prints a digest of its results.
// Usage: matrices PRODUCTS [EVERY]. Each form computes at least PRODUCTS dot products; only every EVERYth form runs.
// matrices-N.out is what `matrices N` printed on a GPU, built by
// `nvcc -std=c++17 -gencode arch=compute_90a,code=sm_90a matrices.cu`.

#include <mma.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "digest.h"

// An integer has no exponent.
struct Format {
  int bits, exponentBits, fractionBits;
};
constexpr Format f16{16, 5, 10}, bf16{16, 8, 7}, f32{32, 8, 23}, tf32 = f32, f64{64, 11, 52}, e4m3{8, 4, 3},
    e5m2{8, 5, 2}, s32{32}, s8{8}, u8{8}, s4{4}, u4{4}, b1{1};

// The operands of one trial are all of one mix. Each aims at another part of the adder.
enum Mix { Narrow, Wide, AnyFinite, Tiny, Huge, Sparse, Carries, Specials, Cancelling, Lopsided, Zeros, Mixes };
enum Role { Left, Right, Sum };

uint64_t makeInteger(Random& random, Format format, Mix mix, Role role) {
  const uint64_t top = 1ULL << (format.bits - 1);
  if (role == Sum && mix % 2 == 1) return top + random.between(-1 << (6 + mix), 1 << (6 + mix));
  return mix == Carries ? top - random.next() % 2 : random.next();
}

// `scale` is the exponent that the trial's products are near.
uint64_t makeElement(Random& random, Format format, Mix mix, Role role, int scale) {
  if (format.exponentBits == 0) return makeInteger(random, format, mix, role);
  const int bias = (1 << (format.exponentBits - 1)) - 1;
  const uint64_t ones = (1ULL << format.fractionBits) - 1;
  uint64_t sign = random.next() % 2;
  uint64_t fraction = random.next() & ones;
  const int spread = mix == Wide || mix == Sparse ? 9 : (mix == Tiny || mix == Zeros ? 4 : 1);
  int exponent = bias + (role == Sum ? scale + random.between(-2 * spread, 2 * spread + 2)
                                     : scale / 2 + random.between(-spread, spread));
  if (mix == AnyFinite) exponent = random.between(0, 2 * bias);
  if (mix == Lopsided && role != Sum) exponent = role == Left ? random.between(-2, 2) : 2 * bias - random.between(0, 3);
  if (mix == Carries) {
    sign = role == Left && scale % 2 != 0;
    fraction = ones - random.next() % 2;
    exponent = bias + (role == Sum ? random.between(-2, 2) : 0);
  }
  if (mix == Cancelling) fraction &= ~(ones >> 1) | random.next() % 2;
  if (exponent <= 0) fraction >>= std::min(-exponent, 60);
  exponent = std::clamp(exponent, 0, 2 * bias);
  if ((mix == Sparse && random.next() % 2 == 0) || (mix == Zeros && random.next() % 16 >= (role == Sum ? 8 : 3)) ||
      (mix == Lopsided && role != Right && random.next() % 2 == 0))
    exponent = 0, fraction = 0;
  if (mix == Specials && random.next() % 24 == 0) {
    const int which = random.between(0, 5);
    exponent = which < 4 ? 2 * bias + 1 : 0;
    fraction = which == 0 ? ones : (which == 1 ? fraction : 0);
  }
  return (sign << format.exponentBits | exponent) << format.fractionBits | fraction;
}

using Kernel = void (*)(const uint32_t*, const uint32_t*, const uint32_t*, uint32_t*);

struct Form {
  std::string name;
  Kernel kernel;
  Format formats[3];
  int products;
  int words;  // Of each operand, for each trial.
  int threads = 32;
};

std::vector<Form> forms;

struct Listed {
  Listed(Form form) { forms.push_back(form); }
};

#define JOINED(a, b) a##b
#define NUMBERED(a, b) JOINED(a, b)
#define PARAMETERS const uint32_t *as, const uint32_t *bs, const uint32_t *cs, uint32_t *ds

// Operands 0 to 7 are the result's registers, and the next eights are those of A, B and C.
#define EIGHT(constraint, x)                                                                                  \
  constraint(x[0]), constraint(x[1]), constraint(x[2]), constraint(x[3]), constraint(x[4]), constraint(x[5]), \
      constraint(x[6]), constraint(x[7])
#define D1 "{%0}"
#define D2 "{%0,%1}"
#define D4 "{%0,%1,%2,%3}"
#define D8 "{%0,%1,%2,%3,%4,%5,%6,%7}"
#define A1 "{%8}"
#define A2 "{%8,%9}"
#define A4 "{%8,%9,%10,%11}"
#define A8 "{%8,%9,%10,%11,%12,%13,%14,%15}"
#define B1 "{%16}"
#define B2 "{%16,%17}"
#define B4 "{%16,%17,%18,%19}"
#define C2 "{%24,%25}"
#define C4 "{%24,%25,%26,%27}"
#define C8 "{%24,%25,%26,%27,%28,%29,%30,%31}"

template <class Word>
struct Registers {
  __device__ Registers(PARAMETERS) : out((Word*)ds + first()) {
    for (int i = 0; i < 8; ++i) {
      a[i] = ((const Word*)as)[first() + i];
      b[i] = ((const Word*)bs)[first() + i];
      c[i] = ((const Word*)cs)[first() + i];
    }
  }
  __device__ ~Registers() {
    for (int i = 0; i < 8; ++i) out[i] = d[i];
  }
  static __device__ unsigned first() { return 8 * (blockIdx.x * blockDim.x + threadIdx.x); }

  Word a[8], b[8], c[8], d[8] = {};
  Word* out;
};

#define MMA_WITH(Word, in, inOut, shape, products, td, ta, tb, tc, tail, nd, na, nb, nc)                        \
  __global__ void NUMBERED(form, __LINE__)(PARAMETERS) {                                                        \
    Registers<Word> r(as, bs, cs, ds);                                                                          \
    asm volatile("mma.sync.aligned." shape "." #td "." #ta "." #tb "." #tc tail " " D##nd "," A##na "," B##nb   \
                 "," C##nc ";"                                                                                  \
                 : EIGHT(inOut, r.d)                                                                            \
                 : EIGHT(in, r.a), EIGHT(in, r.b), EIGHT(in, r.c));                                             \
  }                                                                                                             \
  Listed NUMBERED(listed, __LINE__)({"mma." shape "." #td "." #ta "." #tb "." #tc tail, NUMBERED(form, __LINE__), \
                                     {ta, tb, tc}, products, 64 * sizeof(Word)});
#define MMA(...) MMA_WITH(uint32_t, "r", "+r", __VA_ARGS__)
#define MMA64(...) MMA_WITH(unsigned long long, "l", "+l", __VA_ARGS__)

// Each lane names a row of its own, out of order. A tile is stored from A's registers over B's words.
#define MOVE(name, text)                                                                                        \
  __global__ void NUMBERED(form, __LINE__)(PARAMETERS) {                                                        \
    Registers<uint32_t> r(as, bs, cs, ds);                                                                      \
    __shared__ __align__(16) uint32_t rows[32][4];                                                              \
    for (int i = 0; i < 4; ++i) rows[threadIdx.x][i] = r.b[i];                                                  \
    __syncwarp();                                                                                               \
    asm volatile(text : EIGHT("+r", r.d) : EIGHT("r", r.a), "r"(sharedAddress(rows[threadIdx.x * 5 % 32]))      \
                 : "memory");                                                                                   \
    __syncwarp();                                                                                               \
    for (int i = 0; i < 4; ++i) r.d[4 + i] = rows[threadIdx.x][i];                                              \
  }                                                                                                             \
  Listed NUMBERED(listed, __LINE__)({name, NUMBERED(form, __LINE__), {u8, u8, u8}, 1024, 256});
#define LOAD(n, tail) MOVE("ldmatrix.x" #n tail, "ldmatrix.sync.aligned.m8n8.x" #n tail ".shared.b16 " D##n ", [%16];")
#define STORE(n, tail) MOVE("stmatrix.x" #n tail, "stmatrix.sync.aligned.m8n8.x" #n tail ".shared.b16 [%16], " A##n ";")

namespace wmma = nvcuda::wmma;
using wmma::col_major;
using wmma::row_major;
namespace packed = wmma::experimental::precision;

template <class Fragment>
__device__ void show(const Fragment& fragment, uint32_t* to) {
  memcpy(to + 8 * threadIdx.x, fragment.x, sizeof fragment.x);
}

// Gives the three operands' registers and the stored result, 256 words each. Rows lie `Pitch` elements apart.
template <int M, int N, int K, class T, class TC, class TD, class LayoutA, class LayoutB, int Pitch, int Option>
__global__ void multiplyFragments(PARAMETERS) {
  const unsigned first = blockIdx.x * 1024;
  wmma::fragment<wmma::matrix_a, M, N, K, T, LayoutA> a;
  wmma::fragment<wmma::matrix_b, M, N, K, T, LayoutB> b;
  wmma::fragment<wmma::accumulator, M, N, K, TC> c;
  wmma::fragment<wmma::accumulator, M, N, K, TD> d;
  using Stored = std::conditional_t<(K > 16), void, std::remove_reference_t<decltype(a.x[0])>>;
  const bool byRows = std::is_same_v<LayoutA, row_major>;
  wmma::load_matrix_sync(a, (const Stored*)(as + first), Pitch);
  wmma::load_matrix_sync(b, (const Stored*)(bs + first), Pitch);
  wmma::load_matrix_sync(c, (const TC*)(cs + first), byRows ? N : M, byRows ? wmma::mem_row_major : wmma::mem_col_major);
  if constexpr (std::is_same_v<T, packed::b1>) {
    wmma::bmma_sync(d, a, b, c, wmma::experimental::bmmaBitOp(Option));
  } else if constexpr (Option != 0) {
    wmma::mma_sync(d, a, b, c, true);
  } else {
    wmma::mma_sync(d, a, b, c);
  }
  show(a, ds + first);
  show(b, ds + first + 256);
  show(c, ds + first + 512);
  wmma::store_matrix_sync((TD*)(ds + first + 768), d, byRows ? N : M, byRows ? wmma::mem_row_major : wmma::mem_col_major);
}

#define WMMA(m, n, k, T, TC, TD, LayoutA, LayoutB, pitch, option, ta, tc)                                       \
  Listed NUMBERED(listed, __LINE__)(                                                                            \
      {"wmma.m" #m "n" #n "k" #k " " #T " " #TC " " #TD " " #LayoutA " " #LayoutB " " #option,                  \
       multiplyFragments<m, n, k, T, TC, TD, LayoutA, LayoutB, pitch, option>, {ta, ta, tc}, m * n, 1024});

// A descriptor's fields but for its address. Offsets are in bytes.
__device__ constexpr uint64_t layout(uint64_t swizzle, uint64_t leading, uint64_t stride, uint64_t base = 0) {
  return uint64_t(swizzle == 0 ? 0 : (swizzle == 128 ? 1 : (swizzle == 64 ? 2 : 3))) << 62 | base << 49 | stride / 16 << 32 |
         leading / 16 << 16;
}

// A's and B's words fill 16 KiB of shared memory each, by turns. The result starts as C.
#define WGMMA(n, k, td, ta, tb, head, nd, left, tail, fields, offset)                                           \
  __global__ void NUMBERED(form, __LINE__)(PARAMETERS) {                                                        \
    Registers<uint32_t> r(as, bs, cs, ds);                                                                      \
    __shared__ __align__(1024) uint32_t tiles[2][4096];                                                         \
    for (unsigned i = threadIdx.x; i < 4096; i += 128) {                                                        \
      tiles[0][i] = as[blockIdx.x * 1024 + (i + i / 1024 * 6) % 1024];                                          \
      tiles[1][i] = bs[blockIdx.x * 1024 + (i + i / 1024 * 6) % 1024];                                          \
    }                                                                                                           \
    for (int i = 0; i < 8; ++i) r.d[i] = r.c[i];                                                                \
    asm volatile("fence.proxy.async;" ::: "memory");                                                            \
    __syncthreads();                                                                                            \
    asm volatile("wgmma.fence.sync.aligned;\n"                                                                  \
                 "wgmma.mma_async.sync.aligned.m64n" #n "k" #k head "." #td "." #ta "." #tb " " D##nd "," left  \
                 ", %17, " tail ";\nwgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"         \
                 : EIGHT("+r", r.d)                                                                             \
                 : EIGHT("r", r.a), "l"(fields | (sharedAddress(tiles[0]) + offset) / 16),                      \
                   "l"(fields | (sharedAddress(tiles[1]) + offset) / 16)                                        \
                 : "memory");                                                                                   \
  }                                                                                                             \
  Listed NUMBERED(listed, __LINE__)({"wgmma.n" #n head "." #td "." #ta "." #tb " " left " " tail " " #fields " " #offset, \
                                     NUMBERED(form, __LINE__), {ta, tb, td}, 64 * n, 1024, 128});

#include "matrices.inc"

// The exponent of the products, for mixes that aim at an edge of the result's range.
int scaleFor(Random& random, const Form& form, Mix mix) {
  const auto biasOf = [](Format format) { return format.exponentBits > 0 ? (1 << (format.exponentBits - 1)) - 1 : 0; };
  const int edge = std::min(biasOf(form.formats[Sum]), biasOf(form.formats[Left]) + biasOf(form.formats[Right]));
  if (mix == Tiny || (mix == Zeros && random.next() % 2 == 0)) return random.between(-28, 4) - edge;
  return mix == Huge ? edge + random.between(-5, 2) : random.between(-6, 6);
}

void run(const Form& form, int products) {
  Random random(form.name);
  const size_t trials = (products + form.products - 1) / form.products;
  Words operands[3];
  for (Words& words : operands) words.resize(trials * form.words);
  for (size_t trial = 0; trial < trials; ++trial) {
    const Mix mix = Mix(trial % Mixes);
    const int scale = scaleFor(random, form, mix);
    for (const Role role : {Left, Right, Sum}) {
      const Format format = form.formats[role];
      uint32_t* words = &operands[role][trial * form.words];
      for (int bit = 0; bit < 32 * form.words; bit += format.bits) {
        const uint64_t element = makeElement(random, format, mix, role, scale) & ~0ULL >> (64 - format.bits);
        words[bit / 32] |= uint32_t(element << bit % 32);
        if (format.bits == 64) words[bit / 32 + 1] = element >> 32;
      }
    }
  }
  const DeviceWords a(operands[Left]), b(operands[Right]), c(operands[Sum]), d(Words(trials * form.words));
  form.kernel<<<trials, form.threads>>>(a.data, b.data, c.data, d.data);
  printDigest(form.name, d.fetch(), {&operands[Left], &operands[Right], &operands[Sum]});
}

int main(int count, char** arguments) {
  if (count < 2) return 2;
  for (size_t i = 0; i < forms.size(); i += count > 2 ? atoi(arguments[2]) : 1) run(forms[i], atoi(arguments[1]));
}
