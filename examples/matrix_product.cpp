// Multiplies two 512 x 512 matrices with a tiled OpenCL C kernel, and checks the result against a plain loop.

#include <heddle/heddle.hpp>
#include <iostream>
#include <random>
#include <vector>

int main(int argc, char** argv) try {
  using namespace heddle;
  constexpr int n = 512;
  std::vector<float> a(n * n), b(n * n), c(n * n), expected(n * n);
  std::minstd_rand engine;
  std::uniform_real_distribution<float> unit;
  for (float& element : a) element = unit(engine);
  for (float& element : b) element = unit(engine);

  WorkerGrid2D grid(n, n);
  grid.setLocalWork(16, 16);
  TaskGraph graph("product");
  graph.task("tiled", Program::fromFile(argc > 1 ? argv[1] : "matmul.cl").kernel("matmul"), a, b, c, n)
      .transferToHost(DataTransferMode::EveryExecution, c);
  ExecutionPlan(graph.snapshot()).withGridScheduler(GridScheduler("product.tiled", grid)).execute();

  for (int row = 0; row < n; ++row) {
    for (int k = 0; k < n; ++k) {
      for (int column = 0; column < n; ++column) expected[row * n + column] += a[row * n + k] * b[k * n + column];
    }
  }
  std::cout << "The 512 x 512 tiled matrix product ran on " << defaultDevice().info().name << ", and "
            << (c == expected ? "equals a host loop's, bit for bit.\n" : "DIFFERS from a host loop's.\n");
  return c == expected ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << "\n";
  return 2;
}
