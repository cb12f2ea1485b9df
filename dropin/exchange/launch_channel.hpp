#pragma once

// How a program hands its launches to `heddle exec`, which runs them on real devices. They cannot run in the program's
// own process, where the drop-ins stand in the drivers' place.

#include <heddle/workload/capture.hpp>

#include "os/socket.hpp"

namespace heddle::dropin {

struct SentLaunch {
  std::string kernel;
  std::uint64_t number = 0;  ///< These two are as in `Capture`.
  std::uint64_t sequence = 0;
  std::optional<Capture> capture;
  std::string refusal;  ///< Why there is no capture.
};

/// Returns once the command has dealt with it, so that the program disturbs no timing.
void sendLaunch(const std::filesystem::path& folder, const SentLaunch& launch);

class LaunchReceiver {
 public:
  explicit LaunchReceiver(const std::filesystem::path& folder);

  /// Passes each launch to `take`, until `stop` is called on another thread.
  void serve(const std::function<void(SentLaunch)>& take) const;
  void stop() const { listener_.stop(); }

 private:
  os::Socket listener_;
};

}  // namespace heddle::dropin
