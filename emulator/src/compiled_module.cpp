// OpenCL C and CUDA/HIP programs on the emulator: their signatures, their variables and their compiled variants.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>

#include "build/compiler_driver.hpp"
#include "build/native_code.hpp"
#include "device_model.hpp"
#include "emulator_core.hpp"
#include "heddle/error.hpp"
#include "run/launch_run.hpp"

namespace heddle::emulation {
namespace {

/// The margins are for the runtime's own frames and for signal handlers. Recursion is stopped halfway down a deep
/// stack, so that there is room for the frame that went too far, and to report it.
std::size_t stackBytesFor(const protocol::NativeReply& traits) {
  constexpr std::size_t shallowMargin = 24 << 10;
  constexpr std::size_t deepMargin = 120 << 10;
  return traits.needsDeepStack ? 2 * (traits.privateBytes + deepMargin) : traits.privateBytes + shallowMargin;
}

std::uint64_t alignLocal(std::uint64_t offset) {
  return (offset + abi::localAlignment - 1) / abi::localAlignment * abi::localAlignment;
}

DataType toDataType(const std::string& name) { return parseDataType(name).value_or(DataType{}); }

Parameter toParameter(const protocol::Variable& variable) {
  Parameter parameter{variable.name, variable.typeName, ParameterKind::Value, toDataType(variable.type),
                      variable.size, variable.readOnly};
  if (variable.passing == protocol::Passing::Buffer) parameter.kind = ParameterKind::Buffer;
  if (variable.passing == protocol::Passing::Local) parameter.kind = ParameterKind::Local;
  for (const protocol::Field& field : variable.fields) {
    parameter.fields.push_back({field.name, field.offset, toDataType(field.type), field.count, field.isPointer});
  }
  return parameter;
}

KernelInfo toKernelInfo(const protocol::Kernel& kernel, const Limits& limits) {
  KernelInfo info{.name = kernel.name, .staticLocalMemory = kernel.staticLocalBytes, .limits = limits};
  std::ranges::transform(kernel.parameters, std::back_inserter(info.parameters), toParameter);
  if (const auto& size = kernel.requiredLocalSize; !size.empty()) info.requiredLocalSize = {size[0], size[1], size[2]};
  if (kernel.maxGroupSize > 0) info.maxGroupSize = kernel.maxGroupSize;
  return info;
}

bool hasWideIds(const Range& range) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (range.offset[axis] + range.global[axis] > std::numeric_limits<std::int32_t>::max()) return true;
  }
  return false;
}

/// Fills in the argument block, and lays out the local memory that follows the static arrays.
void packArguments(const Launch& launch, std::uint64_t staticLocalBytes, LaunchPlan& plan) {
  plan.localBytes = alignLocal(staticLocalBytes) + launch.sharedBytes;
  const auto append = [&](const void* data, std::size_t size) {
    plan.arguments.insert(plan.arguments.end(), static_cast<const std::byte*>(data),
                          static_cast<const std::byte*>(data) + size);
  };
  for (const Argument& argument : launch.arguments) {
    if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      append(value->bytes.data(), value->bytes.size());
    } else if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
      const std::uint64_t address = buffer->buffer.address();
      append(&address, sizeof address);
    } else if (std::holds_alternative<NullPointer>(argument)) {
      plan.arguments.resize(plan.arguments.size() + sizeof(std::uint64_t));
    } else {
      const std::uint64_t offset = alignLocal(plan.localBytes);
      append(&offset, sizeof offset);
      plan.localBytes = offset + std::get<LocalBytes>(argument).size;
    }
  }
}

class CompiledModule : public backend::Module, public std::enable_shared_from_this<CompiledModule> {
 public:
  CompiledModule(std::shared_ptr<EmulatorCore> core, const Program& program)
      : core_(std::move(core)),
        program_(program),
        model_(modelFor(core_->options, program.language())),
        form_(compileToNormalForm({program.name(), program.language() == Language::OpenCL,
                                   program.buildOptions("emulator"), model_.macros, program.instances()},
                                  program.text())) {
    if (form_.description.constantBytes > model_.constantMemory) {
      throw CompileError(
          fmt::format("{} has {} bytes of constant data, and the device's limit is {}; move some to global memory",
                      program.name(), form_.description.constantBytes, model_.constantMemory));
    }
    createSymbols();
  }

  [[nodiscard]] std::vector<std::string> kernelNames() const override {
    std::vector<std::string> names;
    std::ranges::transform(form_.description.kernels, std::back_inserter(names), &protocol::Kernel::name);
    return names;
  }

  std::shared_ptr<backend::Kernel> kernel(std::size_t index) override;

  [[nodiscard]] std::vector<Parameter> symbols() const override {
    std::vector<Parameter> symbols;
    std::ranges::transform(form_.description.symbols, std::back_inserter(symbols), toParameter);
    return symbols;
  }

  std::shared_ptr<backend::Memory> symbolMemory(std::size_t index) override { return symbolMemory_.at(index); }
  [[nodiscard]] std::string log() const override { return form_.description.log; }

