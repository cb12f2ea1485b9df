// The ten kernels with their inputs on the device: alone, beside each other device, and on one thread.

#include <heddle/differential.hpp>

#include "annotated_kernel.hpp"
#include "in_turns.hpp"
#include "workload.hpp"

namespace heddle {
namespace {

/// It builds and runs once, and then runs again whenever it is called.
class Repeated {
 public:
  Repeated(const cli::LaunchOptions& options, const Device& device)
      : workload_(std::make_shared<cli::Workload>(options, device, [](std::string_view) {})),
        engine_(workload_->run({}).engine) {}

  void operator()() const { workload_->run({}); }
  [[nodiscard]] const std::string& engine() const { return engine_; }

 private:
  std::shared_ptr<cli::Workload> workload_;
  std::string engine_;
};

void besideFibers(benchmark::State& state, const AnnotatedKernel& kernel) {
  const Repeated ours(kernel.launch(), emulator());
  state.SetLabel(ours.engine());
  timeInTurns(state, ours, "fibers", Repeated(kernel.launch(), emulator({.engine = Engine::Fibers})));
}

void besideOneThread(benchmark::State& state, const AnnotatedKernel& kernel) {
  state.SetLabel(std::to_string(emulator().info().computeUnits) + " threads");
  timeInTurns(state, Repeated(kernel.launch(), emulator()), "one", Repeated(kernel.launch(), emulator({.threads = 1})),
              20);
}

void besideDevice(benchmark::State& state, const AnnotatedKernel& kernel, const Device& device, bool checks) {
  const cli::LaunchOptions theirs = checks ? kernel.smallLaunch() : kernel.launch();
  cli::LaunchOptions ours = theirs;
  if (checks) ours.checks.emplace();
  state.SetLabel(device.info().name);
  timeInTurns(state, Repeated(ours, emulator()), "device", Repeated(theirs, device));
}

const bool registered = [] {
  for (const AnnotatedKernel& kernel : AnnotatedKernel::allIn("bench/kernels")) {
    const auto add = [&](const std::string& kind, auto function, auto... arguments) {
      benchmark::RegisterBenchmark((kind + "/" + kernel.name()).c_str(), function, kernel, arguments...)->UseRealTime();
    };
    add("engines", besideFibers);
    add("scaling", besideOneThread);
    for (const Device& device : otherDevices()) {
      add("fast/" + device.info().id, besideDevice, device, false);
      add("checked/" + device.info().id, besideDevice, device, true);
    }
  }
  return true;
}();

}  // namespace
}  // namespace heddle
