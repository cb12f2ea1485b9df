// Adds two vectors with a parallel loop, which needs no grid.

#include <cstdio>
#include <heddle/heddle.hpp>
#include <numeric>

using namespace heddle;

HEDDLE_KERNEL void add(Span<const int> a, Span<const int> b, Span<int> sum) {
  for (const int i : parallel(sum.size())) sum[i] = a[i] + b[i];
}

int main() {
  IntArray a(1000), b(1000), sum(1000);
  std::iota(a.begin(), a.end(), 0);
  b.init(7);

  TaskGraph graph("vectors");
  graph.transferToDevice(DataTransferMode::FirstExecution, a, b)
      .task("add", add, a, b, sum)
      .transferToHost(DataTransferMode::EveryExecution, sum);
  ExecutionPlan(graph.snapshot()).execute();

  std::printf("%d + %d = %d\n", a[999], b[999], sum[999]);
  return std::ranges::equal(a, sum, [](int term, int total) { return total == term + 7; }) ? 0 : 1;
}
