// Inverts a 1024 x 768 image with groups of 30 x 20, which divide neither side. The grid is padded to cover it.

#include <algorithm>
#include <heddle/heddle.hpp>
#include <vector>

using namespace heddle;

HEDDLE_KERNEL void invert(KernelContext& context, Span2D<std::uint8_t> image) {
  const std::size_t x = context.globalIdx, y = context.globalIdy;
  if (x < image.columns() && y < image.rows()) image(y, x) = 255 - image(y, x);
}

int main() {
  constexpr int width = 1024, height = 768;
  std::vector<std::uint8_t> pixels(width * height, 55);

  TaskGraph graph("image");
  graph.task("invert", invert, view(pixels, height, width)).transferToHost(DataTransferMode::EveryExecution, pixels);
  const GridScheduler scheduler("image.invert", paddedGrid({width, height}, {30, 20}));
  ExecutionPlan(graph.snapshot()).withGridScheduler(scheduler).withThreadInfo().execute();

  return std::ranges::count(pixels, 200) == width * height ? 0 : 1;
}
