#include <latch>
#include <nlohmann/json.hpp>
#include <thread>

#include "support/task_run.hpp"

namespace heddle::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class Plans : public testing::Test {
 protected:
  Plans() {
    graph.transferToDevice(always, data)
        .task("first", program.kernel("add"), data, 1)
        .task("second", program.kernel("add"), data, 10)
        .transferToHost(always, data);
    scheduler.addWorkerGrid("g.second", grid);
  }

  ExecutionPlan planned() {
    ExecutionPlan plan(graph.snapshot());
    plan.withGridScheduler(scheduler);
    return plan;
  }

  static std::string printedBy(ExecutionPlan& plan) {
    testing::internal::CaptureStdout();
    plan.execute();
    return testing::internal::GetCapturedStdout();
  }

  const Program program = Program::fromSource(
      "#ifndef TIMES\n#define TIMES 1\n#endif\nkernel void add(global int* x, int n) { x[get_global_id(0)] += TIMES * "
      "n; }",
      Language::OpenCL);
  std::vector<int> data = std::vector<int>(4);
  WorkerGrid1D grid{4};
  GridScheduler scheduler{"g.first", grid};
  TaskGraph graph{"g"};
};

TEST_F(Plans, AnAnalysisSumsEachKernelsLaunchesOfOneExecution) {
  ExecutionPlan plan = planned();
  plan.withAnalysis().execute();
  const std::vector<Analysis> analyses = plan.execute().analyses();
  ASSERT_EQ(analyses.size(), 1);
  EXPECT_EQ(analyses[0].launches, 2);
  EXPECT_EQ(analyses[0].distinctBytes, 2 * sizeof(int) * data.size());
  EXPECT_THAT(data, Each(22));
  EXPECT_THAT(plan.withoutAnalysis().execute().analyses(), testing::IsEmpty());
  EXPECT_THAT(refusalOf([&] { plan.withAnalysis().withChecks().execute(); }), mentions({"a run of their own"}));
}

TEST_F(Plans, FollowAGridThatChangesAndCompileAndAllocateOnce) {
  std::vector<unsigned long> address(1);
  graph
      .task(
          "where",
          Program::fromSource("kernel void k(global ulong* out) { *out = (ulong)out; }", Language::OpenCL).kernel("k"),
          address)
      .transferToHost(always, address);
  scheduler.addWorkerGrid("g.where", WorkerGrid1D(1));
  ExecutionPlan plan = planned();
  EXPECT_GT(plan.withProfiler(ProfilerMode::Silent).execute().getProfilerResult().getCompileTime(), 0);
  const unsigned long first = address[0];
  grid.setGlobalWork(1);
  grid.setGlobalOffset(2);
  EXPECT_EQ(plan.execute().getProfilerResult().getCompileTime(), 0);
  EXPECT_THAT(data, ElementsAre(11, 11, 22, 11));
  EXPECT_EQ(address[0], first);
}

TEST_F(Plans, AMisuseLeavesTheDataAsItWasAndThePlanUsable) {
  ExecutionPlan plan = planned();
  const auto expectRefusal = [&](const std::function<void()>& misuse, const std::vector<std::string>& parts,
                                 const std::function<void()>& remedy) {
    data.assign(4, 0);
    misuse();
    EXPECT_THAT(refusalOf([&] { plan.execute(); }), mentions(parts));
    EXPECT_THAT(data, Each(0));
    remedy();
    plan.execute();
    EXPECT_THAT(data, Each(11));
  };
  const auto reschedule = [&] { plan.withGridScheduler(scheduler); };
  expectRefusal([&] { plan.withGridScheduler({"g.frist", grid}); }, {"'g.frist'", "did you mean 'g.first'"},
                reschedule);
  expectRefusal([&] { plan.withGridScheduler({"g.first", grid}); }, {"task 'g.second' has no grid"}, reschedule);
  expectRefusal([&] { plan.withoutGridScheduler(); }, {"task 'g.first' has no grid"}, reschedule);
  expectRefusal([&] { grid.setLocalWork(3); }, {"task 'g.first'", "pad the global size to 6"},
                [&] { grid.setLocalWorkToNull(); });
  expectRefusal([&] { grid.setLocalWork(2048); }, {"limit of 1024"}, [&] { grid.setLocalWork(2); });
  expectRefusal([&] { plan.withMemoryLimit(15); }, {"needs 16 bytes", "limit is 15", "withBatch"},
                [&] { plan.withMemoryLimit("1KB"); });
  expectRefusal([&] { plan.withBatch(4); }, {"one group needs 8 bytes"}, [&] { plan.withBatch(8); });
  expectRefusal([&] { plan.withCompilerFlags("-DTIMES=?"); }, {"source.cl:4", "error"},
                [&] { plan.withoutCompilerFlags(); });
  EXPECT_THAT(refusalOf([&] { plan.withDevice("g.secnd", emulator()); }), mentions({"did you mean 'g.second'"}));
}

