#pragma once

// Many launches: those in a folder of captures, or those that a program sends.

#include "exchange/launch_channel.hpp"
#include "report.hpp"

namespace heddle::cli {

bool isFolderOfCaptures(const LaunchOptions& options);

/// Each capture in the folder that --kernel chooses, with its file's name, each kernel's in the order of their
/// launches. Throws `Error` if there is none.
void forEachCapture(const LaunchOptions& options,
                    const std::function<void(dropin::SentLaunch, const std::string&)>& take);

/// What the launches of a series share.
class Replays {
 public:
  explicit Replays(LaunchOptions options) : options_(std::move(options)) {}

  /// The options for one launch. Throws `Error` if it has no capture.
  [[nodiscard]] LaunchOptions optionsFor(dropin::SentLaunch launch) const;

  /// An emulator with the settings of those options.
  const Device& emulatorFor(const LaunchOptions& options);

  [[nodiscard]] const LaunchOptions& options() const { return options_; }

  BuildStore store;

 private:
  LaunchOptions options_;
  std::map<std::tuple<std::optional<Profile>, std::optional<unsigned>, std::optional<std::uint64_t>, bool>, Device>
      emulators_;
};

}  // namespace heddle::cli
