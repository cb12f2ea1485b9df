// What the checks know of fragments and tiles, and AMD's built-ins for matrices.

#include <fmt/format.h>

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// The first `rows` of A are written. Only the first row of the product goes to `out`, and the load of A is line 8.
KernelRun multiplyTiles(int rows, const std::string& start = "0", const std::string& condition = "true") {
  return runCuda(fmt::format(R"(#include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void k(float* out, int rows) {{
      __shared__ __align__(32) half a[17 * 16], b[256]; __shared__ __align__(32) float c[256];
      for (int i = threadIdx.x; i < 256; i += 32) {{ b[i] = i % 16; if (i < 16 * rows) a[i] = a[i % 16 + 256] = 2; }}
      fragment<matrix_a, 16, 16, 16, half, row_major> x; fragment<matrix_b, 16, 16, 16, half, row_major> y;
      fragment<accumulator, 16, 16, 16, float> sum; fill_fragment(sum, 1); __syncwarp();
      load_matrix_sync(x, a + {}, 16);
      load_matrix_sync(y, b, 16);
      if ({}) mma_sync(sum, x, y, sum);
      store_matrix_sync(c, sum, 16, mem_row_major); __syncwarp();
      if (threadIdx.x < 16) out[threadIdx.x] = c[threadIdx.x] + 1;
    }})",
                             start, condition),
                 {.global = "32",
                  .local = "32",
                  .arguments = {"float[16]=0", fmt::format("int={}", rows)},
                  .checks = CheckOptions{.skipped = {FindingKind::Race}}});
}

TEST(Fragments, RowsThatAreNotUsedMayBeUnwritten) {
  const KernelRun result = multiplyTiles(1);
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_EQ(result.get<float>()[3], 2 + 16 * 2 * 3);
}

TEST(Fragments, CarryAnUnwrittenValueToTheResult) {
  EXPECT_THAT(multiplyTiles(0).findings, ElementsAre(isFinding(FindingKind::Uninitialized, 8)));
}

TEST(Fragments, TheirTilesAreCheckedForBoundsAndAlignment) {
  EXPECT_THAT(multiplyTiles(16, "32").findings, ElementsAre(isFinding(FindingKind::OutOfBounds, 8)));
  EXPECT_THAT(multiplyTiles(16, "2").findings, ElementsAre(isFinding(FindingKind::Misaligned, 8)));
}

TEST(Fragments, NeedEveryLaneAndOneTile) {
  EXPECT_THAT(multiplyTiles(16, "0", "threadIdx.x != 5").findings,
              ElementsAre(isFinding(FindingKind::SubgroupMisuse, 10)));
  EXPECT_THAT(multiplyTiles(16, "threadIdx.x / 16 * 16").findings,
              ElementsAre(isFinding(FindingKind::SubgroupMisuse, 8)));
}

/// A built-in, with the places of a lane's elements as AMD's references give them: `l` is the lane and `e` the element.
struct AmdForm {
  const char* builtIn;
  const char* architecture;
  int lanes;
  int size;
  int depth;
  const char* input;
  int inputs;
  const char* k;
  const char* row;
};

constexpr std::array amdForms{
    AmdForm{"mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)", "gfx90a", 64, 16, 16, "_Float16", 4, "l / 16 * 4 + e",
            "l / 16 * 4 + e"},
    AmdForm{"mfma_f32_32x32x8f16(a, b, c, 0, 0, 0)", "gfx942", 64, 32, 8, "_Float16", 4, "l / 32 * 4 + e",
            "e / 4 * 8 + l / 32 * 4 + e % 4"},
    AmdForm{"mfma_f32_16x16x4f32(a[0], b[0], c, 0, 0, 0)", "gfx90a", 64, 16, 4, "float", 1, "l / 16", "l / 16 * 4 + e"},
    AmdForm{"wmma_f32_16x16x16_f16_w32(a, b, c)", "gfx1100", 32, 16, 16, "_Float16", 16, "e", "2 * e + l / 16"},
    AmdForm{"wmma_f32_16x16x16_f16_w32_gfx12(a, b, c)", "gfx1200", 32, 16, 16, "_Float16", 8,
            "e / 4 * 8 + l / 16 * 4 + e % 4", "l / 16 * 8 + e"}};

TEST(AmdMatrices, MultiplyByThePublishedLayouts) {
  for (const AmdForm& form : amdForms) {
    const KernelRun result =
        runHip(fmt::format(R"(#include <hip/hip_runtime.h>
      __global__ void k(float* out) {{
        const int l = threadIdx.x, n = {1}, results = n * n / {2};
        typedef {3} Inputs __attribute__((ext_vector_type({4})));
        typedef float Sums __attribute__((ext_vector_type(results)));
        Inputs a, b;
        Sums c;
        for (int e = 0; e < {4}; ++e) a[e] = (l % n + 3 * ({5})) % 7, b[e] = (l % n * ({5})) % 5;
        for (int e = 0; e < results; ++e) c[e] = {6};
        c = __builtin_amdgcn_{0};
        for (int e = 0; e < results; ++e) out[({6}) * n + l % n] = c[e];
      }})",
                           form.builtIn, form.size, form.lanes, form.input, form.inputs, form.k, form.row),
               {.global = std::to_string(form.lanes),
                .local = std::to_string(form.lanes),
                .arguments = {fmt::format("float[{}]=0", form.size * form.size)},
                .buildOptions = {fmt::format("--offload-arch={}", form.architecture)},
                .checks = CheckOptions{}});
    std::vector<float> expected(static_cast<std::size_t>(form.size) * form.size);
    for (int at = 0; at < form.size * form.size; ++at) {
      const int row = at / form.size;
      int sum = row;
      for (int k = 0; k < form.depth; ++k) sum += (row + 3 * k) % 7 * (at % form.size * k % 5);
      expected[at] = static_cast<float>(sum);
    }
    EXPECT_EQ(result.get<float>(), expected) << form.builtIn;
    EXPECT_THAT(result.findings, IsEmpty());
  }
}

}  // namespace
}  // namespace heddle::test