TEST_F(Plans, CompilerFlagsGoToTheirOwnBackend) {
  planned().withCompilerFlags("emulator", "-DTIMES=2").withCompilerFlags("opencl", "-no-such-flag").execute();
  EXPECT_THAT(data, Each(22));
}

TEST_F(Plans, DataFollowsTasksBetweenDevices) {
  ExecutionPlan plan = planned();
  const ProfilerResult profile =
      plan.withDevice("g.second", emulator()).withProfiler(ProfilerMode::Silent).execute().getProfilerResult();
  EXPECT_THAT(data, Each(11));
  EXPECT_EQ(profile.getTask("g.first").getTotalBytesCopyIn(), 16);
  EXPECT_EQ(profile.getTask("g.second").getTotalBytesCopyIn(), 16);
  EXPECT_EQ(profile.getTask("g.second").getTotalBytesCopyOut(), 32);
  EXPECT_EQ(plan.getCurrentDeviceMemoryUsage(), 32);
  plan.withDevice(ExecutionPlan::getDevice(0, 0)).execute();
  EXPECT_EQ(plan.getCurrentDeviceMemoryUsage(), 16);
  EXPECT_EQ(ExecutionPlan::getDevice("emulator", 0), devices().front());
  EXPECT_THAT(refusalOf([] { ExecutionPlan::getDevice(9, 0); }), mentions({"no backend 9"}));
}

TEST(Plan, WhatOnlyADeviceHoldsSurvivesAMoveAndNotAFree) {
  std::vector<int> count(1), shown(1);
  ExecutionPlan plan(TaskGraph("g")
                         .task(
                             "t", [](Span<int> n, Span<int> out) { out[0] = ++n[0]; }, count, shown)
                         .transferToHost(always, shown)
                         .snapshot());
  plan.execute();
  plan.withDevice(emulator()).execute();
  EXPECT_EQ(shown[0], 2);
  EXPECT_EQ(plan.freeDeviceMemory().getCurrentDeviceMemoryUsage(), 0);
  plan.execute();
  EXPECT_EQ(shown[0], 1);
}

TEST_F(Plans, PreCompilationRunsNothingAndLeavesNothingToCompile) {
  ExecutionPlan plan(graph.snapshot());
  plan.withPreCompilation().withGridScheduler(scheduler);
  EXPECT_THAT(data, Each(0));
  EXPECT_EQ(plan.getCurrentDeviceMemoryUsage(), 0);
  EXPECT_EQ(plan.withProfiler(ProfilerMode::Silent).execute().getProfilerResult().getCompileTime(), 0);
  const ProgramKernel broken = Program::fromSource("kernel void k() { nope; }", Language::OpenCL).kernel("k");
  EXPECT_THROW(ExecutionPlan(TaskGraph("g").task("t", broken).snapshot()).withPreCompilation(), CompileError);
}

TEST(Plan, WarmUpRunsAndLeavesNoTrace) {
  static int calls = 0;
  std::vector<int> state{5, 0};
  const Program program = Program::fromSource(
      "__device__ int runs; __global__ void k(int* x) { x[0] *= 2; x[1] = ++runs; printf(\"run\"); }", Language::Cuda);
  TaskGraph graph("g");
  graph.task("t", program.kernel("k"), state).task("count", [] { ++calls; }).transferToHost(always, state);
  ExecutionPlan plan(graph.snapshot());
  plan.withGridScheduler({"g.t", WorkerGrid1D(1)}).withProfiler(ProfilerMode::Silent);
  testing::internal::CaptureStdout();
  EXPECT_EQ(plan.withWarmUpIterations(3).execute().getProfilerResult().getTotalBytesCopyIn(), 8);
  EXPECT_THAT(state, ElementsAre(10, 1));
  plan.withWarmUpIterations(2).execute();
  EXPECT_THAT(state, ElementsAre(20, 2));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "runrun");
  EXPECT_EQ(calls, 7);
}

