#include "compiled_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "heddle/error.hpp"

namespace heddle::emulation {
CompiledModule::CompiledModule(std::shared_ptr<EmulatorCore> core, const Program& program,
                               std::chrono::steady_clock::time_point start)
    : DescribedModule(toolchain::normalFormOf(
          program, [](const Program& unit) { return unit.buildOptions("emulator"); },
          profileFor(core->options, program))),
      core_(std::move(core)),
      program_(program),
      profile_(profileFor(core_->options, program)) {
  if (profile_.enforcesConstantMemory && description().constantBytes > profile_.constantMemory) {
    throw CompileError(
        fmt::format("{} has {} bytes of constant data, and the device's limit is {}; move some to global memory",
                    program.name(), description().constantBytes, profile_.constantMemory));
  }
  createSymbols();
  frontTime_ = std::chrono::steady_clock::now() - start;
}

CompiledModule::CompiledModule(std::shared_ptr<EmulatorCore> core, std::string_view embedded)
    : DescribedModule(toolchain::normalFormOfEmbedded(embedded)),
      core_(std::move(core)),
      profile_(profileFor(core_->options, Language::Cpp)) {}

protocol::Target CompiledModule::target() const {
  return {.subGroupSize = profile_.limits.subGroupSize,
          .allowsEarlyReturn = profile_.allowsEarlyReturn,
          .pairsBarriers = profile_.pairsBarriers,
          .debug = core_->options.debug,
          .fuse = core_->options.fuse,
          .lockStep = core_->options.lockStep};
}

void CompiledModule::createSymbols() {
  for (const protocol::Variable& symbol : description().symbols) {
    symbolMemory_.push_back(core_->memory->allocate(symbol.size, symbol.name));
    symbolAddresses_.push_back(toPointer(symbolMemory_.back()->address()));
    std::memset(symbolAddresses_.back(), 0, symbol.size);
    symbolMemory_.back()->assumeWritten();
  }
  if (description().symbolsStartAsZero) return;
  initializer_.emplace(protocol::NativeRequest{.target = target()}, bitcode());
  initializer_->entry<abi::Initializer>()(symbolAddresses_.data());
}

TieredCode& CompiledModule::codeFor(const protocol::Kernel& kernel, const protocol::Variant& variant) {
  const std::pair key{&kernel, variant};
  const std::scoped_lock lock(mutex_);
  const auto known = variants_.find(key);
  if (known != variants_.end()) return known->second;
  return variants_.try_emplace(key, protocol::NativeRequest{kernel.symbol, target(), variant}, bitcode()).first->second;
}

std::shared_ptr<backend::Module> buildModule(const std::shared_ptr<EmulatorCore>& core, const Program& program) {
  return std::make_shared<CompiledModule>(core, program);
}

std::shared_ptr<backend::Kernel> buildEmbedded(const std::shared_ptr<EmulatorCore>& core, const HostKernel& kernel) {
  return std::make_shared<CompiledModule>(core, kernel.image)->kernel(kernel.indexInImage, &kernel);
}

}  // namespace heddle::emulation
