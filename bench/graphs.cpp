// What the C++ API costs. Each benchmark times two ways of doing one thing, in turns.

#include <benchmark/benchmark.h>
#include <tbb/parallel_for.h>

#include <heddle/benchmark.hpp>

#include "in_turns.hpp"

namespace heddle {
namespace {

HEDDLE_KERNEL void touch(KernelContext& context, Span<int> data) { data[context.globalIdx] = 1; }

void executeOverhead(benchmark::State& state) {
  const IntArray data(64);
  ExecutionPlan plan(TaskGraph("g").task("t", touch, data).snapshot());
  plan.withGridScheduler(GridScheduler("g.t", WorkerGrid1D(64)));

  const Device device = defaultDevice();
  Queue queue = device.createQueue();
  const Kernel kernel = device.build(HostKernel::of("touch", touch));
  const Launch launch{{.global = {64, 1, 1}}, {BufferArgument{device.allocate(256)}}};
  timeInTurns(state, [&] { plan.execute(); }, "launch", [&] { queue.launch(kernel, launch).wait(); });
}
BENCHMARK(executeOverhead);

// The twins of three of the ten kernels.

HEDDLE_KERNEL void saxpy(KernelContext& context, Span<const float> x, Span<const float> y, Span<float> out, float a,
                         int n) {
  const int i = context.globalIdx;
  if (i < n) out[i] = a * x[i] + y[i];
}

HEDDLE_KERNEL void stencil3d(KernelContext& context, Span<const float> in, Span<float> out, int n) {
  const int x = context.globalIdx, y = context.globalIdy, z = context.globalIdz;
  const int at = (z * n + y) * n + x;
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) {
    out[at] = in[at];
    return;
  }
  const float around = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n];
  out[at] = 0.4F * in[at] + 0.1F * around;
}

HEDDLE_KERNEL void matmul(KernelContext& context, Span<const float> a, Span<const float> b, Span<float> c, int n) {
  constexpr int tile = 16;
  const Span<float> left = context.allocateFloatLocalArray(tile * tile);
  const Span<float> right = context.allocateFloatLocalArray(tile * tile);
  const int x = context.localIdx, y = context.localIdy, column = context.globalIdx, row = context.globalIdy;
  float sum = 0;
  for (int base = 0; base < n; base += tile) {
    left[y * tile + x] = a[row * n + base + x];
    right[y * tile + x] = b[(base + y) * n + column];
    context.localBarrier();
    for (int k = 0; k < tile; ++k) sum += left[y * tile + k] * right[k * tile + x];
    context.localBarrier();
  }
  c[row * n + column] = sum;
}

/// Both run on the same buffers, which hold ones.
void twin(benchmark::State& state, const HostKernel& ours, const Range& range, const std::vector<Argument>& values) {
  const Device device = defaultDevice();
  Queue queue = device.createQueue();
  const std::vector<float> ones(range.global[0] * range.global[1] * range.global[2], 1);
  Launch launch{range};
  while (launch.arguments.size() + values.size() < ours.parameters.size()) {
    const Buffer buffer = device.allocate(ones.size() * sizeof(float));
    queue.write(buffer, std::as_bytes(std::span(ones))).wait();
    launch.arguments.emplace_back(BufferArgument{buffer});
  }
  launch.arguments.insert(launch.arguments.end(), values.begin(), values.end());
  const Kernel cpp = device.build(ours);
  const Kernel openCl =
      device.build(Program::fromFile(HEDDLE_SOURCE_DIR "/bench/kernels/" + ours.name + ".cl")).kernel();
  timeInTurns(state, [&] { queue.launch(cpp, launch).wait(); }, "opencl", [&] { queue.launch(openCl, launch).wait(); });
}
BENCHMARK_CAPTURE(twin, saxpy, HostKernel::of("saxpy", saxpy), {1, {1 << 24, 1, 1}, Extent{256, 1, 1}},
                  {ValueArgument::of(2.5F), ValueArgument::of(1 << 24)});
BENCHMARK_CAPTURE(twin, stencil3d, HostKernel::of("stencil3d", stencil3d), {3, {128, 128, 128}, Extent{8, 8, 4}},
                  {ValueArgument::of(128)});
BENCHMARK_CAPTURE(twin, matmul, HostKernel::of("matmul", matmul), {2, {512, 512, 1}, Extent{16, 16, 1}},
                  {ValueArgument::of(512)});

void parallelLoop(benchmark::State& state) {
  constexpr std::size_t n = 1 << 24;
  const std::vector<float> x(n, 1), y(n, 2);
  std::vector<float> out(n);
  const auto kernel = [](Span<const float> a, Span<const float> b, Span<float> c) {
    for (const int i : parallel(c.size())) c[i] = 2.5F * a[i] + b[i];
  };
  ExecutionPlan plan(TaskGraph("g").task("t", kernel, x, y, out).snapshot());
  const auto byHand = [&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, n), [&](const tbb::blocked_range<std::size_t>& part) {
      for (std::size_t i = part.begin(); i < part.end(); ++i) out[i] = 2.5F * x[i] + y[i];
    });
  };
  timeInTurns(state, [&] { plan.execute(); }, "tbb", byHand);
}
BENCHMARK(parallelLoop);

template <class T>
void reduction(benchmark::State& state) {
  const std::vector<T> values(1 << 24, 1);
  std::vector<T> mapped(values.size());
  std::vector<T> total(1);
  const auto sum = [](Span<const T> in, Reduce<T, Sum> out) {
    for (const int i : parallel(in.size())) out += in[i];
  };
  const auto map = [](Span<const T> in, Span<T> out) {
    for (const int i : parallel(in.size())) out[i] = 2 * in[i];
  };
  ExecutionPlan summing(TaskGraph("g").task("t", sum, values, total).snapshot());
  ExecutionPlan mapping(TaskGraph("g").task("t", map, values, mapped).snapshot());
  timeInTurns(state, [&] { summing.execute(); }, "map", [&] { mapping.execute(); });
}
BENCHMARK(reduction<float>);
BENCHMARK(reduction<int>);

void verifiedSaxpy(benchmark::State& state, const Device& device) {
  constexpr int n = 1 << 22;
  const std::vector<float> x(n, 1), y(n, 2);
  std::vector<float> out(n);
  benchmarkGraph(state, TaskGraph("g").task("t", saxpy, x, y, out, 2.5F, n).snapshot(), {"g.t", WorkerGrid1D(n)},
                 device);
}

const bool registeredGraphs = [] {
  for (const Device& device : devices())
    benchmark::RegisterBenchmark(("graph/" + device.info().id).c_str(), verifiedSaxpy, device)
        ->UseManualTime()
        ->MinTime(0.05);
  return true;
}();

}  // namespace
}  // namespace heddle
