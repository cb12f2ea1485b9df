// Kernels in the style of template libraries: very many tiny functions, some of them passed by name.

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

TEST(CallTree, AFunctionThatIsPassedByNameRunsInTheVectorEngine) {
  const KernelRun result =
      runCuda(R"(
    __device__ void twice(int& x) { x *= 2; }
    template <class F> __device__ void call(F f, int& x) { f(x); }
    template <class F> __device__ void pass(F&& f, int& x) { call(f, x); }
    __global__ void k(int* out) { pass(twice, out[threadIdx.x]); })",
              {.global = "4", .arguments = {"int[4]=iota"}, .emulator = {.engine = Engine::Vector}});
  EXPECT_THAT(result.get(), testing::ElementsAre(0, 2, 4, 6));
  EXPECT_EQ(result.engine, "vector");
}

TEST(CallTree, AHugeOneKeepsItsResultsAndItsFindings) {
  const std::string source = R"(template <int N> struct Level {};
    __device__ int leaves(Level<0>) { return 1; }
    template <int N> __device__ int leaves(Level<N>) { return leaves(Level<N - 1>()) & leaves(Level<N - 1>()); }
    __device__ int valueOf(const int& x) { return x; }
    __global__ void k(int* out, int last) {
      int unset;
      if (last == 0) unset = 3;
      out[last] = valueOf(unset) + leaves(Level<13>());
    })";
  const auto launch = [&](const std::string& last) {
    return runCuda(source, {.global = "1", .arguments = {"int[2]=0", "int=" + last}, .checks = CheckOptions{}});
  };
  EXPECT_THAT(launch("0").get(), testing::ElementsAre(4, 0));
  EXPECT_THAT(launch("0").findings, testing::IsEmpty());
  EXPECT_THAT(launch("1").findings, testing::ElementsAre(isFinding(FindingKind::Uninitialized, 4)));
  EXPECT_THAT(launch("2").findings, testing::Contains(isFinding(FindingKind::OutOfBounds, 8)));
  EXPECT_THAT(runCuda(source, {.global = "1", .arguments = {"int[2]=0", "int=0"}}).get(), testing::ElementsAre(4, 0));
}

}  // namespace
}  // namespace heddle::test
