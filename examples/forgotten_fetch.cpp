// Reads a result before fetching it, which a checked plan warns of, and then puts that right.

#include <heddle/heddle.hpp>

using namespace heddle;

HEDDLE_KERNEL void square(Span<int> out) {
  for (const int i : parallel(out.size())) out[i] = i * i;
}

int main() {
  IntArray squares(10);
  TaskGraph graph("g");
  graph.task("square", square, squares);
  ExecutionPlan plan(graph.snapshot());
  ExecutionResult result = plan.withChecks().execute();

  const int stale = squares[9];
  result.transferToHost(squares);
  return stale == 0 && squares[9] == 81 && result.findings().size() == 1 ? 0 : 1;
}
