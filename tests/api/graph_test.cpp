// What a graph copies, and when: by the values and by the profiler's byte counts.

#include "support/task_run.hpp"

namespace heddle::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Pair;

HEDDLE_KERNEL void addTo(Span<const int> in, Span<int> out) {
  for (const int i : parallel(in.size())) out[i] += in[i];
}

class Transfers : public testing::Test {
 protected:
  static ExecutionPlan profiled(const TaskGraph& graph) {
    ExecutionPlan plan(graph.snapshot());
    plan.withProfiler(ProfilerMode::Silent);
    return plan;
  }

  /// In, and out.
  static std::pair<std::uint64_t, std::uint64_t> bytesOf(const ExecutionResult& result) {
    return {result.getProfilerResult().getTotalBytesCopyIn(), result.getProfilerResult().getTotalBytesCopyOut()};
  }

  std::vector<int> in{1, 2};
  std::vector<int> out{10, 20, 30};
  TaskGraph graph{"g"};
};

TEST_F(Transfers, FirstExecutionCopiesOnceEachWay) {
  ExecutionPlan plan = profiled(graph.transferToDevice(once, in).task("t", addTo, in, out).transferToHost(once, out));
  EXPECT_THAT(bytesOf(plan.execute()), Pair(20, 12));
  in[0] = 100;
  ExecutionResult second = plan.execute();
  EXPECT_THAT(bytesOf(second), Pair(0, 0));
  EXPECT_THAT(out, ElementsAre(11, 22, 30));
  second.transferToHost(out);
  EXPECT_THAT(out, ElementsAre(12, 24, 30));
}

TEST_F(Transfers, EveryExecutionCopiesEachTime) {
  ExecutionPlan plan =
      profiled(graph.transferToDevice(always, in).task("t", addTo, in, out).transferToHost(always, out));
  const ExecutionResult first = plan.execute();
  in[0] = 100;
  EXPECT_THAT(bytesOf(plan.execute()), Pair(8, 12));
  EXPECT_THAT(out, ElementsAre(111, 24, 30));
  EXPECT_THAT(bytesOf(first), Pair(20, 12));
}

TEST_F(Transfers, UnderDemandCopiesOnlyWhatIsAskedFor) {
  ExecutionPlan plan =
      profiled(graph.transferToDevice(onDemand, in).task("t", addTo, in, out).transferToHost(onDemand, out));
  EXPECT_THAT(refusalOf([&] { plan.execute(); }), mentions({"'g.t'", "under demand", "transferToDevice"}));
  ExecutionResult first = plan.transferToDevice(in).execute();
  EXPECT_THAT(bytesOf(first), Pair(20, 0));
  EXPECT_THAT(bytesOf(first.transferToHost(slice(out, 1, 1))), Pair(20, 4));
  EXPECT_THAT(out, ElementsAre(10, 22, 30));

  in = {100, 200};
  EXPECT_THAT(bytesOf(plan.transferToDevice(std::span(in).first(1)).execute().transferToHost(out)), Pair(4, 12));
  EXPECT_THAT(out, ElementsAre(111, 24, 30));
  EXPECT_THAT(refusalOf([&] { first.transferToHost(out); }), mentions({"executed again"}));
  std::vector<int> stranger(1);
  EXPECT_THAT(refusalOf([&] { plan.execute().transferToHost(stranger); }),
              mentions({"no graph of the plan has this array"}));
  EXPECT_THAT(refusalOf([&] { [&] { return profiled(graph).transferToDevice(in).execute(); }().transferToHost(out); }),
              mentions({"is gone"}));
}

TEST_F(Transfers, AnIntermediateStaysOnTheDeviceAndMayStartUnwritten) {
  std::vector<int> middle{5, 5};
  const auto fillFirst = [](Span<int> all) { all[0] = 7; };
  ExecutionPlan plan = profiled(
      graph.deviceOnly(middle).task("a", fillFirst, middle).task("b", addTo, middle, out).transferToHost(always, out));
  EXPECT_THAT(bytesOf(plan.execute()), Pair(12, 12));
  EXPECT_THAT(out, ElementsAre(17, 19, 30));
  EXPECT_THAT(middle, Each(5));
  EXPECT_THAT(refusalOf([&] { graph.transferToDevice(once, middle); }), mentions({"deviceOnly", "transferToDevice"}));
}

