// Visits each cell of a 50 x 30 x 20 volume once, from a grid that is much smaller.

#include <heddle/heddle.hpp>
#include <vector>

using namespace heddle;

HEDDLE_KERNEL void addCoordinates(Span3D<long> volume) {
  for (const auto [x, y, z] : gridStride(volume.columns(), volume.rows(), volume.layers()))
    volume(z, y, x) += x + y + z;
}

int main() {
  constexpr int width = 50, height = 30, depth = 20;
  std::vector<long> cells(width * height * depth);

  TaskGraph graph("volume");
  graph.task("add", addCoordinates, view(cells, depth, height, width))
      .transferToHost(DataTransferMode::EveryExecution, cells);
  ExecutionPlan(graph.snapshot())
      .withGridScheduler(GridScheduler("volume.add", WorkerGrid3D(16, 4, 2)))
      .withThreadInfo()
      .execute();

  for (int at = 0; at < width * height * depth; ++at) {
    if (cells[at] != at % width + at / width % height + at / width / height) return 1;
  }
  return 0;
}
