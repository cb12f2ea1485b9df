#pragma once

#include <cstdint>
#include <heddle/checks.hpp>
#include <heddle/device.hpp>
#include <heddle/emulator.hpp>
#include <heddle/program.hpp>
#include <heddle/range.hpp>
#include <string>
#include <vector>

#include "exchange/capture.hpp"

namespace heddle::cli {

/// What the command line says of one launch, mostly as it was typed.
struct LaunchOptions {
  std::string file;
  std::string kernel;
  std::string global;
  std::string blocks;
  std::string local;
  std::string offset;
  std::uint64_t sharedBytes = 0;
  std::vector<std::string> arguments;
  std::vector<std::string> symbols;
  std::uint64_t dataSeed = 0;
  std::shared_ptr<const dropin::Capture> capture;

  std::vector<std::string> macros;
  std::vector<std::string> includeFolders;
  std::vector<std::string> buildOptions;
  bool translates = false;
  bool printsKernel = false;

  std::vector<std::string> devices;
  EmulatorOptions emulator;

  std::vector<std::string> dumps;
  std::vector<std::string> saves;
  std::vector<std::string> expectations;
  std::vector<std::string> tolerances;
  std::vector<std::string> ignored;
  std::vector<std::string> unordered;
  bool exact = false;
  bool json = false;
  std::string sarif;
  std::optional<bool> color;  ///< If empty, the terminal decides.

  std::optional<CheckOptions> checks;
  bool breaks = false;
  unsigned explore = 0;
};

/// If the file is a capture, reads it, and takes from it what the command line leaves open.
void loadIfCaptured(LaunchOptions& options);

/// Empty if no size is given, and the kernel needs none.
std::optional<Range> rangeOf(const LaunchOptions& options, bool needsGrid);

/// With the build options that are meant for this device.
Program programOf(const LaunchOptions& options, const DeviceInfo& device);

/// Those named, or else the default ones. The emulator has the options' settings, and with --exact the others are
/// exact.
std::vector<Device> devicesOf(
    const LaunchOptions& options,
    const std::function<std::vector<Device>()>& byDefault = [] { return std::vector{defaultDevice()}; });

}  // namespace heddle::cli
