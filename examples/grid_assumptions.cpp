// States the size of a block in the kernel's type: it is then a constant, and a launch with another is refused.

#include <cstdio>
#include <heddle/heddle.hpp>

using namespace heddle;

using Rows = Grid<BlockDims<64>, GridDims<-1>>;

HEDDLE_KERNEL void reverseEachBlock(KernelContext& context, Span<int> values) {
  constexpr int size = Rows::threadsPerBlock();
  const Span<int> stage = context.allocateIntLocalArray(size);
  stage[Rows::threadId()] = values[Rows::threadGridIdx()];
  context.localBarrier();
  values[Rows::threadGridIdx()] = stage[size - 1 - Rows::threadId()];
}

int main() {
  IntArray values(256);
  values[64] = 1;
  WorkerGrid1D grid(256);
  grid.setLocalWork(64);
  TaskGraph graph("rows");
  graph.task("reverse", reverseEachBlock, values).transferToHost(DataTransferMode::EveryExecution, values);
  ExecutionPlan plan(graph.snapshot());
  plan.withGridScheduler(GridScheduler("rows.reverse", grid)).execute();

  grid.setLocalWork(32);
  try {
    plan.execute();
  } catch (const LaunchError& refusal) {
    std::puts(refusal.what());
    return values[127] == 1 ? 0 : 1;
  }
  return 1;
}
