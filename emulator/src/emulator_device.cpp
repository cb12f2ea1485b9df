// The emulator behind the dispatch interface.

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "emulator/backend.hpp"
#include "emulator_core.hpp"
#include "heddle/error.hpp"
#include "heddle/host_kernel.hpp"
#include "heddle/profile.hpp"
#include "immediate_queue.hpp"
#include "os/process.hpp"

namespace heddle::emulation {
namespace {

constexpr unsigned maxThreads = 256;

EmulatorOptions validated(EmulatorOptions options) {
  const std::string debugs = os::environmentVariable("HEDDLE_DEBUG");
  if (!debugs.empty() && debugs != "0" && debugs != "1")
    throw Error(fmt::format("HEDDLE_DEBUG is '{}'; set it to 1 or 0", debugs));
  options.debug = options.debug || debugs == "1";
  if (options.threads > maxThreads) {
    throw Error(fmt::format("{} threads were asked for; the emulator takes at most {}", options.threads, maxThreads));
  }
  if (options.timeout.count() < 0 || options.timeout > std::chrono::years(1))
    throw Error("the timeout must be between 0, for none, and a year");
  if (options.engine == Engine::Vector && (options.debug || options.schedule != Schedule::InOrder)) {
    throw Error("the vector engine runs neither debug code nor another schedule than in-order; use the engine 'auto'");
  }
  return options;
}

class EmulatorDevice : public backend::Device {
 public:
  explicit EmulatorDevice(const EmulatorOptions& options)
      : core_(std::make_shared<EmulatorCore>(validated(options))),
        info_{.id = "emulator",
              .backend = "emulator",
              .name = "Heddle emulator",
              .computeUnits = core_->workers.count(),
              .globalMemory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
              .limits = profileFor(options, Language::OpenCL).limits,
              .capabilities = {.checks = true,
                               .countsWork = true,
                               .debugs = true,
                               .stopsAtTimeout = true,
                               .isReference = true,
                               .analyzes = true}} {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::shared_ptr<backend::Memory> allocate(std::size_t bytes, const std::string& label) override {
    return core_->memory->allocate(bytes, label);
  }

  std::shared_ptr<backend::Memory> adopt(std::span<std::byte> bytes) override { return core_->memory->adopt(bytes); }
  [[nodiscard]] bool holds(std::uint64_t address) const override {
    return core_->memory->find(toPointer(address)) != nullptr;
  }

  std::shared_ptr<backend::Queue> createQueue() override { return makeQueue(core_->memory); }
  detail::CommandOrder* commandOrder() override { return &core_->memory->order; }
  std::shared_ptr<backend::Module> build(const Program& program) override { return buildModule(core_, program); }
  std::shared_ptr<backend::Kernel> build(const HostKernel& kernel) override {
    return kernel.image.empty() ? adoptHostKernel(core_, kernel) : buildEmbedded(core_, kernel);
  }

  std::shared_ptr<backend::Device> configuredTwin(const EmulatorOptions& options) override {
    return makeDevice(options);
  }

 private:
  std::shared_ptr<EmulatorCore> core_;
  DeviceInfo info_;
};

class EmulatorBackend : public backend::Backend {
 public:
  [[nodiscard]] std::string name() const override { return "emulator"; }

  std::vector<std::shared_ptr<backend::Device>> discover() override {
    return {std::make_shared<EmulatorDevice>(EmulatorOptions{})};
  }
};

}  // namespace

void assumeResultsWritten(EmulatorCore& core, const KernelInfo& kernel, const Launch& launch, bool mayReachOthers) {
  // Through a pointer that it finds in memory, a kernel can reach any buffer.
  const auto mayHoldPointers = [](const Parameter& parameter) {
    return parameter.kind == ParameterKind::Value
               ? std::ranges::any_of(parameter.fields, &Field::isPointer)
               : parameter.kind != ParameterKind::Local && parameter.type.scalar == ScalarType::Opaque;
  };
  const auto isStray = [](const Argument& argument) {
    const auto* array = std::get_if<BufferArgument>(&argument);
    return array != nullptr && array->isGuess && array->buffer.size() == 0;
  };
  if (mayReachOthers || std::ranges::any_of(kernel.parameters, mayHoldPointers) ||
      std::ranges::any_of(launch.arguments, isStray))
    return core.memory->assumeAllWritten();
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const auto* array = std::get_if<BufferArgument>(&launch.arguments[i]);
    if (array != nullptr && !kernel.parameters[i].readOnly) Allocation::of(array->buffer).assumeWritten();
  }
}

std::unique_ptr<backend::Backend> makeBackend() { return std::make_unique<EmulatorBackend>(); }

std::shared_ptr<backend::Device> makeDevice(const EmulatorOptions& options) {
  return std::make_shared<EmulatorDevice>(options);
}

}  // namespace heddle::emulation
