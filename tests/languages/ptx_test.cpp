// What lies around PTX's instructions: state that outlives a statement, and the lines that findings name.

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

TEST(InlinePtx, TheCarryAndScopedRegistersOutliveAStatement) {
  const KernelRun result = runCuda(R"(
    __device__ unsigned first(unsigned a, unsigned b) { asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
    __device__ unsigned carry() { unsigned c; asm volatile("addc.u32 %0, 0, 0;" : "=r"(c)); return c; }
    __global__ void k(unsigned* out) {
      unsigned lane;
      asm volatile("{ .reg .u32 kept; mov.u32 kept, %laneid;");
      const unsigned low = first(~1U, threadIdx.x), high = carry();
      asm volatile("mul.lo.u32 %0, kept, 100; }" : "=r"(lane));
      out[threadIdx.x] = lane + 10 * high + low % 10;
    })",
                                   {.global = "4", .local = "4", .arguments = {"uint[4]=0"}});
  EXPECT_THAT(result.get(), testing::ElementsAre(4, 105, 210, 311));
  EXPECT_EQ(result.engine, "vector");
}

TEST(InlinePtx, AnAccessIsCheckedAtItsLineAndItsCallers) {
  const KernelRun result =
      runCuda(R"(
    __device__ int load(const int* at) { int x; asm("ld.global.nc.b32 %0, [%1 + 4];" : "=r"(x) : "l"(at)); return x; }
    __global__ void k(const int* in, int* out) { out[threadIdx.x] = load(in + threadIdx.x); })",
              {.global = "4", .local = "4", .arguments = {"int[4]=iota", "int[4]=0"}, .checks = CheckOptions{}});
  EXPECT_THAT(result.findings, testing::ElementsAre(testing::AllOf(isFinding(FindingKind::OutOfBounds, 2),
                                                                   isFinding(FindingKind::OutOfBounds, 3))));
}

TEST(InlinePtx, APartialCopyIsCheckedForItsAlignmentAndItsCount) {
  const auto findingsFor = [](const std::string& skip, const std::string& count) {
    return runCuda(
               R"(__global__ void k(int* out, int skip, int count) {
      __shared__ int4 staged;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(unsigned(__cvta_generic_to_shared(&staged))), "l"(out + skip), "r"(count));
      *out = staged.y; })",
               {.global = "1", .arguments = {"int[8]=iota", "int=" + skip, "int=" + count}, .checks = CheckOptions{}})
        .findings;
  };
  EXPECT_THAT(findingsFor("4", "8"), testing::IsEmpty());
  EXPECT_THAT(findingsFor("1", "8"), testing::ElementsAre(isFinding(FindingKind::Misaligned, 3)));
  EXPECT_THAT(findingsFor("4", "-16"), testing::ElementsAre(isFinding(FindingKind::Assertion, 3)));
}

TEST(InlinePtx, APipelineMayEndWithAPrefetchButNotWithACopyThatItForgot) {
  const auto findingsFor = [](const std::string& spared) {
    return runCuda(R"(__global__ void k(int* out) {
      __shared__ int stages[2];
      for (int& stage : stages) asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(unsigned(__cvta_generic_to_shared(&stage))), "l"(out));
      asm volatile("cp.async.wait_group )" +
                       spared + ";\"); }",
                   {.global = "1", .arguments = {"int[1]=0"}, .checks = CheckOptions{}})
        .findings;
  };
  EXPECT_THAT(findingsFor("1"), testing::IsEmpty());
  EXPECT_THAT(findingsFor("2"), testing::ElementsAre(isFinding(FindingKind::Race, 3)));
}

TEST(AmdBuiltIns, AScanByDataParallelPrimitivesAndAPermutation) {
  const KernelRun result =
      runHip(R"(#include <hip/hip_runtime.h>
    __global__ void k(int* out) {
      const int lane = threadIdx.x;
      int sum = lane + 1;
      for (const int control : {0x111, 0x112, 0x114, 0x118}) sum += __builtin_amdgcn_mov_dpp(sum, control, 0xF, 0xF, true);
      sum += __builtin_amdgcn_update_dpp(0, sum, 0x142, 0xA, 0xF, false);
      sum += __builtin_amdgcn_update_dpp(0, sum, 0x143, 0xC, 0xF, false);
      out[lane] = __builtin_amdgcn_ds_permute(4 * (lane + 1), sum);
    })",
             {.global = "64", .local = "64", .arguments = {"int[64]=0"}, .checks = CheckOptions{}});
  std::vector<int> sums{64 * 65 / 2};
  for (int count = 1; count < 64; ++count) sums.push_back(count * (count + 1) / 2);
  EXPECT_EQ(result.get(), sums);
  EXPECT_EQ(result.report(), "");
}

TEST(InlinePtx, IsRepairedInAFileWhoseLinesEndInCarriageReturns) {
  const KernelRun result =
      runCuda("__global__ void k(int* out) {\r  asm(\"mov.u32 %0, %laneid;\" : \"=r\"(out[threadIdx.x]));\r}\r",
              {.global = "2", .local = "2", .arguments = {"int[2]=7"}});
  EXPECT_THAT(result.get(), testing::ElementsAre(0, 1));
}

TEST(AmdBuiltIns, LanesBarriersAndAtomics) {
  const KernelRun result = runHip(R"(#include <hip/hip_runtime.h>
    __global__ void k(int* out) {
      __shared__ int total;
      const int lane = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
      const auto barrier = [] {
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
        __builtin_amdgcn_s_barrier();
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
      };
      if (lane == 0) total = 0;
      barrier();
      __hip_atomic_fetch_add(&total, __builtin_amdgcn_readfirstlane(lane + 2), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
      barrier();
      const int mirrored = __builtin_amdgcn_ds_bpermute(4 * (63 - lane), lane);
      if (lane < 2) out[lane] = 100 * total + mirrored;
    })",
                                  {.global = "64", .local = "64", .arguments = {"int[2]=0"}, .checks = CheckOptions{}});
  EXPECT_THAT(result.get(), testing::ElementsAre(12863, 12862));
  EXPECT_EQ(result.report(), "");
}

}  // namespace
}  // namespace heddle::test