TEST_F(Transfers, SlicesArePartsOfOneDeviceArray) {
  std::vector<int> data{1, 2, 3, 4};
  graph.transferToDevice(always, slice(data, 0, 1))
      .task("a", addTo, slice(data, 0, 2), slice(data, 2, 2))
      .task("b", addTo, std::span(data).subspan(1), out);
  ExecutionPlan plan = profiled(graph.transferToHost(always, out));
  EXPECT_THAT(bytesOf(plan.execute()), Pair(28, 12));
  EXPECT_THAT(out, ElementsAre(12, 24, 36));
  EXPECT_THAT(bytesOf(plan.execute()), Pair(4, 12));
}

TEST_F(Transfers, AConsumerUsesWhatAnotherGraphPersisted) {
  std::vector<int> total(3), unshared(3);
  graph.task("t", addTo, in, out).persistOnDevice(out);
  TaskGraph consumer("consumer");
  consumer.consumeFromDevice("g", out).task("t", addTo, out, total).transferToHost(always, total);
  TaskGraph stranger("stranger");
  stranger.task("t", addTo, out, unshared).transferToHost(always, unshared);
  ExecutionPlan plan(graph.snapshot(), consumer.snapshot(), stranger.snapshot());
  plan.withProfiler(ProfilerMode::Silent);

  EXPECT_THAT(refusalOf([&] { plan.withGraph(1).execute(); }), mentions({"'consumer'", "has not run"}));
  EXPECT_THAT(bytesOf(plan.withGraph(0).execute()), Pair(20, 0));
  EXPECT_THAT(bytesOf(plan.withGraph(1).execute()), Pair(12, 12));
  EXPECT_THAT(total, ElementsAre(11, 22, 30));
  plan.withAllGraphs().execute();
  EXPECT_THAT(total, ElementsAre(23, 46, 60));
  EXPECT_THAT(unshared, ElementsAre(10, 20, 30));
  EXPECT_THAT(refusalOf([&] { plan.withGraph(3); }), mentions({"no graph 3"}));
  EXPECT_THAT(refusalOf([&] { ExecutionPlan(consumer.snapshot()).execute(); }), mentions({"persistOnDevice"}));
}

TEST_F(Transfers, UnderDemandAllThatATaskUsesMustHaveBeenSent) {
  ExecutionPlan plan =
      profiled(graph.transferToDevice(onDemand, out).task("t", addTo, in, out).transferToHost(always, out));
  EXPECT_THAT(refusalOf([&] { plan.transferToDevice(slice(out, 0, 2)).execute(); }), mentions({"not all of it"}));
  EXPECT_THAT(refusalOf([&] { plan.withMemoryLimit(4).transferToDevice(slice(out, 2, 1)).execute(); }),
              mentions({"memory limit"}));
  EXPECT_EQ(plan.getCurrentDeviceMemoryUsage(), 0);
  plan.withoutMemoryLimit().execute();
  EXPECT_THAT(out, ElementsAre(11, 22, 30));
}

TEST_F(Transfers, OnDemandCopiesReachEveryGraphsPartAndTakeWhatWasWritten) {
  std::vector<int> seen(3);
  graph.task("t", addTo, slice(in, 0, 1), slice(out, 1, 1));
  TaskGraph reader("reader");
  ExecutionPlan plan(graph.snapshot(), reader.task("t", addTo, out, seen).snapshot());
  plan.execute().transferToHost(out);
  EXPECT_THAT(out, ElementsAre(10, 21, 30));
  in[0] = 100;
  plan.transferToDevice(in).execute().transferToHost(out);
  EXPECT_THAT(out, ElementsAre(10, 121, 30));
}

TEST_F(Transfers, ConsumingLessThanAGraphUsesIsRefused) {
  graph.task("t", addTo, in, out).persistOnDevice(out);
  TaskGraph consumer("consumer");
  consumer.consumeFromDevice(slice(out, 0, 1)).task("t", addTo, in, out);
  EXPECT_THAT(refusalOf([&] { ExecutionPlan(graph.snapshot(), consumer.snapshot()).execute(); }),
              mentions({"'consumer'", "consume all of it"}));
}

