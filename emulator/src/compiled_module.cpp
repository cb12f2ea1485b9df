#include "compiled_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "heddle/error.hpp"

namespace heddle::emulation {
CompiledModule::CompiledModule(std::shared_ptr<EmulatorCore> core, const Program& program)
    : DescribedModule(
          normalFormOf(program, program.buildOptions("emulator"), modelFor(core->options, program.language()))),
      core_(std::move(core)),
      program_(program),
      model_(modelFor(core_->options, program.language())) {
  if (description().constantBytes > model_.constantMemory) {
    throw CompileError(
        fmt::format("{} has {} bytes of constant data, and the device's limit is {}; move some to global memory",
                    program.name(), description().constantBytes, model_.constantMemory));
  }
  createSymbols();
}

CompiledModule::CompiledModule(std::shared_ptr<EmulatorCore> core, std::string_view image)
    : DescribedModule(normalFormOfImage(image)),
      core_(std::move(core)),
      model_(modelFor(core_->options, Language::Cpp)) {}

const NativeCode& CompiledModule::codeFor(const protocol::Kernel& kernel, bool wideIds, bool oneTrip,
                                          const Launch& launch) {
  const std::optional<CheckOptions>& checks = launch.checks;
  const bool countsWork = launch.countsWork && !checks;
  const bool findsNonFinite = checks && checks->nonFinite;
  const std::tuple key{&kernel, wideIds, oneTrip, checks.has_value(), findsNonFinite, countsWork};
  const EmulatorOptions& options = core_->options;
  const std::scoped_lock lock(mutex_);
  auto entry = variants_.find(key);
  if (entry == variants_.end()) {
    const protocol::NativeRequest request{
        .symbol = kernel.symbol,
        .debug = options.debug,
        .fuse = options.fuse,
        .allowLoops = options.engine != Engine::Fibers && !options.debug && options.schedule == Schedule::InOrder,
        .wideIds = wideIds,
        .oneTrip = oneTrip,
        .subGroupSize = model_.limits.subGroupSize,
        .checked = checks.has_value(),
        .findsNonFinite = findsNonFinite,
        .countsWork = countsWork};
    entry = variants_.try_emplace(key, request, bitcode()).first;
  }
  requireRunnable(kernel, entry->second.description());
  return entry->second;
}

void CompiledModule::createSymbols() {
  for (const protocol::Variable& symbol : description().symbols) {
    symbolMemory_.push_back(core_->memory->allocate(symbol.size, symbol.name));
    symbolAddresses_.push_back(toPointer(symbolMemory_.back()->address()));
    std::memset(symbolAddresses_.back(), 0, symbol.size);
    symbolMemory_.back()->assumeWritten();
  }
  if (description().symbolsStartAsZero) return;
  initializer_.emplace(protocol::NativeRequest{.debug = core_->options.debug, .fuse = core_->options.fuse}, bitcode());
  initializer_->entry<abi::Initializer>()(symbolAddresses_.data());
}

void CompiledModule::requireRunnable(const protocol::Kernel& kernel, const protocol::NativeReply& traits) const {
  if (core_->options.engine == Engine::Vector && !traits.runsAsLoops) {
    throw LaunchError(fmt::format("the vector engine cannot take '{}', which has {}; use the engine 'auto' or 'fibers'",
                                  kernel.name, traits.needsFibersFor));
  }
  if (traits.privateBytes > model_.privateMemory) {
    throw LaunchError(fmt::format(
        "cannot launch '{}': its {} bytes of private memory would overflow a work-item's stack of {}; move its large "
        "arrays to global memory (`heddle check` has the same limit)",
        kernel.name, traits.privateBytes, model_.privateMemory));
  }
}

std::shared_ptr<backend::Module> buildModule(const std::shared_ptr<EmulatorCore>& core, const Program& program) {
  return std::make_shared<CompiledModule>(core, program);
}

std::shared_ptr<backend::Kernel> buildFromImage(const std::shared_ptr<EmulatorCore>& core, const HostKernel& kernel) {
  return std::make_shared<CompiledModule>(core, kernel.image)->kernel(kernel.indexInImage, &kernel);
}

}  // namespace heddle::emulation
