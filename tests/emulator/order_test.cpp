// The order of groups and work-items, as atomics and printf show it.

#include <fmt/format.h>

#include <numeric>

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;

std::vector<int> iota(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::vector<int> tickets(const EmulatorOptions& settings) {
  return runOpenCl("kernel void k(global int* out, global int* next) { out[atomic_inc(next)] = get_global_id(0); }",
                   {.global = "600", .local = "6", .arguments = {"int[600]=uninit", "int[1]=0"}, .emulator = settings})
      .get();
}

class OnThreads : public testing::TestWithParam<unsigned> {};

TEST_P(OnThreads, FloatAtomicsAddInLinearOrder) {
  for (const Engine engine : {Engine::Auto, Engine::Fibers}) {
    const KernelRun result =
        runCuda("__global__ void k(const float* in, float* out) { atomicAdd(out, in[blockIdx.x * 32 + threadIdx.x]); }",
                {.blocks = "2000",
                 .local = "32",
                 .arguments = {"float[64000]=random(-1000,1000)", "float[1]=0"},
                 .emulator = {.engine = engine, .threads = GetParam()}});
    const auto terms = result.get<float>("in");
    EXPECT_THAT(result.get<float>(), ElementsAre(std::accumulate(terms.begin(), terms.end(), 0.0F)));
  }
}

TEST_P(OnThreads, TicketsFollowTheSchedule) {
  std::vector<int> order = iota(600);
  EXPECT_EQ(tickets({.threads = GetParam()}), order);
  std::ranges::reverse(order);
  EXPECT_EQ(tickets({.threads = GetParam(), .schedule = Schedule::Reverse}), order);
  EXPECT_EQ(tickets({.threads = GetParam(), .schedule = Schedule::Random, .seed = 7}),
            tickets({.threads = 1, .schedule = Schedule::Random, .seed = 7}));
}

TEST_P(OnThreads, PrintfComesInOrderOfGroupsThenBarriersThenWorkItems) {
  const KernelRun result = runOpenCl(R"(kernel void k() {
      printf("a%d ", (int)get_global_id(0));
      barrier(CLK_LOCAL_MEM_FENCE);
      printf("b%d ", (int)get_global_id(0));
    })",
                                     {.global = "200", .local = "2", .emulator = {.threads = GetParam()}});
  std::string expected;
  for (int first = 0; first < 200; first += 2) expected += fmt::format("a{0} a{1} b{0} b{1} ", first, first + 1);
  EXPECT_EQ(result.printed, expected);
}

TEST_P(OnThreads, IntegerAtomicsWhoseOrderCannotShowLoseNothing) {
  const KernelRun result =
      runOpenCl("kernel void k(global int* out) { atomic_add(&out[get_global_id(0) % 2], 3); }",
                {.global = "100000", .local = "50", .arguments = {"int[2]=0"}, .emulator = {.threads = GetParam()}});
  EXPECT_THAT(result.get(), ElementsAre(150000, 150000));
}

INSTANTIATE_TEST_SUITE_P(Each, OnThreads, testing::Values(1, 2, 8), testing::PrintToStringParamName());

TEST(RandomSchedule, IsAPermutationThatDependsOnTheSeed) {
  std::vector<int> order = tickets({.schedule = Schedule::Random, .seed = 1});
  EXPECT_NE(order, tickets({.schedule = Schedule::Random, .seed = 2}));
  EXPECT_NE(order, iota(600));
  std::ranges::sort(order);
  EXPECT_EQ(order, iota(600));
}

TEST(Order, IsLinearInThreeDimensionsWithXFastest) {
  const KernelRun result =
      runOpenCl(R"(kernel void k(global int* out, global int* next) {
      int group = (get_group_id(2) * 2 + get_group_id(1)) * 2 + get_group_id(0);
      out[atomic_inc(next)] = group * 12 + get_local_linear_id();
    })",
                {.global = "4,6,4", .local = "2,3,2", .arguments = {"int[96]=uninit", "int[1]=0"}});
  EXPECT_EQ(result.get(), iota(96));
}

}  // namespace
}  // namespace heddle::test
