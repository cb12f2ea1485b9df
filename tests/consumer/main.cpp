// A user's first program. It must print "ok" on every device: consumer [DEVICE]
#include <heddle/heddle.hpp>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

using namespace heddle;

static void expect(bool holds, const char* claim) {
  if (holds) return;
  std::printf("failed: %s\n", claim);
  std::exit(1);
}

template <class F>
static bool refused(F attempt) {
  try {
    attempt();
  } catch (const Error&) {
    return true;
  }
  return false;
}

HEDDLE_KERNEL void matmul(KernelContext& ctx, Span<const float> a, Span<const float> b, Span<float> c, int n) {
  const int tile = ctx.localGroupSizeX, x = ctx.localIdx, y = ctx.localIdy;
  auto left = ctx.allocateFloatLocalArray(tile * tile);
  auto right = ctx.allocateLocalArray<float>(tile * tile);
  float acc = 0;
  for (int base = 0; base < n; base += tile) {
    left[y * tile + x] = a[ctx.globalIdy * n + base + x];
    right[y * tile + x] = b[(base + y) * n + ctx.globalIdx];
    ctx.localBarrier();
    for (int k = 0; k < tile; ++k) acc += left[y * tile + k] * right[k * tile + x];
    ctx.localBarrier();
  }
  c[ctx.globalIdy * n + ctx.globalIdx] = acc;
}

static void tiledProduct(const Device& device) {
  const int n = 64;
  std::vector<float> a(n * n), b(n * n, 0.0f), c(n * n);
  std::iota(a.begin(), a.end(), 0.0f);
  for (int i = 0; i < n; ++i) b[i * n + i] = 2;

  WorkerGrid2D grid(n, n);
  grid.setLocalWork(16, 16, 1);
  GridScheduler scheduler("mm.matmul", grid);
  TaskGraph graph("mm");
  graph.transferToDevice(DataTransferMode::FirstExecution, a, b)
      .task("matmul", matmul, a, b, c, n)
      .transferToHost(DataTransferMode::EveryExecution, c);

  ExecutionPlan plan(graph.snapshot());
  auto result = plan.withDevice(device).withGridScheduler(scheduler).withProfiler(ProfilerMode::Silent).execute();
  for (int i = 0; i < n * n; ++i) expect(c[i] == 2 * a[i], "the product is right");
  expect(result.getProfilerResult().getDeviceKernelTime() > 0, "the kernel was timed");

  a[5] = -1;
  grid.setLocalWork(8, 8, 1);
  expect(grid.getNumberOfWorkgroups()[0] == 8, "the number of groups follows the local size");
  plan.execute();
  expect(c[5] == 10, "an array sent once is not sent again");

  grid.setLocalWork(24, 24, 1);
  expect(refused([&] { plan.execute(); }), "a local size must divide the global size");
}

HEDDLE_KERNEL void add(Span<const int> a, Span<const int> b, Span<int> c) {
  for (int i : parallel(c.size())) c[i] = a[i] + b[i];
}

HEDDLE_KERNEL void sum(Span<const int> values, Reduce<int, Sum> total) {
  for (int i : parallel(values.size())) total += values[i];
}

static void pipeline(const Device& device) {
  IntArray a(1000), b(1000), c(1000), total(1);
  a.init(10);
  b.init(2);
  c.clear();
  int factor = 3;
  TaskGraph graph("pipeline");
  graph.transferToDevice(DataTransferMode::EveryExecution, a, b)
      .task("add", add, a, b, c)
      .task(
          "scale",
          [factor](Span<int> v) {
            for (int i : parallel(v.size())) v[i] *= factor;
          },
          c)
      .task("sum", sum, c, total)
      .transferToHost(DataTransferMode::EveryExecution, total);
  expect(refused([&] { graph.task("add", add, a, b, c); }), "task ids are unique");

  ExecutionPlan plan(graph.snapshot());
  plan.withDevice(device).withWarmUpIterations(2).execute();
  expect(total.get(0) == 36000, "three tasks chain on the device");
  b.init(0);
  plan.execute();
  expect(total.get(0) == 30000, "a reduction starts afresh");
}

using Rows = Grid<BlockDims<32, 2>, GridDims<-1>>;
static_assert(Rows::blockDim<0>() == 32 && Rows::threadsPerBlock() == 64);

HEDDLE_KERNEL void number(KernelContext&, Span<int> out) { out[Rows::threadGridIdx()] = Rows::blockId(); }

static void gridAssumptions(const Device& device) {
  IntArray out(192);
  WorkerGrid2D grid(96, 2);
  grid.setLocalWork(32, 2, 1);
  TaskGraph graph("rows");
  graph.task("number", number, out).transferToHost(DataTransferMode::EveryExecution, out);
  ExecutionPlan plan(graph.snapshot());
  plan.withDevice(device).withGridScheduler(GridScheduler("rows.number", grid)).execute();
  for (int i = 0; i < 192; ++i) expect(out[i] == i / 64, "work-items are numbered block by block");

  grid.setLocalWork(16, 2, 1);
  expect(refused([&] { plan.execute(); }), "a launch must fit the kernel's assumptions");
}

int main(int argc, char** argv) {
  const Device device = findDevice(argc > 1 ? argv[1] : "emulator");
  tiledProduct(device);
  pipeline(device);
  gridAssumptions(device);
  std::puts("ok");
}
