// C++ kernels as the host's compiler built them. They run on fibers, and the kernel compiler has not seen them.

#include <fmt/format.h>

#include "emulator_core.hpp"
#include "heddle/error.hpp"
#include "heddle/profile.hpp"
#include "run/host_work_item.hpp"
#include "run/launch_run.hpp"

namespace heddle::emulation {
namespace {

constexpr std::size_t hostStackBytes = 256 << 10;
constexpr const char* kernelCompilerHint =
    "the host's compiler built it; add its file with heddle_add_kernels(TARGET FILE) in CMakeLists.txt";

class HostBuiltKernel : public backend::Kernel, public Runnable {
 public:
  HostBuiltKernel(std::shared_ptr<EmulatorCore> core, const HostKernel& kernel)
      : core_(std::move(core)),
        kernel_(kernel),
        profile_(profileFor(core_->options, Language::Cpp)),
        info_{.name = kernel.name,
              .parameters = kernel.parameters,
              .needsGrid = kernel.takesContext,
              .hasIntIds = kernel.takesContext,
              .limits = profile_.limits} {}

  [[nodiscard]] const KernelInfo& info() const override { return info_; }

  void prepare(const Range& /*range*/, const Launch& launch) override {
    for (const FindingKind kind :
         {FindingKind::Race, FindingKind::Uninitialized, FindingKind::Misaligned, FindingKind::Arithmetic}) {
      if (launch.checks && !launch.checks->skipped.contains(kind))
        throw LaunchError(fmt::format("cannot check '{}': {}", info_.name, kernelCompilerHint));
    }
    if (launch.analysis) throw LaunchError(fmt::format("cannot analyse '{}': {}", info_.name, kernelCompilerHint));
    if (core_->options.timeout.count() > 0)
      throw LaunchError(fmt::format("a timeout cannot stop '{}': {}", info_.name, kernelCompilerHint));
    if (core_->options.engine == Engine::Vector)
      throw LaunchError(fmt::format("the vector engine cannot take '{}': {}", info_.name, kernelCompilerHint));
  }

  /// One work-item: the kernel's loops are unknown, and one with no parallel loop must run exactly once.
  [[nodiscard]] std::optional<Range> loopRange(const std::vector<Argument>& /*arguments*/) const override {
    return Range{};
  }

  std::vector<AccessPattern> accessPatterns(const Range& /*range*/,
                                            const std::vector<Argument>& /*arguments*/) override {
    throw LaunchError(kernelCompilerHint);
  }

  [[nodiscard]] std::string source() const override {
    return fmt::format("// '{}' has no source here: {}", info_.name, kernelCompilerHint);
  }

  Outcome run(const Range& range, const Launch& launch) override {
    prepare(range, launch);
    assumeResultsWritten(*core_, info_, launch, !kernel_.captures.empty());
    HostCall call{kernel_, info_, std::vector<HostCall::Array>(launch.arguments.size())};
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      if (const auto* array = std::get_if<BufferArgument>(&launch.arguments[i])) {
        call.arrays[i] = {toPointer(array->buffer.address() - array->origin),
                          backend::shapeOf(info_.parameters[i], *array)};
        call.arguments.push_back(&call.arrays[i]);
      } else {
        call.arguments.push_back(std::get<ValueArgument>(launch.arguments[i]).bytes.data());
      }
    }
    Outcome outcome = runLaunch(*core_, {.kernelName = info_.name,
                                         .profile = &profile_,
                                         .range = range,
                                         .launch = &launch,
                                         .entry = enterHostKernel,
                                         .hostCall = &call,
                                         .localBytes = profile_.limits.localMemory,
                                         .stackBytes = hostStackBytes,
                                         .needsToken = true,
                                         .readsCurrentWorkItem = true});
    if (launch.checks) {
      outcome.checker = "full";
      outcome.checkerReason = "the host's compiler built the kernel";
    }
    return outcome;
  }

  [[nodiscard]] bool isInstrumented() const override { return false; }

 private:
  std::shared_ptr<EmulatorCore> core_;
  HostKernel kernel_;
  DeviceProfile profile_;
  KernelInfo info_;
};

}  // namespace

std::shared_ptr<backend::Kernel> adoptHostKernel(const std::shared_ptr<EmulatorCore>& core, const HostKernel& kernel) {
  return std::make_shared<HostBuiltKernel>(core, kernel);
}

}  // namespace heddle::emulation