TEST_F(Transfers, WarmUpHandsDataOnThroughTheHostAndThenPutsItBack) {
  graph.transferToDevice(always, out).task("t", addTo, in, out).transferToHost(always, out);
  TaskGraph next("next");
  next.transferToDevice(always, out)
      .task(
          "t",
          [](Span<const int> all) {
            if (all[0] == 10) throw Error("stale");
          },
          out);
  ExecutionPlan(graph.snapshot(), next.snapshot()).withWarmUpIterations(2).execute();
  EXPECT_THAT(out, ElementsAre(11, 22, 30));
}

TEST_F(Transfers, ASnapshotIgnoresLaterEditsAndKeepsItsArraysAlive) {
  const ImmutableTaskGraph snapshot =
      graph.task("t", addTo, IntArray::fromElements({1, 1, 1}), out).transferToHost(always, out).snapshot();
  graph.task("again", addTo, in, out);
  EXPECT_THAT(refusalOf([&] { graph.task("t", addTo, in, out); }), mentions({"already has a task 't'"}));
  ExecutionPlan(snapshot).execute();
  EXPECT_THAT(out, ElementsAre(11, 21, 31));
}

TEST_F(Transfers, AVectorThatHasMovedItsElementsIsRefused) {
  ExecutionPlan plan = profiled(graph.task("t", addTo, in, out));
  in.swap(out);
  EXPECT_THAT(refusalOf([&] { plan.execute(); }), mentions({"argument 1 of g.t", "swapped"}));
}

TEST_F(Transfers, AValueInARefIsReadAtEachExecution) {
  long step = 1;
  ExecutionPlan plan = profiled(
      graph.task(
               "t", [](Span<int> all, int by, int fixed) { all[0] += by * fixed; }, out, std::ref(step), step)
          .transferToHost(always, out));
  for (; step < 4; ++step) plan.execute();
  EXPECT_EQ(out[0], 16);
  step = 1L << 40;
  EXPECT_THAT(refusalOf([&] { plan.execute(); }), mentions({"task 'g.t'", "1099511627776", "type int"}));
}

TEST(TextKernels, TakeLocalMemorySharedBytesSymbolsAndSlices) {
  std::vector<int> data = counting(4);
  const Program openCl =
      Program::fromSource(
          "kernel void k(global int* x, local int* stage, global int* none, int add) { int l = get_local_id(0);"
          " stage[l] = x[l]; barrier(CLK_LOCAL_MEM_FENCE); x[l] = stage[1 - l] + add + STEP + (none != 0); }",
          Language::OpenCL)
          .withBuildOptions("-DSTEP=10", "emulator");
  runTask({groupsOf(2, 2)}, openCl.kernel("k"), slice(data, 1, 2), LocalBytes{8}, nullptr, 100);
  EXPECT_THAT(data, ElementsAre(0, 112, 111, 3));
  EXPECT_THAT(refusalOf([&] { runTask({groupsOf(2, 2)}, openCl.kernel("k"), data, LocalBytes{8}, nullptr, 1.5F); }),
              mentions({"task 'g.t'", "argument 4", "type float"}));

  const std::vector<float> weights{2, 3};
  std::vector<float> total{1};
  const Program cuda = Program::fromSource(
      "__constant__ float weights[2]; __device__ float total;\ntemplate <int N> __global__ void k() {"
      " extern __shared__ float stage[]; stage[threadIdx.x] = N * weights[threadIdx.x]; atomicAdd(&total, "
      "stage[threadIdx.x]); }",
      Language::Cuda);
  TaskGraph graph("g");
  graph.task("t", cuda.kernel("k<10>"), SharedBytes{8}, symbol("weights", weights), symbol("total", total))
      .transferToHost(always, total);
  ExecutionPlan(graph.snapshot()).withGridScheduler({"g.t", groupsOf(2, 2)}).execute();
  EXPECT_THAT(total, ElementsAre(51));
}

}  // namespace
}  // namespace heddle::test
