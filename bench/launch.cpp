// The time to launch an empty kernel and wait for it, for a number of groups of 64.

#include <benchmark/benchmark.h>

#include <heddle/heddle.hpp>

namespace heddle {
namespace {

void emptyLaunch(benchmark::State& state, Engine engine) {
  const Device device = emulator({.engine = engine});
  const Kernel kernel = device.build(Program::fromSource("kernel void nothing() {}", Language::OpenCL)).kernel();
  const Launch launch{
      .range = {.global = {64 * static_cast<std::uint64_t>(state.range(0)), 1, 1}, .local = Extent{64, 1, 1}}};
  Queue queue = device.createQueue();
  queue.launch(kernel, launch).wait();
  for ([[maybe_unused]] auto iteration : state) queue.launch(kernel, launch).wait();
}

BENCHMARK_CAPTURE(emptyLaunch, auto, Engine::Auto) -> Arg(1) -> Arg(1024) -> UseRealTime()
    -> Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(emptyLaunch, fibers, Engine::Fibers)->Arg(1)->Arg(2)->UseRealTime()->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace heddle