TEST(Plan, IndependentTasksOverlapAndDependentOnesWait) {
  // Each waits for the other, so the test ends only if both run at once.
  static std::latch bothRunning(2);
  const auto meet = [](Span<const int> in, Span<int> out) {
    bothRunning.arrive_and_wait();
    out[0] = in[0] + 1;
  };
  std::vector<int> in{1}, left(1), right(1);
  TaskGraph graph("g");
  graph.task("left", meet, in, left)
      .task("right", meet, in, right)
      .task("join", [](Span<const int> a, Span<int> b) { b[0] *= 10 * a[0]; }, left, right);
  ExecutionPlan plan(graph.transferToHost(always, right).snapshot());
  plan.withDevice("g.right", emulator()).withDevice("g.join", emulator()).withConcurrentDevices().execute();
  EXPECT_THAT(right, ElementsAre(40));
}

TEST(Plan, AFindingOnOneOfSeveralDevicesIsThrownAndNothingIsCopiedBack) {
  std::vector<int> a{1}, b{1};
  TaskGraph graph("g");
  graph.task(
           "good", [](Span<int> x) { x[0] = 2; }, a)
      .task(
          "bad", [](Span<int> x) { x[1] = 2; }, b)
      .transferToHost(always, a, b);
  ExecutionPlan plan(graph.snapshot());
  EXPECT_THAT(refusalOf([&] { plan.withDevice("g.bad", emulator()).withConcurrentDevices().execute(); }),
              mentions({"task 'g.bad'", "index 1"}));
  EXPECT_THAT(a, ElementsAre(1));
}

TEST_F(Plans, OnDifferentThreadsDoNotDisturbEachOther) {
  std::array<std::vector<int>, 4> arrays;
  {
    std::vector<std::jthread> threads;
    threads.reserve(arrays.size());
    for (std::vector<int>& own : arrays) {
      threads.emplace_back([&] {
        own.resize(4096);
        const auto increment = [](KernelContext& context, Span<int> all) {
          all[context.globalIdx] += context.subGroupReduce(1);
        };
        ExecutionPlan plan(TaskGraph("g")
                               .task("first", program.kernel("add"), own, 1)
                               .task("second", increment, own)
                               .transferToHost(always, own)
                               .snapshot());
        GridScheduler grids("g.first", WorkerGrid1D(4096));
        grids.addWorkerGrid("g.second", groupsOf(4096, 32));
        for (int round = 0; round < 5; ++round) plan.withGridScheduler(grids).execute();
      });
    }
  }
  EXPECT_THAT(arrays, Each(Each(5 * 33)));
}

TEST_F(Plans, TheProfileIsZeroWhenOffAndAddsUpWhenOn) {
  ExecutionPlan plan = planned();
  const ProfilerResult off = plan.execute().getProfilerResult();
  EXPECT_EQ(off.getTotalTime() + off.getDeviceKernelTime() + off.getTask("g.first").getDeviceWriteTime(), 0);

  const ProfilerResult on = plan.withProfiler(ProfilerMode::Silent).execute().getProfilerResult();
  EXPECT_THAT(on.getTasks(), ElementsAre("g.first", "g.second"));
  EXPECT_EQ(on.getDeviceKernelTime(),
            on.getTask("g.first").getDeviceKernelTime() + on.getTask("g.second").getDeviceKernelTime());
  EXPECT_GE(on.getTotalTime(), on.getDeviceKernelTime() + on.getDeviceWriteTime() + on.getDeviceReadTime());
  EXPECT_GT(on.getDeviceKernelTime(), 0);

  const auto json = nlohmann::json::parse(on.toJson());
  EXPECT_EQ(json["kernel_ns"], on.getDeviceKernelTime());
  EXPECT_EQ(json["tasks"][1]["name"], "g.second");
  EXPECT_EQ(json["tasks"][1]["bytes_out"], 16);
  std::vector<std::string> slices;
  const auto trace = nlohmann::json::parse(on.toTrace());
  for (const auto& event : trace["traceEvents"]) {
    if (event["ph"] == "X" && event["ts"] >= 0 && event["dur"] >= 0) slices.push_back(event["name"]);
  }
  EXPECT_THAT(slices, ElementsAre("write g.first", "g.first", "g.second", "read g.second"));
}

TEST_F(Plans, PrintWhatTheyAreAskedTo) {
  ExecutionPlan plan = planned();
  EXPECT_THAT(printedBy(plan.withProfiler(ProfilerMode::Console)), mentions({"kernel ms", "g.second", "emulator"}));
  EXPECT_THAT(printedBy(plan.withoutProfiler().withThreadInfo()),
              mentions({"task g.first on emulator: global 4, local 4, groups 1, offset 0\n"}));
  EXPECT_THAT(printedBy(plan.withoutThreadInfo().withPrintKernel()), mentions({"// task g.first", "kernel void add("}));
  EXPECT_EQ(printedBy(plan), "");
}

}  // namespace
}  // namespace heddle::test
