#include <fmt/format.h>

#include <algorithm>

#include "device/validation.hpp"
#include "heddle/backend.hpp"
#include "heddle/error.hpp"
#include "heddle/module.hpp"

namespace heddle {
namespace {

/// A work-item for each element of the longest array, up to enough to fill a device. It depends on nothing that the
/// kernel compiler knows, so that a reduction has the same bits whichever compiler built its kernel.
Range rangeForArrays(const KernelInfo& kernel, const std::vector<Argument>& arguments) {
  constexpr std::uint64_t groupSize = 64;
  constexpr std::uint64_t mostItems = 1 << 16;
  std::uint64_t longest = 1;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto* array = std::get_if<BufferArgument>(&arguments[i]);
    if (array == nullptr || kernel.parameters[i].kind != ParameterKind::Span) continue;
    const Extent shape = backend::shapeOf(kernel.parameters[i], *array);
    longest = std::max(longest, shape[0] * shape[1] * shape[2]);
  }
  return {.global = {(std::min(longest, mostItems) + groupSize - 1) / groupSize * groupSize, 1, 1},
          .local = Extent{groupSize, 1, 1}};
}

}  // namespace

Extent backend::shapeOf(const Parameter& parameter, const BufferArgument& argument) {
  Extent shape = argument.shape.value_or(Extent{argument.buffer.size() / parameter.size});
  std::fill(shape.begin() + parameter.rank, shape.end(), 1);
  return shape;
}

std::vector<AccessPattern> backend::Kernel::accessPatterns(const Range& /*range*/,
                                                           const std::vector<Argument>& /*arguments*/) {
  throw LaunchError("its device cannot tell which elements a work-item touches");
}

Kernel::Kernel(std::shared_ptr<backend::Device> device, std::shared_ptr<backend::Kernel> kernel)
    : device_(std::move(device)), kernel_(std::move(kernel)) {}

const KernelInfo& Kernel::info() const { return kernel_->info(); }

Range Kernel::resolve(const Range& range) const { return resolveRange(info(), range); }

Range Kernel::defaultRange(const std::vector<Argument>& arguments) const {
  if (info().needsGrid) throw LaunchError(fmt::format("cannot launch '{}' with no grid; give its size", info().name));
  validateArguments(info(), {.arguments = arguments, .window = GroupWindow{}}, *device_);
  const std::optional<Range> ofLoops = hasReduce(info()) ? std::nullopt : kernel_->loopRange(arguments);
  return ofLoops ? *ofLoops : rangeForArrays(info(), arguments);
}

Range Kernel::validate(const Launch& launch) const {
  validateArguments(info(), launch, *device_);
  const Range range = resolve(launch.range);
  validateWindow(info(), range, launch.window);
  validateClusters(info(), range, launch);
  if (launch.checks && !device_->info().capabilities.checks) {
    throw LaunchError(
        fmt::format("cannot check '{}' on {}: only the emulator has the checks", info().name, device_->info().id));
  }
  if (launch.analysis && (launch.checks || !device_->info().capabilities.analyzes)) {
    throw LaunchError(fmt::format("cannot analyse '{}': {}", info().name,
                                  launch.checks ? "the checks need a run of their own" : "only the emulator can"));
  }
  validateLocalMemory(info(), launch, kernel_->computedLocalMemory(range, launch.arguments));
  return range;
}

std::optional<Launch> checkedByEnvironment(const Launch& launch, const backend::Device& device) {
  if (launch.checks || launch.analysis || !CheckOptions::ofEnvironment() || !device.info().capabilities.checks)
    return std::nullopt;
  Launch checked = launch;
  checked.checks = CheckOptions::ofEnvironment();
  return checked;
}

void Kernel::prepare(const Launch& launch) const {
  if (const std::optional<Launch> checked = checkedByEnvironment(launch, *device_)) return prepare(*checked);
  kernel_->prepare(validate(launch), launch);
}

std::vector<AccessPattern> Kernel::accessPatterns(const Launch& launch) const {
  return kernel_->accessPatterns(validate(launch), launch.arguments);
}

std::string Kernel::source() const { return kernel_->source(); }

}  // namespace heddle