  /// Code stays loaded as long as the module, since its variables may hold pointers into it.
  const NativeCode& codeFor(const protocol::Kernel& kernel, const Range& range) {
    const EmulatorOptions& options = core_->options;
    const bool allowLoops = options.engine != Engine::Fibers && !options.debug && options.schedule == Schedule::InOrder;
    const bool wideIds = hasWideIds(range);
    const std::scoped_lock lock(mutex_);
    auto entry = variants_.find({&kernel, wideIds});
    if (entry == variants_.end()) {
      const protocol::NativeRequest request{.symbol = kernel.symbol,
                                            .debug = options.debug,
                                            .fuse = options.fuse,
                                            .allowLoops = allowLoops,
                                            .wideIds = wideIds};
      entry = variants_.try_emplace({&kernel, wideIds}, request, form_.bitcode).first;
    }
    requireRunnable(kernel, entry->second.description());
    return entry->second;
  }

  Outcome run(const protocol::Kernel& kernel, const Range& range, const Launch& launch) {
    const NativeCode& code = codeFor(kernel, range);
    const protocol::NativeReply& traits = code.description();
    LaunchPlan plan{.kernelName = kernel.name,
                    .program = &program_,
                    .model = &model_,
                    .range = range,
                    .print = &launch.print,
                    .entry = code.entry<abi::Entry>(),
                    .symbols = symbolAddresses_.data(),
                    .stackBytes = stackBytesFor(traits),
                    .runsAsLoops = traits.runsAsLoops,
                    .takesRowsOfGroups = traits.takesRowsOfGroups,
                    .takesTurns = traits.takesTurns,
                    .readsCurrentWorkItem = traits.readsCurrentWorkItem};
    packArguments(launch, traits.staticLocalBytes, plan);
    return runLaunch(*core_, plan);
  }

 private:
  void createSymbols() {
    for (const protocol::Variable& symbol : form_.description.symbols) {
      symbolMemory_.push_back(core_->memory->allocate(symbol.size, symbol.name));
      symbolAddresses_.push_back(toPointer(symbolMemory_.back()->address()));
      std::memset(symbolAddresses_.back(), 0, symbol.size);
    }
    if (form_.description.symbolsStartAsZero) return;
    initializer_.emplace(protocol::NativeRequest{.debug = core_->options.debug, .fuse = core_->options.fuse},
                         form_.bitcode);
    initializer_->entry<abi::Initializer>()(symbolAddresses_.data());
  }

  void requireRunnable(const protocol::Kernel& kernel, const protocol::NativeReply& traits) const {
    if (core_->options.engine == Engine::Vector && !traits.runsAsLoops) {
      throw LaunchError(
          fmt::format("the vector engine cannot take '{}', which has {}; use the engine 'auto' or 'fibers'",
                      kernel.name, traits.needsFibersFor));
    }
    if (traits.privateBytes > model_.privateMemory) {
      throw LaunchError(fmt::format(
          "cannot launch '{}': its {} bytes of private memory would overflow a work-item's stack of {}; move its large "
          "arrays to global memory (`heddle check` has the same limit)",
          kernel.name, traits.privateBytes, model_.privateMemory));
    }
  }

  std::shared_ptr<EmulatorCore> core_;
  Program program_;
  DeviceModel model_;
  NormalForm form_;
  std::vector<std::shared_ptr<backend::Memory>> symbolMemory_;
  std::vector<void*> symbolAddresses_;
  std::optional<NativeCode> initializer_;
  std::mutex mutex_;
  std::map<std::pair<const protocol::Kernel*, bool>, NativeCode> variants_;
};

class CompiledKernel : public RunnableKernel {
 public:
  CompiledKernel(std::shared_ptr<CompiledModule> module, const protocol::Kernel& kernel, const Limits& limits)
      : module_(std::move(module)), kernel_(kernel), info_(toKernelInfo(kernel, limits)) {}

  [[nodiscard]] const KernelInfo& info() const override { return info_; }
  void prepare(const Range& range) override { module_->codeFor(kernel_, range); }
  Outcome run(const Range& range, const Launch& launch) override { return module_->run(kernel_, range, launch); }

 private:
  std::shared_ptr<CompiledModule> module_;
  const protocol::Kernel& kernel_;
  KernelInfo info_;
};

std::shared_ptr<backend::Kernel> CompiledModule::kernel(std::size_t index) {
  const protocol::Kernel& kernel = form_.description.kernels.at(index);
  if (!kernel.refusal.empty()) throw CompileError(kernel.refusal);
  return std::make_shared<CompiledKernel>(shared_from_this(), kernel, model_.limits);
}

}  // namespace

std::shared_ptr<backend::Module> buildModule(const std::shared_ptr<EmulatorCore>& core, const Program& program) {
  if (program.language() == Language::Cpp) {
    throw CompileError(program.name() + ": C++ kernels are not built from text; pass the function itself to a task");
  }
  return std::make_shared<CompiledModule>(core, program);
}

}  // namespace heddle::emulation
