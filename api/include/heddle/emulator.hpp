#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "heddle/device.hpp"
#include "heddle/profile.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// How work-items run. `Auto` takes `Vector` where it can, and `Fibers` for the rest.
enum class Engine { Auto, Fibers, Vector };

/// The order of groups, and of the work-items in each.
enum class Schedule { InOrder, Reverse, Random };

/// The settings of an emulator. docs/emulator.md explains each.
struct EmulatorOptions {
  std::optional<Profile> profile;            ///< If empty, each kernel's language picks one.
  std::optional<unsigned> subGroupSize;      ///< 8, 16, 32 or 64, in place of the profile's.
  std::optional<std::uint64_t> localMemory;  ///< Bytes for a group, in place of the profile's.
  Engine engine = Engine::Auto;
  unsigned threads = 0;  ///< 0 means one for each core.
  Schedule schedule = Schedule::InOrder;
  std::uint64_t seed = 0;  ///< For `Schedule::Random`.
  bool fuse = false;       ///< Fuse multiply-adds within an expression, as GPUs do.
  bool debug = false;      ///< Unoptimised, one thread, fibers: for gdb.

  /// A launch that runs longer is ended, with a finding that says where it was. 0 means no limit.
  std::chrono::nanoseconds timeout{};

  bool lockStep = false;  ///< The lanes of a sub-group run in step at each volatile access.

  /// A launch waits for the fastest code however long that takes to compile, as a benchmark should.
  bool waitsForCompiler = false;

  /// Says on standard error which engine and checker ran a kernel, why, and where the time went.
  bool explains = false;
};

/// The GPU that an emulator with these settings stands for, for a kernel of this language.
inline DeviceProfile profileFor(const EmulatorOptions& options, Language language) {
  return profileFor(language, {options.profile, options.subGroupSize, options.localMemory});
}

/// The same for a program, whose build options may choose the architecture.
inline DeviceProfile profileFor(const EmulatorOptions& options, const Program& program) {
  return profileFor(program.language(),
                    {options.profile, options.subGroupSize, options.localMemory, architectureOf(program)});
}

/// Makes a further emulator, with memory of its own.
Device emulator(const EmulatorOptions& options = {});

/// The file for gdb's `source` command that adds `heddle item`, `heddle group` and `heddle stop`.
std::filesystem::path gdbScript();

}  // namespace heddle

#pragma GCC visibility pop
