// C++ kernels and graphs.

#include <cmath>
#include <random>

#include "conformance/devices.hpp"

namespace heddle::test {
namespace {

class Graphs : public testing::TestWithParam<Device> {
 protected:
  void expectAgreement(const TaskGraph& graph, const GridScheduler& scheduler = {}) {
    if (onlyCompiles(GetParam())) {
      EXPECT_TRUE(
          ExecutionPlan(graph.snapshot()).withDevice(GetParam()).withGridScheduler(scheduler).execute().isTranslated());
      return;
    }
    unlessExcused(GetParam(), [&] {
      for (const bool exact : {false, true}) {
        const CompareOptions options{.rule = {.exact = exact},
                                     .emulator = {.subGroupSize = GetParam().info().limits.subGroupSize}};
        EXPECT_THAT(graph, AgreesOn(GetParam()).withGridScheduler(scheduler).withOptions(options))
            << "exact: " << exact;
      }
    });
  }

  static std::vector<float> noise(std::size_t size) {
    std::vector<float> values(size);
    std::ranges::generate(
        values, [random = std::minstd_rand(size)]() mutable { return static_cast<float>(random() % 9973) / 9973; });
    return values;
  }

  const std::vector<float> in = noise(4096);
  std::vector<float> out = std::vector<float>(4096);
};

struct Blend {
  float weight;
  std::array<short, 3> steps;
};

TEST_P(Graphs, ParallelLoopsWithCapturesViewsAndMaths) {
  if (isPocl(GetParam(), 6)) GTEST_SKIP() << "PoCL 6 ends the process: its InstCombine does not reach a fixpoint";
  const Blend blend{0.3F, {1, 2, 3}};
  const auto smooth = [blend](Span2D<const float> from, Span2D<float> to) {
    for (const auto [y, x] : parallel2D(64, 61)) to[y][x] = blend.weight * from[y][x] + from[y][x + blend.steps[x % 3]];
  };
  const auto bend = [](Span<float> data, float power) {
    for (const int i : parallel(1, data.size(), 3))
      data[i] = std::pow(data[i], power) + std::sqrt(data[i]) * std::exp(-data[i]);
  };
  expectAgreement(TaskGraph("g")
                      .task("smooth", smooth, view(in, 64, 64), view(out, 64, 64))
                      .task("bend", bend, slice(out, 3, 4000), 1.5F));
}

TEST_P(Graphs, Reductions) {
  std::vector<float> sum(1);
  std::vector<int> most(1);
  const auto kernel = [](Span<const float> data, Reduce<float, Sum> total, Reduce<int, Max> greatest) {
    for (const int i : parallel(data.size())) {
      total += data[i] * data[i];
      greatest.combine(static_cast<int>(data[i] * 1000) + i);
    }
  };
  expectAgreement(TaskGraph("g").task("t", kernel, in, sum, most));
}

TEST_P(Graphs, LocalArraysBarriersVectorsAndAtomics) {
  std::vector<int> bins(16);
  const auto kernel = [](KernelContext& context, Span<const float> from, Span<float> to, Span<int> counts) {
    const Span<Float4> stage = context.allocateLocalArray<Float4>(context.localGroupSizeX);
    const float mine = from[context.globalIdx];
    stage[context.localIdx] = Float4{mine, 1, 2, mine} * Float4{2, 2, 2, 3};
    context.localBarrier();
    to[context.globalIdx] = stage[stage.size() - 1 - context.localIdx][3];
    context.atomicAdd(counts[static_cast<int>(mine * 16)], 1);
  };
  expectAgreement(TaskGraph("g").deviceOnly(out).task("t", kernel, in, out, bins), {"g.t", groupsOf(4096, 128)});
}

TEST_P(Graphs, SubGroups) {
  const auto kernel = [](KernelContext& context, Span<const float> from, Span<float> to) {
    const float mine = from[context.globalIdx];
    to[context.globalIdx] = context.subGroupReduce(mine) + context.subGroupExclusiveScan(mine) +
                            context.subGroupShuffle(mine, context.laneIdx ^ 1) +
                            static_cast<float>(context.subGroupBallot(mine > 0.5F) % 7);
  };
  expectAgreement(TaskGraph("g").task("t", kernel, in, out), {"g.t", groupsOf(4096 - 4096 % 80, 80)});
}

INSTANTIATE_TEST_SUITE_P(Each, Graphs, testing::ValuesIn(devices()), nameOfDevice);

class Plans : public OnRunningDevice {};

HEDDLE_KERNEL void addIndex(Span<int> data) {
  for (const int i : parallel(data.size())) data[i] += i;
}

TEST_P(Plans, DataFollowsItsTasksBetweenDevices) {
  std::vector<int> data{10, 10, 10};
  ExecutionPlan plan(TaskGraph("g")
                         .task("a", addIndex, data)
                         .task("b", addIndex, data)
                         .task("c", addIndex, data)
                         .transferToHost(always, data)
                         .snapshot());
  plan.withDevice(emulator()).withDevice("g.b", GetParam()).withProfiler(ProfilerMode::Silent);
  EXPECT_GT(plan.execute().getProfilerResult().getTask("g.b").getDeviceKernelTime(), 0);
  EXPECT_THAT(data, testing::ElementsAre(10, 13, 16));
}

TEST_P(Plans, BatchesKeepTrueIndices) {
  std::vector<int> data(5000);
  ExecutionPlan(TaskGraph("g").task("t", addIndex, data).transferToHost(always, data).snapshot())
      .withDevice(GetParam())
      .withBatch("4KB")
      .execute();
  EXPECT_EQ(data, counting(5000));
}

TEST_P(Plans, AComparisonNamesTheFirstTaskThatDiffers) {
  std::vector<int> data(64), next(1), order(64);
  const auto draw = [](KernelContext& context, Span<int> ticket, Span<int> out) {
    out[context.atomicAdd(ticket[0], 1)] = context.globalIdx;
  };
  TaskGraph graph("g");
  graph.task("same", addIndex, data).task("draw", draw, next, order).task("later", addIndex, order);
  const GridScheduler scheduler("g.draw", groupsOf(64, 8));
  const Comparison comparison =
      compare(graph.snapshot(), scheduler, {GetParam()}, {.emulator = {.schedule = Schedule::Random}});
  EXPECT_EQ(comparison.devices.at(0).divergences.at(0).expected.task, "g.draw");
  EXPECT_EQ(comparison.devices[0].cause, Cause::Schedule);
  EXPECT_THAT(graph, AgreesOn(GetParam())
                         .withGridScheduler(scheduler)
                         .withOptions(CompareOptions{.emulator = {.schedule = Schedule::Random}}.withRule(
                             order, {.ignored = true})));
}

TEST(Comparison, BlamesTheSubGroupSize) {
  std::vector<int> out(64);
  const auto lanes = [](KernelContext& context, Span<int> data) {
    data[context.globalIdx] = context.subGroupReduce(1);
  };
  const Comparison comparison = compare(TaskGraph("g").task("t", lanes, out).snapshot(), {"g.t", groupsOf(64, 64)},
                                        {emulator({.subGroupSize = 64})});
  EXPECT_EQ(comparison.devices.at(0).cause, Cause::SubGroupSize);
}

INSTANTIATE_TEST_SUITE_P(Each, Plans, testing::ValuesIn(devices()), nameOfDevice);

}  // namespace
}  // namespace heddle::test
