// The idioms that the fast checker judges, each beside a variant with a defect that it must leave to the full one.

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

struct Idiom {
  const char* name;
  FindingKind defect;
  const char* body;  ///< It has the defect if `BAD` is 1.
};

constexpr const char* idiomPrelude = R"(
__device__ int depthOf(int n) { return n > 0 ? 1 + depthOf(n - 1) : 0; }
__device__ void fetch(int* to, const int* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(unsigned(__cvta_generic_to_shared(to))), "l"(from));
  asm volatile("cp.async.commit_group;");
}
template <int Spared> __device__ void await() { asm volatile("cp.async.wait_group %0;" :: "n"(Spared)); }
__global__ void k(const int* in, int* out) {
  __shared__ int s[2][64];
  const int me = threadIdx.x, i = blockIdx.x * 64 + me;
)";

using enum FindingKind;

constexpr std::array idioms{
    Idiom{"warpBarrier", Race, "s[0][me] = i; __syncwarp(); out[i] = s[0][me ^ (BAD ? 32 : 1)];"},
    Idiom{"pointerThatMayBeNull", Race,
          "s[0][me] = 0; __syncthreads(); int* p = nullptr; if (me < in[70]) p = &s[0][me]; if (p) *p = me;"
          "if (!BAD) __syncthreads(); out[i] = s[0][63 - me];"},
    Idiom{"partialWarp", SubgroupMisuse, "if (me < 8 - BAD) out[i] = __shfl_sync(0xFF, i, 0); __syncthreads();"},
    Idiom{"idlePrint", OutOfBounds, R"(if (in[i] < 0) printf("%d", i); out[i + 600 * BAD] = 1;)"},
    Idiom{"recursion", OutOfBounds, "out[i] = in[1020 + depthOf(me % 4 + BAD)];"},
    Idiom{"privateTable", OutOfBounds, "const int table[4] = {3, 1, 4, 1}; out[i] = table[in[i] % (4 + BAD)];"},
    Idiom{"longCopy", OutOfBounds, "if (i == 0) memcpy(out, in + BAD, 4096 + in[0]);"},
    Idiom{"sharedAddress", Uninitialized,
          "s[0][me] = i; out[i] = *(int*)__cvta_shared_to_generic(__cvta_generic_to_shared(s) + 4 * me + 256 * BAD) + "
          "1;"},
    Idiom{"copyBeforeItsWait", Race,
          "fetch(&s[0][me], in + i); fetch(&s[1][me], in); await<1>(); __syncthreads(); out[i] = s[BAD][63 - me];"
          "await<0>();"},
    Idiom{"copyWithoutABarrier", Race,
          "fetch(&s[0][me], in); __syncthreads(); await<0>(); out[i] = s[0][me - BAD * me];"},
    Idiom{"copyNeverAwaited", Race, "fetch(&s[0][me], in); await<BAD>();"},
    Idiom{"lastBlock", Race, R"(
      if (me == 0) {
        out[1 + blockIdx.x] = i;
        if (!BAD) __threadfence();
        if (atomicAdd(out, 1) == 7) { if (!BAD) __threadfence(); out[99] = out[1] + out[4]; }
      })"}};

class FastCheckedIdiom : public testing::TestWithParam<Idiom> {
 protected:
  static KernelRun check(int isBad) {
    return runCuda("#define BAD " + std::to_string(isBad) + idiomPrelude + GetParam().body + "}",
                   {.blocks = "8",
                    .local = "64",
                    .arguments = {"int[1024]=iota", "int[1024]=0"},
                    .checks = CheckOptions{.checker = Checker::Both}});
  }
};

TEST_P(FastCheckedIdiom, IsProvedCleanUnlessItHasADefect) {
  const KernelRun sound = check(0);
  EXPECT_EQ(sound.report(), "");
  EXPECT_EQ(sound.checker, "fast") << sound.checkerReason;
  const KernelRun bad = check(1);
  EXPECT_THAT(bad.findings, testing::Contains(testing::Field(&Finding::kind, GetParam().defect))) << bad.report();
}

TEST(FastChecker, LeavesToTheFullOneWhatItWouldCountOrNameOtherwise) {
  for (const char* source : {
           R"(__device__ void descend(int* to, int n) { *to = 1; if (n > 0) descend(to, n - 1); }
              __global__ void k(int* out, int n) { descend(out, n); })",
           R"(__global__ void k(int* out, int n) { memset(out, 0, 64 * n); })",
           R"(#include <cuda_pipeline.h>
              __global__ void k(int* out, int n) {
                __shared__ int from[64], to[64];
                from[threadIdx.x] = n;
                __pipeline_memcpy_async(to + threadIdx.x, from + threadIdx.x, 4);
                __pipeline_commit();
                from[threadIdx.x] = 0;
                __pipeline_wait_prior(0);
              })"}) {
    LaunchDescription launch{.blocks = "4", .local = "64", .arguments = {"int[64]=0", "int=2"}};
    launch.checks = {.checker = Checker::Full};
    const std::string expected = runCuda(source, launch).report();
    EXPECT_THAT(expected, mentions({"data race"}));
    launch.checks = {.checker = Checker::Both};
    EXPECT_EQ(runCuda(source, launch).report(), expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FastCheckedIdiom, testing::ValuesIn(idioms),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace heddle::test
