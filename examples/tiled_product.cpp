// Multiplies two 512 x 512 matrices through tiles in local memory, and prints the profiler's table.

#include <heddle/heddle.hpp>
#include <vector>

using namespace heddle;

HEDDLE_KERNEL void multiply(KernelContext& context, Span2D<const float> a, Span2D<const float> b, Span2D<float> c) {
  const int tile = context.localGroupSizeX, x = context.localIdx, y = context.localIdy;
  const Span2D<float> left(context.allocateFloatLocalArray(tile * tile).data(), tile, tile);
  const Span2D<float> right(context.allocateFloatLocalArray(tile * tile).data(), tile, tile);
  float sum = 0;
  for (std::size_t base = 0; base < a.columns(); base += tile) {
    left(y, x) = a(context.globalIdy, base + x);
    right(y, x) = b(base + y, context.globalIdx);
    context.localBarrier();
    for (int k = 0; k < tile; ++k) sum += left(y, k) * right(k, x);
    context.localBarrier();
  }
  c(context.globalIdy, context.globalIdx) = sum;
}

int main() {
  constexpr int n = 512;
  std::vector<float> a(n * n), b(n * n), c(n * n), expected(n * n);
  for (int at = 0; at < n * n; ++at) {
    a[at] = static_cast<float>(at % 7);
    b[at] = static_cast<float>(at % 5);
  }

  WorkerGrid2D grid(n, n);
  grid.setLocalWork(16, 16);
  TaskGraph graph("product");
  graph.task("tiled", multiply, view(a, n, n), view(b, n, n), view(c, n, n))
      .transferToHost(DataTransferMode::EveryExecution, c);
  ExecutionPlan plan(graph.snapshot());
  plan.withGridScheduler(GridScheduler("product.tiled", grid)).withProfiler(ProfilerMode::Console).execute();

  for (int at = 0; at < n * n; ++at) {
    for (int k = 0; k < n; ++k) expected[at] += a[at / n * n + k] * b[k * n + at % n];
  }
  return c == expected ? 0 : 1;
}
