#include "heddle/workload/launch_description.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <cctype>

#include "heddle/backend.hpp"
#include "heddle/detail/text.hpp"
#include "heddle/error.hpp"

namespace heddle {
namespace {

/// Raises `rank` to the number of sizes given.
Extent parseExtent(const std::string& text, std::string_view option, std::uint64_t unused, unsigned& rank) {
  Extent extent{unused, unused, unused};
  try {
    const auto sizes = detail::splitList(text);
    if (sizes.size() > extent.size()) throw Error("there are at most three dimensions");
    std::ranges::transform(sizes, extent.begin(), detail::parseCount);
    rank = std::max<unsigned>(rank, sizes.size());
  } catch (const Error& problem) {
    throw Error(fmt::format("cannot take {} '{}': {}; write X, X,Y or X,Y,Z", option, text, problem.what()));
  }
  return extent;
}

/// The device may be absent here, so that one command line serves several machines.
void requireBackend(const std::string& owner) {
  const std::string name = owner.substr(0, owner.find(':'));
  if (std::ranges::count(backend::registeredBackends(), name) > 0) return;
  throw Error(
      fmt::format("--build-options names '{}', which is no device or backend; `heddle devices` lists them", owner));
}

}  // namespace

void useCapture(LaunchDescription& options, Capture taken) {
  options.capture = std::make_shared<Capture>(std::move(taken));
  const Capture& capture = *options.capture;
  const auto spell = [&](const Extent& sizes) {
    return fmt::to_string(fmt::join(std::span(sizes).first(std::min(capture.range.rank, 3U)), ","));
  };
  options.kernel = capture.kernel;
  if (options.global.empty() && options.blocks.empty()) options.global = spell(capture.range.global);
  if (options.local.empty()) options.local = spell(capture.range.local.value());
  if (options.offset.empty()) options.offset = spell(capture.range.offset);
  if (options.sharedBytes == 0) options.sharedBytes = capture.sharedBytes;
  if (options.cluster.empty() && capture.clusterSize)
    options.cluster = fmt::to_string(fmt::join(*capture.clusterSize, ","));
  EmulatorOptions& device = options.emulator;
  if (!device.profile) device.profile = capture.emulator.profile;
  if (!device.subGroupSize) device.subGroupSize = capture.emulator.subGroupSize;
  if (!device.localMemory) device.localMemory = capture.emulator.localMemory;
  device.lockStep = device.lockStep || capture.emulator.lockStep;
}

std::optional<Range> rangeOf(const LaunchDescription& options, bool needsGrid) {
  if (!needsGrid && (options.global + options.blocks + options.local + options.offset).empty()) return std::nullopt;
  if (options.global.empty() == options.blocks.empty()) {
    throw Error("give the size of the launch: either --global, in work-items, or --blocks, in groups");
  }
  Range range;
  if (!options.local.empty()) range.local = parseExtent(options.local, "--local", 1, range.rank);
  if (!options.offset.empty()) range.offset = parseExtent(options.offset, "--offset", 0, range.rank);
  if (options.blocks.empty()) {
    range.global = parseExtent(options.global, "--global", 1, range.rank);
    return range;
  }
  if (!range.local) throw Error("--blocks counts groups, so give their size with --local");
  range.global = parseExtent(options.blocks, "--blocks", 1, range.rank);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!__builtin_mul_overflow(range.global[axis], (*range.local)[axis], &range.global[axis])) continue;
    throw Error("--blocks times --local is more work-items than 64 bits can number; split the launch");
  }
  return range;
}

std::optional<Extent> clusterSizeOf(const LaunchDescription& options) {
  if (options.cluster.empty()) return std::nullopt;
  unsigned rank = 0;
  return parseExtent(options.cluster, "--cluster", 1, rank);
}

Program programOf(const LaunchDescription& options, const DeviceInfo& device) {
  Program program = options.capture != nullptr ? options.capture->program : Program::fromFile(options.file);
  for (const std::string& macro : options.macros) program.define(macro);
  for (const std::string& folder : options.includeFolders) program.include(folder);
  for (const std::string& text : options.buildOptions) {
    const bool namesDevice = !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0;
    const auto [owner, words] = namesDevice ? detail::splitNamed(text, "--build-options") : std::pair(device.id, text);
    if (owner == device.id || owner == device.backend)
      program.withBuildOptions(words, namesDevice ? device.backend : "");
    else
      requireBackend(std::string(owner));
  }
  const bool isCuda = program.language() == Language::Cuda || program.language() == Language::Hip;
  if (isCuda && !options.kernel.empty() && options.capture == nullptr)
    program.withBuildOption("-fleave-out-broken-kernels", "emulator");
  return program.kernel(options.kernel).program;
}

std::vector<Device> devicesOf(const LaunchDescription& options, const std::function<std::vector<Device>()>& byDefault) {
  std::vector<Device> found;
  std::ranges::transform(options.devices, std::back_inserter(found), findDevice);
  if (found.empty()) found = byDefault();
  for (Device& device : found) {
    device = device.configured(options.emulator);
    if (options.exact) device = device.exact();
  }
  return found;
}

}  // namespace heddle
