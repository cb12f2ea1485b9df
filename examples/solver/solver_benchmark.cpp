// Times a whole solve on each device, once every launch of it has agreed with the emulator.

#include <heddle/benchmark.hpp>

#include "solver.hpp"

int main(int argc, char** argv) {
  for (const heddle::Device& device : heddle::devices()) {
    const auto solve = [device](benchmark::State& state) {
      Solver solver(state.range(0));
      heddle::benchmarkPlan(state, solver.plan, [&] { solver.solve(); }, device);
    };
    benchmark::RegisterBenchmark(("solve/" + device.info().id).c_str(), solve)
        ->Arg(64)
        ->Arg(256)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
