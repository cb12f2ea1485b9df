#include "compiled_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "heddle/error.hpp"

namespace heddle::emulation {
CompiledModule::CompiledModule(std::shared_ptr<EmulatorCore> core, const Program& program)
    : DescribedModule(normalFormOf(
          program, [](const Program& unit) { return unit.buildOptions("emulator"); },
          modelFor(core->options, program.language()))),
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

bool CompiledModule::allowsVectors() const {
  const EmulatorOptions& options = core_->options;
  return options.engine != Engine::Fibers && !options.debug && options.schedule == Schedule::InOrder;
}

const NativeCode* CompiledModule::screenFor(const protocol::Kernel& kernel, protocol::NativeRequest request) {
  if (!allowsVectors()) return nullptr;
  request.checked = false;
  request.screens = request.isForVectors = true;
  const NativeCode& code = variant(kernel, request);
  return code.description().needsFibersFor.empty() ? &code : nullptr;
}

const NativeCode& CompiledModule::codeFor(const protocol::Kernel& kernel, protocol::NativeRequest request,
                                          bool isDoubted) {
  if (allowsVectors()) {
    request.isForVectors = true;
    const NativeCode& code = variant(kernel, request);
    const std::string& obstacle = code.description().needsFibersFor;
    if (obstacle.empty()) return code;
    if (core_->options.engine == Engine::Vector && !isDoubted) {
      throw LaunchError(
          fmt::format("the vector engine cannot take '{}', which has {}; use the engine 'auto' or 'fibers'",
                      kernel.name, obstacle));
    }
  }
  request.isForVectors = request.hasOffset = request.wideOffsets = false;
  request.localSize = {};
  return variant(kernel, request);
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

const NativeCode& CompiledModule::variant(const protocol::Kernel& kernel, protocol::NativeRequest request) {
  const std::pair key{&kernel, request};
  const std::scoped_lock lock(mutex_);
  auto entry = variants_.find(key);
  if (entry == variants_.end()) {
    request.symbol = kernel.symbol;
    request.debug = core_->options.debug;
    request.fuse = core_->options.fuse;
    request.subGroupSize = model_.limits.subGroupSize;
    request.allowsEarlyReturn = model_.allowsEarlyReturn;
    entry = variants_.try_emplace(key, request, bitcode()).first;
  }
  const protocol::NativeReply& traits = entry->second.description();
  if (traits.privateBytes > model_.privateMemory) {
    throw LaunchError(fmt::format(
        "cannot launch '{}': its {} bytes of private memory would overflow a work-item's stack of {}; move its large "
        "arrays to global memory (`heddle check` has the same limit)",
        kernel.name, traits.privateBytes, model_.privateMemory));
  }
  return entry->second;
}

std::shared_ptr<backend::Module> buildModule(const std::shared_ptr<EmulatorCore>& core, const Program& program) {
  return std::make_shared<CompiledModule>(core, program);
}

std::shared_ptr<backend::Kernel> buildFromImage(const std::shared_ptr<EmulatorCore>& core, const HostKernel& kernel) {
  return std::make_shared<CompiledModule>(core, kernel.image)->kernel(kernel.indexInImage, &kernel);
}

}  // namespace heddle::emulation
