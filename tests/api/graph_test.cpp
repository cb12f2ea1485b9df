// Graphs and plans, with C++ kernels that the host's compiler built.

#include <numeric>

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;

HEDDLE_KERNEL void mirror(KernelContext& context, Span<const int> in, Span<int> out, int add) {
  const Span<int> stage = context.allocateIntLocalArray(context.localGroupSizeX);
  stage[context.localIdx] = in[context.globalIdx];
  context.localBarrier();
  out[context.globalIdx] = stage[context.localGroupSizeX - 1 - context.localIdx] + add;
}

GridScheduler gridOf(std::int64_t global, std::int64_t local) {
  WorkerGrid1D grid(global);
  grid.setLocalWork(local);
  return {"g.t", grid};
}

template <class Function>
std::vector<Finding> findingsOf(Function kernel) {
  IntArray out(4);
  ExecutionPlan plan(TaskGraph("g").task("t", kernel, out).snapshot());
  try {
    return plan.withGridScheduler(gridOf(4, 4)).execute().findings();
  } catch (const CheckFailure& failure) {
    return failure.findings();
  }
}

TEST(Graph, RunsAKernelWithABarrierAndFollowsItsGrid) {
  std::vector<int> in{0, 1, 2, 3};
  std::vector<int> out(4);
  TaskGraph graph("g");
  graph.transferToDevice(DataTransferMode::FirstExecution, in)
      .task("t", mirror, in, out, 10)
      .transferToHost(DataTransferMode::EveryExecution, out);
  const GridScheduler scheduler = gridOf(4, 2);
  ExecutionPlan plan(graph.snapshot());
  plan.withGridScheduler(scheduler).execute();
  EXPECT_THAT(out, ElementsAre(11, 10, 13, 12));
  in[0] = 99;
  scheduler.get("g.t").value().setLocalWork(4);
  plan.execute();
  EXPECT_THAT(out, ElementsAre(13, 12, 11, 10));
}

TEST(Graph, RunsAKernelFromText) {
  FloatArray data = FloatArray::fromElements({1, 2});
  const Program program =
      Program::fromSource("template <int N> __global__ void scale(float* x) { x[threadIdx.x] *= N; }", Language::Cuda);
  TaskGraph graph("g");
  graph.transferToDevice(DataTransferMode::EveryExecution, data)
      .task("t", program.kernel("scale<3>"), data)
      .transferToHost(DataTransferMode::EveryExecution, data);
  ExecutionPlan(graph.snapshot()).withGridScheduler(gridOf(2, 2)).execute();
  EXPECT_THAT(data, ElementsAre(3, 6));
}

TEST(HostBuiltKernel, DivergenceIsFoundAndItsFramesAreUnwound) {
  const auto owned = std::make_shared<int>();
  const unsigned line = __LINE__;
  const auto kernel = [weak = std::weak_ptr(owned)](KernelContext& context, Span<int>) {
    const auto held = weak.lock();
    if (context.localIdx > 1) context.localBarrier();
  };
  EXPECT_THAT(findingsOf(kernel), ElementsAre(isFinding(FindingKind::BarrierDivergence, line + 3)));
  EXPECT_EQ(owned.use_count(), 1);
}

TEST(HostBuiltKernel, ABadIndexOrAThrowIsAFinding) {
  const unsigned line = __LINE__;
  const auto stray = [](KernelContext& context, Span<int> out) { out[context.globalIdx + 1] = 0; };
  EXPECT_THAT(findingsOf(stray), ElementsAre(isFinding(FindingKind::OutOfBounds, line + 1)));
  EXPECT_THAT(findingsOf([](KernelContext&, Span<int>) { throw std::runtime_error("no luck"); }),
              ElementsAre(testing::Field(&Finding::message, mentions({"no luck"}))));
}

}  // namespace
}  // namespace heddle::test
