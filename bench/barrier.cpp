// What a barrier costs each work-item on the fibers, beside one bare Boost.Context switch. The two are timed in turns.

#include <benchmark/benchmark.h>

#include <boost/context/fiber.hpp>
#include <heddle/heddle.hpp>

namespace heddle {
namespace {

using Nanoseconds = std::chrono::duration<double, std::nano>;

constexpr int switches = 1 << 20;

Nanoseconds timeBareSwitches() {
  boost::context::fiber other([](boost::context::fiber&& caller) {
    for (int i = 1; i < switches / 2; ++i) caller = std::move(caller).resume();
    return std::move(caller);
  });
  const auto start = std::chrono::steady_clock::now();
  while (other) other = std::move(other).resume();
  return std::chrono::steady_clock::now() - start;
}

void barrier(benchmark::State& state) {
  constexpr const char* source =
      "kernel void meet(int n) { for (int i = 0; i < n; ++i) barrier(CLK_LOCAL_MEM_FENCE); }";
  const auto items = static_cast<std::uint64_t>(state.range(0));
  const Device device = emulator({.engine = Engine::Fibers, .threads = 1});
  const Kernel kernel = device.build(Program::fromSource(source, Language::OpenCL)).kernel();
  const Launch launch{{.global = {items, 1, 1}, .local = Extent{items, 1, 1}},
                      {ValueArgument::of(static_cast<int>(switches / items))}};
  Queue queue = device.createQueue();
  queue.launch(kernel, launch).wait();

  Nanoseconds barriers{};
  Nanoseconds bare{};
  for ([[maybe_unused]] auto iteration : state) {
    barriers += queue.launch(kernel, launch).outcome().duration;
    bare += timeBareSwitches();
  }
  state.counters["barrier_ns"] = {barriers.count() / switches, benchmark::Counter::kAvgIterations};
  state.counters["switch_ns"] = {bare.count() / switches, benchmark::Counter::kAvgIterations};
  state.counters["ratio"] = barriers / bare;
}

BENCHMARK(barrier)->Arg(64)->Arg(256)->Arg(1024)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace heddle
