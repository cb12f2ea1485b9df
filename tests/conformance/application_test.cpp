// What an application needs of the API, on each device.

#include <cmath>
#include <numeric>

#include "conformance/devices.hpp"

namespace heddle::test {
namespace {

using enum DataTransferMode;

class Application : public OnRunningDevice {
 protected:
  template <class... Graphs>
  static ExecutionPlan planOf(const Graphs&... graphs) {
    ExecutionPlan plan(graphs.snapshot()...);
    plan.withDevice(GetParam());
    if (GetParam().info().capabilities.checks) plan.withChecks();
    return plan;
  }
};

HEDDLE_KERNEL void addOneInto(Span<const int> from, Span<int> to) {
  for (const int i : parallel(to.size())) to[i] = from[i] + 1;
}

TEST_P(Application, AGraphRepeatsAndSwapsWithNoCopy) {
  std::vector<int> now{0, 10, 20};
  std::vector<int> next(3);
  TaskGraph graph("g");
  graph.deviceOnly(next)
      .task("t", addOneInto, now, next)
      .swapOnDevice(now, next)
      .repeat(5)
      .transferToHost(EveryExecution, now);
  ExecutionPlan plan = planOf(graph);
  const ExecutionResult result = plan.withProfiler(ProfilerMode::Silent).withWarmUpIterations(1).execute();
  EXPECT_THAT(now, testing::ElementsAre(5, 15, 25));
  EXPECT_EQ(result.rounds("g"), 5);
  EXPECT_EQ(result.getProfilerResult().getTotalBytesCopyIn(), 12);
  EXPECT_THAT(plan.execute().findings(), testing::IsEmpty());
  EXPECT_THAT(now, testing::ElementsAre(10, 20, 30));
}

TEST_P(Application, AGraphRepeatsUntilItsConditionHoldsOrItsRoundsAreUp) {
  std::vector<int> count{0};
  TaskGraph graph("g");
  graph.task("t", addOneInto, count, count).repeatUntil([&] { return count[0] == 7; }, 10, count);
  ExecutionPlan plan = planOf(graph);
  EXPECT_EQ(plan.execute().rounds("g"), 7);
  const ExecutionResult second = plan.execute();
  EXPECT_EQ(second.rounds("g"), 10);
  EXPECT_THAT(second.findings(), testing::IsEmpty());
  EXPECT_EQ(count[0], 17);
}

TEST_P(Application, APlanSwapsBeforeAndBetweenExecutions) {
  std::vector<int> a{1, 2};
  std::vector<int> b{100, 200};
  std::vector<int> longer(3);
  ExecutionPlan plan = planOf(TaskGraph("g").task("t", addOneInto, a, b).transferToHost(EveryExecution, b));
  plan.swapOnDevice(a, b).execute();
  EXPECT_THAT(b, testing::ElementsAre(101, 201));
  plan.swapOnDevice(a, b).execute();
  EXPECT_THAT(b, testing::ElementsAre(102, 202));
  EXPECT_THROW(plan.swapOnDevice(a, longer), Error);
  EXPECT_THROW(plan.swapOnDevice(slice(a, 0, 1), slice(b, 0, 1)), Error);
}

TEST_P(Application, AMappedArrayIsItsSourcesMemory) {
  std::vector<int> source{1, 2, 3, 4};
  std::vector<int> window{-1, -1};
  ExecutionPlan plan =
      planOf(TaskGraph("a").task("t", addOneInto, source, source),
             TaskGraph("b").task("t", addOneInto, window, window).transferToHost(EveryExecution, window));
  EXPECT_THROW(plan.mapOnDeviceMemoryRegion(window, source, 3, 0, 1), Error);
  plan.mapOnDeviceMemoryRegion(window, source, 1, 0, 1).execute().transferToHost(source);
  EXPECT_THAT(window, testing::ElementsAre(4, 5));
  EXPECT_THAT(source, testing::ElementsAre(2, 4, 5, 5));
  EXPECT_EQ(plan.getCurrentDeviceMemoryUsage(), 16);
}

TEST_P(Application, AMappedArrayFollowsItsSourceThroughSwapsAndMappings) {
  std::vector<int> now{1};
  std::vector<int> next{0};
  std::vector<int> near{0};
  std::vector<int> far{0};
  std::vector<int> out{0};
  ExecutionPlan plan = planOf(TaskGraph("a").task("t", addOneInto, now, next).swapOnDevice(now, next),
                              TaskGraph("b")
                                  .task("t", addOneInto, near, out)
                                  .task("u", addOneInto, far, out)
                                  .transferToHost(EveryExecution, out));
  plan.mapOnDeviceMemoryRegion(far, near, 0, 1, 1).mapOnDeviceMemoryRegion(near, now, 0, 0, 1);
  EXPECT_THROW(plan.mapOnDeviceMemoryRegion(now, far, 0, 1, 0), Error);
  for (const int expected : {3, 4, 5}) {
    plan.execute();
    EXPECT_EQ(out[0], expected);
  }
}

namespace own {
void normalize(Span<float> values) { values[0] = 1; }
}  // namespace own

TEST(Vectors, TheirFunctionsLeaveAKernelOfTheSameNameUnambiguous) {
  using namespace own;
  std::vector<float> values{5};
  ExecutionPlan(TaskGraph("g").task("t", normalize, values).transferToHost(EveryExecution, values).snapshot())
      .withDevice(emulator())
      .execute();
  EXPECT_EQ(values[0], 1);
}

TEST(Vectors, ALengthOverflowsOnlyWhereItMust) {
  for (const float unit : {0x1p-147F, 0x1p-80F, 1.0F, 0x1p70F, 0x1p125F})
    EXPECT_EQ(length(Float2{3 * unit, 4 * unit}), 5 * unit);
  for (const double unit : {0x1p-1070, 0x1p1020}) EXPECT_EQ(length(Vec<double, 2>{3 * unit, 4 * unit}), 5 * unit);
  EXPECT_EQ(length(Vec<half, 2>{300, 400}), 500);
}

TEST_P(Application, AnAsynchronousExecutionReadsItsValuesAtOnceAndTheNextWaitsForIt) {
  std::vector<int> values(1000);
  int step = 3;
  const auto add = [](Span<int> data, int by) {
    for (const int i : parallel(data.size())) data[i] += by;
  };
  ExecutionPlan plan =
      planOf(TaskGraph("g").task("t", add, values, std::ref(step)).transferToHost(EveryExecution, values));
  const PendingExecution first = plan.executeAsync();
  step = 10;
  const PendingExecution second = plan.executeAsync();
  EXPECT_TRUE(first.isReady());
  EXPECT_EQ(second.get().rounds("g"), 1);
  EXPECT_THAT(values, testing::Each(13));
  EXPECT_THROW(std::ignore = plan.withGridScheduler({"g.none", groupsOf(1, 1)}).executeAsync(), Error);
}

struct Box {
  Float2 low;
  Float2 high;
  char count;
};

struct Enclose {
  static constexpr Box identity{{1e9, 1e9}, {-1e9, -1e9}, 0};
  static Box apply(Box a, Box b) {
    return {min(a.low, b.low), max(a.high, b.high), static_cast<char>(a.count ^ b.count)};
  }
};

HEDDLE_KERNEL void survey(Span<const Float2> points, Reduce<Box, Enclose> box, Reduce<Indexed<float>, ArgMax> highest,
                          Reduce<Indexed<int>, ArgMin> none, Reduce<Float2, Sum> sum) {
  for (const int i : parallel(points.size())) {
    box.combine({points[i], points[i], 1});
    highest.combine({points[i].y, i});
    sum += Float2{points[i].x, 1};
    if (i < 0) none.combine({0, i});
  }
}

TEST_P(Application, AReduceTakesAnOperatorAndATypeOfOnesOwn) {
  std::vector<Float2> points(70001, {1, 0});
  points[5] = {-3, NAN};
  points[69000] = points[300] = {2, 9};
  std::vector<Box> box(1);
  std::vector<Indexed<float>> highest(1);
  std::vector<Indexed<int>> none(1);
  std::vector<Float2> sum(1);
  planOf(TaskGraph("g")
             .task("t", survey, points, box, highest, none, sum)
             .transferToHost(EveryExecution, box, highest, none, sum))
      .execute();
  EXPECT_EQ(box[0].low, (Float2{-3, 0}));
  EXPECT_EQ(box[0].high, (Float2{2, 9}));
  EXPECT_EQ(box[0].count, 1);
  EXPECT_EQ(highest[0].value, 9);
  EXPECT_EQ(highest[0].index, 300);
  EXPECT_EQ(none[0].index, -1);
  EXPECT_EQ(sum[0], (Float2{69999, 70001}));
}

TEST_P(Application, VectorsAndMatricesHaveTheirUsualFunctions) {
  std::vector<Float3> results{{3, 0, 4}, {0, 1, 0}, {}, {}, {}};
  std::vector<Vec<int, 5>> fives{{1, 2, 3, 4, 5}, {}};
  const Mat<float, 3> turn{{{0, -1, 0}, {1, 0, 0}, {0, 0, 2}}};
  const auto compute = [turn](Span<Float3> v, Span<Vec<int, 5>> five) {
    v[2] = cross(v[0], v[1]);
    v[3] = clamp(v[0] * length(v[0]), 1, 16) + normalize(Float3{}) + normalize(v[1] * 4);
    v[4] = (transpose(turn) * turn + Mat<float, 3>::identity()) * v[0];
    five[1] = max(five[0], 3) * dot(five[0], five[0]);
  };
  planOf(TaskGraph("g").task("t", compute, results, fives).transferToHost(EveryExecution, results, fives)).execute();
  EXPECT_EQ(results[2], (Float3{-4, 0, 3}));
  EXPECT_EQ(results[3], (Float3{15, 2, 16}));
  EXPECT_EQ(results[4], (Float3{6, 0, 20}));
  EXPECT_EQ(fives[1], (Vec<int, 5>{165, 165, 165, 220, 275}));
}

TEST_P(Application, BFloat16RoundsToEven) {
  BFloat16Array values = BFloat16Array::fromElements({256, 258, 3e38F});
  const auto grow = [](Span<bfloat16> data, bfloat16 by) {
    for (const int i : parallel(data.size())) data[i] += by;
  };
  planOf(TaskGraph("g").task("t", grow, values, 1).transferToHost(EveryExecution, values)).execute();
  EXPECT_EQ(values[0], 256);
  EXPECT_EQ(values[1], 260);
  EXPECT_EQ(values[2], 0x1.c4p127F);
}

TEST_P(Application, ShufflesKeepTheirOwnValuePastTheEndInGroupsOfAnyShape) {
  std::vector<Int3> out(2 * 75);
  const auto shuffle = [](KernelContext& context, Span<Int3> data) {
    const int me = (context.localIdz * 3 + context.localIdy) * 5 + context.localIdx;
    data[context.groupIdy * 75 + me] = {context.subGroupShuffleDown(me, 3), context.subGroupShuffleUp(me, 1),
                                        context.subGroupShuffleXor(me, 1)};
  };
  WorkerGrid3D grid(5, 6, 5);
  grid.setLocalWork(5, 3, 5);
  unlessExcused(GetParam(), [&] {
    planOf(TaskGraph("g").task("t", shuffle, out).transferToHost(EveryExecution, out))
        .withGridScheduler({"g.t", grid})
        .execute();
    const auto lanes = static_cast<int>(GetParam().info().limits.subGroupSize);
    for (int me = 0; me < 75; ++me) {
      const auto from = [&](int other) { return other >= 0 && other < 75 && other / lanes == me / lanes ? other : me; };
      EXPECT_EQ(out[75 + me], (Int3{from(me + 3), from(me - 1), from(me ^ 1)})) << me;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Each, Application, testing::ValuesIn(devices()), nameOfDevice);

TEST(NamedArrays, FindingsAndRefusalsUseTheirNames) {
  std::vector<int> shorter(2);
  std::vector<int> longer(3);
  ExecutionPlan plan(TaskGraph("g").nameArray(shorter, "pressure").task("t", addOneInto, shorter, longer).snapshot());
  const auto messageOf = [&] { return plan.withChecks().execute(); };
  EXPECT_THAT(messageOf, testing::ThrowsMessage<CheckFailure>(mentions({"'from' is the array 'pressure'"})));
  shorter.resize(1000);
  EXPECT_THAT(messageOf, testing::ThrowsMessage<Error>(mentions({"'pressure' was resized"})));
}

TEST(Half, ConvertsAsTheCompilersOwnTypeDoes) {
#ifdef __FLT16_MAX__
  for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
    const auto value = static_cast<float>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits)));
    ASSERT_EQ(std::bit_cast<unsigned>(detail::heddleFromHalf(bits)), std::bit_cast<unsigned>(value));
    const double tie = (double{value} + detail::heddleFromHalf(bits + 1)) / 2;
    for (const double near :
         {double{value}, tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie), value * 1e9, value * 1e-9})
      ASSERT_EQ(detail::heddleToHalf(near), std::bit_cast<std::uint16_t>(static_cast<_Float16>(near))) << near;
  }
#else
  GTEST_SKIP() << "this compiler has no _Float16";
#endif
}

}  // namespace
}  // namespace heddle::test
