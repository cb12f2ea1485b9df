// The ten kernels at full size, with their inputs on the device.

#include <benchmark/benchmark.h>

#include "annotated_kernel.hpp"
#include "workload.hpp"

namespace heddle {
namespace {

void timeKernel(benchmark::State& state, const AnnotatedKernel& kernel) {
  cli::Workload workload(kernel.launch(), emulator(), [](std::string_view) {});
  const auto restore = workload.checkpoint();
  state.SetLabel(workload.run({}).engine);
  for ([[maybe_unused]] auto iteration : state) {
    restore();
    state.SetIterationTime(std::chrono::duration<double>(workload.run({}).duration).count());
  }
}

const bool registered = [] {
  for (const AnnotatedKernel& kernel : AnnotatedKernel::allIn("bench/kernels")) {
    benchmark::RegisterBenchmark(("kernel/" + kernel.name()).c_str(), timeKernel, kernel)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace heddle
