// Sums each 2 x 2 block of a range that is 4 wide and 6 high: one group for each block.

#include <cstdio>
#include <heddle/heddle.hpp>
#include <numeric>
#include <vector>

using namespace heddle;

HEDDLE_KERNEL void sumBlocks(KernelContext& context, Span2D<const int> cells, Span2D<int> sums) {
  const Span<int> block = context.allocateIntLocalArray(4);
  const int place = 2 * context.localIdy + context.localIdx;
  block[place] = cells(context.globalIdy, context.globalIdx);
  context.localBarrier();
  if (place == 0) sums(context.groupIdy, context.groupIdx) = block[0] + block[1] + block[2] + block[3];
}

int main() {
  std::vector<int> cells(24), sums(6);
  std::iota(cells.begin(), cells.end(), 0);

  WorkerGrid2D grid(4, 6);
  grid.setLocalWork(2, 2);
  TaskGraph graph("blocks");
  graph.task("sum", sumBlocks, view(cells, 6, 4), view(sums, 3, 2))
      .transferToHost(DataTransferMode::EveryExecution, sums);
  ExecutionPlan(graph.snapshot()).withGridScheduler(GridScheduler("blocks.sum", grid)).withThreadInfo().execute();

  for (int row = 0; row < 3; ++row) std::printf("%3d %3d\n", sums[2 * row], sums[2 * row + 1]);
  return sums == std::vector{10, 18, 42, 50, 74, 82} ? 0 : 1;
}
