#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "heddle/checks.hpp"
#include "heddle/device.hpp"
#include "heddle/emulator.hpp"
#include "heddle/program.hpp"
#include "heddle/range.hpp"

#include "heddle/workload/capture.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// One launch of a kernel in a file, and its data. Sizes and data are text, in the grammar of docs/command.md.
struct LaunchDescription {
  std::string file;
  std::string kernel;
  std::string global;  ///< In work-items, such as "64,64".
  std::string blocks;  ///< In groups, in place of `global`.
  std::string local;
  std::string offset;
  std::uint64_t sharedBytes = 0;
  std::vector<std::string> arguments;  ///< A SPEC for each parameter.
  std::vector<std::string> symbols;    ///< Each is NAME=SPEC.
  std::uint64_t dataSeed = 0;
  std::shared_ptr<const Capture> capture;  ///< If set, it has the program and the data.

  std::vector<std::string> macros;
  std::vector<std::string> includeFolders;
  std::vector<std::string> buildOptions;  ///< Each is TEXT, or DEVICE=TEXT.
  bool translates = false;

  std::vector<std::string> devices;
  EmulatorOptions emulator;
  bool exact = false;
  std::optional<CheckOptions> checks;
  std::string cluster{};  ///< In groups.
  std::optional<AnalysisOptions> analysis{};
};

/// Makes it a replay of the capture, which fills in what the description leaves open.
void useCapture(LaunchDescription& options, Capture taken);

/// Empty if no size is given, and the kernel needs none.
std::optional<Range> rangeOf(const LaunchDescription& options, bool needsGrid);

std::optional<Extent> clusterSizeOf(const LaunchDescription& options);

/// With the build options that are meant for this device.
Program programOf(const LaunchDescription& options, const DeviceInfo& device);

/// Those named, or else the default ones. The emulator has the options' settings, and with --exact the others are
/// exact.
std::vector<Device> devicesOf(
    const LaunchDescription& options,
    const std::function<std::vector<Device>()>& byDefault = [] { return std::vector{defaultDevice()}; });

}  // namespace heddle

#pragma GCC visibility pop
