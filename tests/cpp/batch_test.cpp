#include <cmath>

#include "support/task_run.hpp"

namespace heddle::test {
namespace {

struct Pair {
  int first, second;
};

HEDDLE_KERNEL void label(Span<const short> in, Span<const int> table, Span<Pair> out) {
  for (const int i : parallel(in.size())) out[i].second += i + in[i] * table[i % 3] + static_cast<int>(in.size());
}

HEDDLE_KERNEL void gather(KernelContext& context, Span<const Pair> in, Span<long> out) {
  if (context.globalIdx < static_cast<int>(out.size()))
    out[context.globalIdx] = in[context.globalIdx].second + context.groupIdx + context.numGroupsX;
}

TEST(Batch, GivesTheUnbatchedResultInLessMemory) {
  std::vector<short> in = counting<short>(10007);
  const std::vector<int> table{1, 2, 3};
  std::vector<Pair> pairs(in.size(), {5, 6});
  std::vector<long> whole(in.size()), batched(in.size());
  const auto planFor = [&](std::vector<long>& out) {
    TaskGraph graph("g");
    graph.deviceOnly(out)
        .task("label", label, in, table, pairs)
        .task("gather", gather, pairs, out)
        .transferToHost(always, out);
    ExecutionPlan plan(graph.snapshot());
    plan.withGridScheduler({"g.gather", groupsOf(10007, 100)});
    return plan;
  };
  ExecutionPlan plain = planFor(whole);
  ExecutionPlan streamed = planFor(batched);
  streamed.withBatch("8KB").withMemoryLimit("17KB");
  for (int execution = 0; execution < 2; ++execution) {
    plain.execute();
    streamed.execute();
    EXPECT_EQ(batched, whole);
    // What was sent once stays as it was sent.
    in[9] = -1;
  }
  EXPECT_EQ(whole.back(), 6 + 2 * (10006 + 10006 * 2 + 10007) + 100 + 101);
  EXPECT_EQ(streamed.getCurrentDeviceMemoryUsage(), 2 * 8192 + 12);
  plain.execute();
  streamed.withoutBatch().withoutMemoryLimit().execute();
  EXPECT_EQ(batched, whole);
}

TEST(Batch, StreamsKernelsFromTextAndCountsTheirBytes) {
  for (const Program& program :
       {Program::fromSource(
            "kernel void k(global const int* in, global int* out) { size_t i = get_global_id(0); out[i] = in[i] + i; }",
            Language::OpenCL),
        Program::fromSource("__global__ void k(int* in, int* out) { int i = blockIdx.x * blockDim.x + threadIdx.x; "
                            "out[i] = in[i] + i; }",
                            Language::Cuda)}) {
    std::vector<int> in(1000, 0), out(1000);
    ExecutionPlan plan(TaskGraph("g").task("t", program.kernel("k"), in, out).transferToHost(always, out).snapshot());
    const ProfilerResult profile = plan.withGridScheduler({"g.t", groupsOf(1000, 100)})
                                       .withBatch(1300)
                                       .withProfiler(ProfilerMode::Silent)
                                       .execute()
                                       .getProfilerResult();
    EXPECT_EQ(out, counting(1000));
    EXPECT_EQ(std::ranges::count(profile.getEvents(), ProfilerEvent::Kind::Kernel, &ProfilerEvent::kind), 4);
    EXPECT_EQ(profile.getTotalBytesCopyIn(), 8000);
    EXPECT_EQ(profile.getTotalBytesCopyOut(), 4000);
  }
}

TEST(Batch, RunsTheLastGroupOfAnUnevenGrid) {
  Program program = Program::fromSource("kernel void k(global int* out) { out[get_global_id(0)] = get_global_id(0); }",
                                        Language::OpenCL);
  program.withBuildOptions("-cl-std=CL2.0");
  std::vector<int> out(1000);
  ExecutionPlan(TaskGraph("g").task("t", program.kernel("k"), out).transferToHost(always, out).snapshot())
      .withGridScheduler({"g.t", groupsOf(1000, 64)})
      .withBatch(1300)
      .execute();
  EXPECT_EQ(out, counting(1000));
}

TEST(Batch, WarnsOfUnwrittenElementsThatAResultFetches) {
  std::vector<int> out(8);
  const auto half = [](Span<int> to) {
    for (const int i : parallel(4)) to[i] = i;
  };
  ExecutionPlan plan(TaskGraph("g")
                         .deviceOnly(out)
                         .task("t", half, out)
                         .transferToHost(DataTransferMode::UnderDemand, out)
                         .snapshot());
  ExecutionResult result = plan.withChecks({.echo = false}).execute();
  result.transferToHost(out);
  ASSERT_EQ(result.findings().size(), 1);
  EXPECT_THAT(result.findings()[0].message, mentions({"fetches unwritten elements", "16 of 32 bytes"}));
}

TEST(Batch, RefusesWhatItCannotShowToBeRight) {
  std::vector<int> data = counting(4000), out(4000);
  const auto refusalFor = [&](auto kernel, auto&& second, const char* size = "4KB") {
    ExecutionPlan plan(TaskGraph("g").task("t", kernel, data, second).transferToHost(always, data, out).snapshot());
    std::string refusal = refusalOf([&] { plan.withBatch(size).execute(); });
    EXPECT_EQ(data, counting(4000));
    return refusal;
  };
  const auto copy = [](Span<int> a, Span<int> b) {
    for (const int i : parallel(b.size())) a[i] = b[i];
  };
  EXPECT_THAT(refusalFor(
                  [](Span<int> a, Span<int> b) {
                    for (const int i : parallel(3999)) b[i] = a[i + 1];
                  },
                  out),
              mentions({"task 'g.t' cannot run in batches", "'a'", "more of it than its own"}));
  EXPECT_THAT(refusalFor(
                  [](Span<int> a, Reduce<int, Sum> sum) {
                    for (const int i : parallel(a.size())) sum += a[i];
                  },
                  out),
              mentions({"Reduce"}));
  EXPECT_THAT(refusalFor(copy, slice(data, 1, 3999)), mentions({"overlaps"}));
  EXPECT_THAT(refusalFor(copy, out, "100B"), mentions({"one group needs 1024 bytes"}));
  for (const char* size : {"", "0MB", "-1MB", "12 parsecs", "MB"})
    EXPECT_THAT(refusalFor(copy, out, size), mentions({"batch size", "512MB"}));
}

TEST(CompiledKernel, RunsOnTheVectorEngineWithTheLibrarysMaths) {
  std::vector<float> cpp = counting<float>(100), openCl = cpp;
  runTask(
      {{}, {.engine = Engine::Vector}},
      [](Span<float> x) {
        for (const int i : parallel(x.size())) x[i] = std::tgamma(x[i] / 7) + std::sin(x[i]);
      },
      cpp);
  runTask(
      {WorkerGrid1D(100)},
      Program::fromSource("kernel void k(global float* x) { x += get_global_id(0); *x = tgamma(*x / 7) + sin(*x); }",
                          Language::OpenCL)
          .kernel("k"),
      openCl);
  EXPECT_EQ(cpp, openCl);
}

TEST(Batch, TheFastCheckerPassesEachChunk) {
  std::vector<int> values(1 << 14);
  const auto number = [](Span<int> out) {
    for (const int i : parallel(out.size())) out[i] = i;
  };
  ExecutionPlan plan(TaskGraph("g").task("t", number, values).snapshot());
  const ExecutionResult result = plan.withBatch("16KB").withChecks().execute();
  EXPECT_THAT(result.checkers(),
              testing::AllOf(testing::SizeIs(4), testing::Each(testing::Field(&CheckerUse::checker, "fast"))));
}

}  // namespace
}  // namespace heddle::test
