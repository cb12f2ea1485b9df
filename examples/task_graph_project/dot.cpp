// A dot product in two tasks: a parallel loop, and a reduction.

#include <cstdio>
#include <heddle/heddle.hpp>

using namespace heddle;

HEDDLE_KERNEL void multiply(Span<const float> a, Span<const float> b, Span<float> products) {
  for (const int i : parallel(products.size())) products[i] = a[i] * b[i];
}

HEDDLE_KERNEL void add(Span<const float> products, Reduce<float, Sum> sum) {
  for (const int i : parallel(products.size())) sum += products[i];
}

int main() {
  FloatArray a(1000), b(1000), products(1000), sum(1);
  a.init(2);
  b.init(3);

  TaskGraph graph("dot");
  graph.transferToDevice(DataTransferMode::FirstExecution, a, b)
      .task("multiply", multiply, a, b, products)
      .task("add", add, products, sum)
      .transferToHost(DataTransferMode::EveryExecution, sum);
  ExecutionPlan plan(graph.snapshot());
  plan.execute();

  std::printf("%g\n", sum.get(0));
}
