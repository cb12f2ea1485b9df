// Random kernels on both engines, at each width, and on an OpenCL device. HEDDLE_RANDOM_KERNELS=FIRST,COUNT picks
// others.

#include <cstdlib>

#include "support/kernel_run.hpp"
#include "support/tiers.hpp"
#include "vector/random_kernel.hpp"
#include "vector/seeds.hpp"

namespace heddle::test {
namespace {

constexpr unsigned usualKernels = 200;

/// The one at hand, and older ones with narrower vectors. To keep the usual run short, it gives each seed one of them:
/// the widest, for those that once failed there.
std::vector<std::string> cpusFor(std::uint64_t seed) {
  std::vector<std::string> cpus{""};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) cpus.emplace_back("x86-64-v3");
  if (__builtin_cpu_supports("avx2")) cpus.emplace_back("x86-64-v2");
#endif
  if (std::getenv("HEDDLE_RANDOM_KERNELS") != nullptr) return cpus;
  return {cpus[seed < usualKernels || seed >= RandomKernel::firstWithRows ? seed % cpus.size() : 0]};
}

KernelRun runOn(Engine engine, const RandomKernel& kernel, const std::string& cpu = "") {
  LaunchDescription options = kernel.launch;
  options.emulator.engine = engine;
  options.emulator.waitsForCompiler = true;
  setenv("HEDDLE_CPU", cpu.c_str(), 1);
  return runOpenCl(kernel.source, options);
}

class Random : public testing::TestWithParam<std::uint64_t> {};

TEST_P(Random, GivesTheFibersBitsAtEachWidth) {
  const RandomKernel kernel(GetParam());
  const KernelRun expected = runOn(Engine::Fibers, kernel);
  ASSERT_EQ(expected.report(), "") << kernel.source;
  for (const std::string& cpu : cpusFor(GetParam())) {
    const KernelRun actual = runOn(Engine::Auto, kernel, cpu);
    ASSERT_EQ(actual.report(), "") << cpu << kernel.source;
    ASSERT_EQ(actual.digests(), expected.digests()) << cpu << kernel.source;
    if (actual.engine == "vector") continue;
    ASSERT_FALSE(kernel.isPortable) << kernel.source;
    GTEST_SKIP() << "the vector engine left it to the fibers, so nothing was compared";
  }
}

constexpr std::size_t quickStride = 16;

HEDDLE_INSTANTIATE_IN_TIERS(Random, chosenSeeds(usualKernels), quickStride, testing::PrintToStringParamName());

/// The share of these kernels, among those that may be left to the fibers, which the vector engine takes.
double shareVectorized(const std::vector<std::uint64_t>& chosen) {
  double tried = 0;
  double taken = 0;
  for (const std::uint64_t seed : chosen) {
    const RandomKernel kernel(seed);
    if (kernel.isPortable) continue;
    ++tried;
    if (runOn(Engine::Auto, kernel, cpusFor(seed).front()).engine == "vector") ++taken;
  }
  return taken / tried;
}

TEST(RandomKernels, MostlyMeetTheVectorEngine) {
  EXPECT_GE(shareVectorized(tierOf(chosenSeeds(usualKernels), quickStride, false)), 0.8);
}
TEST(SlowRandomKernels, MostlyMeetTheVectorEngine) { EXPECT_GE(shareVectorized(chosenSeeds(usualKernels)), 0.8); }

INSTANTIATE_TEST_SUITE_P(SlowRows, Random,
                         testing::Range(RandomKernel::firstWithRows, RandomKernel::firstWithRows + 12),
                         testing::PrintToStringParamName());

// Each once failed on AVX-512. They have a loop that never runs, a row whose lanes are mostly idle, and a gather in
// which a whole register of them is.
INSTANTIATE_TEST_SUITE_P(SlowDeadLoop, Random, testing::Values(1082, 1125, 100021), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(SlowIdleRow, Random, testing::Values(1000667), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(SlowIdleGather, Random,
                         testing::Values(100118, 1002158, 1005198, 1006934, 1007234, 1008696, 1008793, 1010221, 1012029,
                                         1013603, 1022201, 1022622, 1023420, 1024101),
                         testing::PrintToStringParamName());

class RandomPortable : public testing::TestWithParam<std::uint64_t> {};

TEST_P(RandomPortable, GivesTheBitsOfAnOpenClDevice) {
  RandomKernel kernel(GetParam());
  const KernelRun expected = runOn(Engine::Vector, kernel);
  kernel.launch.devices = {"opencl:0"};
  EXPECT_EQ(runOn(Engine::Auto, kernel).digests(), expected.digests()) << kernel.source;
}

std::vector<std::uint64_t> portableSeeds() {
  std::vector<std::uint64_t> all = chosenSeeds(30);
  std::erase_if(all, [](std::uint64_t seed) { return !RandomKernel(seed).isPortable; });
  return all;
}

HEDDLE_INSTANTIATE_IN_TIERS(RandomPortable, portableSeeds(), 8, testing::PrintToStringParamName());

class RandomWithADefect : public testing::TestWithParam<std::uint64_t> {};

TEST_P(RandomWithADefect, HasTheFibersFindings) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 11> edits{
      {{"barrier(CLK_LOCAL_MEM_FENCE);", ""},
       {"barrier(CLK_LOCAL_MEM_FENCE);", "if (me != 2) barrier(CLK_LOCAL_MEM_FENCE);"},
       {"CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"},
       {"out[id]", "out[id / 2]"},
       {"7 * N + id", "7 * N + id % 129"},
       {"7 * N + id", "7 * N + id + 1"},
       {" = {1, 2, 3, 4, 5, 6, 7, 8}", ""},
       {"v3 = 7", "v3"},
       {" & 7]", " & 15]"},
       {"B[2 * me + 1] = me;", ""},
       {"u1 = in[n]", "u1 = in[n + 32768]"}}};
  // An edit may land in code that never runs, so the next is tried until one shows.
  for (std::size_t tried = 0; tried < edits.size(); ++tried) {
    RandomKernel kernel(GetParam());
    const auto [before, after] = edits[(GetParam() + tried) % edits.size()];
    const std::size_t at = kernel.source.rfind(before);
    if (at == std::string::npos) continue;
    kernel.source.replace(at, before.size(), after);
    kernel.launch.checks = {.checker = Checker::Both};

    const KernelRun expected = runOn(Engine::Fibers, kernel);
    const KernelRun actual = runOn(Engine::Auto, kernel);
    EXPECT_EQ(actual.report(), expected.report()) << kernel.source;
    EXPECT_EQ(actual.digests(), expected.digests()) << kernel.source;
    if (hasError(expected.findings)) return;
  }
  FAIL() << "no edit of this kernel was found to be a defect:\n" << RandomKernel(GetParam()).source;
}

HEDDLE_INSTANTIATE_IN_TIERS(RandomWithADefect, chosenSeeds(30), 15, testing::PrintToStringParamName());

}  // namespace
}  // namespace heddle::test
