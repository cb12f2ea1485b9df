// Squares an array and sums the squares. The squares never leave the device.

#include <cstdio>
#include <heddle/heddle.hpp>
#include <numeric>

using namespace heddle;

int main() {
  constexpr long n = 100000;
  LongArray values(n), squares(n), total(1);
  std::iota(values.begin(), values.end(), 1);

  const auto square = [](Span<const long> in, Span<long> out) {
    for (const int i : parallel(in.size())) out[i] = in[i] * in[i];
  };
  const auto sum = [](Span<const long> terms, Reduce<long, Sum> result) {
    for (const int i : parallel(terms.size())) result += terms[i];
  };
  TaskGraph graph("pipeline");
  graph.deviceOnly(squares)
      .task("map", square, values, squares)
      .task("reduce", sum, squares, total)
      .transferToHost(DataTransferMode::EveryExecution, total);
  ExecutionPlan(graph.snapshot()).execute();

  std::printf("the squares from 1 to %ld sum to %ld\n", n, total[0]);
  return total[0] == n * (n + 1) * (2 * n + 1) / 6 ? 0 : 1;
}
