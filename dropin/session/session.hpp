#pragma once

#include <algorithm>
#include <utility>

#include "session/capturing.hpp"

#include <heddle/detail/command_order.hpp>
#include "exchange/launch_channel.hpp"
#include "session/journal.hpp"
#include "session/regions.hpp"

namespace heddle::dropin {

using detail::HostStack;

/// While it lives, this thread's allocations are Heddle's own, which are not worth recording as the program's are.
class OwnAllocations {
 public:
  OwnAllocations();
  OwnAllocations(const OwnAllocations&) = delete;
  OwnAllocations& operator=(const OwnAllocations&) = delete;
  ~OwnAllocations();

 private:
  bool wasPaused_;
};

/// The emulator as a program sees it through either drop-in. It lasts as long as the process.
class Session {
 public:
  /// `localMemory` stands for the profile's, unless the settings have their own.
  explicit Session(std::optional<std::uint64_t> localMemory);

  /// Compiles what a launch will need, on any thread. Throws `LaunchError` if it would be refused.
  void prepare(const Kernel& kernel, Launch& launch);

  /// Runs a prepared launch to its end, checked and captured as the settings say. The findings are not yet in the
  /// journal. Only one thread at a time may call this, or use `queue`.
  Outcome launch(const Module& module, const Kernel& kernel, Launch& launch, const AllocationFinder& allocationAt);

  /// A finding at the line of the host's code that is running.
  void reportAtCaller(Finding finding, const std::string& note);

  /// Under the checks, the finding for a copy whose side in the host's memory runs past a block from `malloc`.
  [[nodiscard]] std::optional<Finding> findHostOverrun(const Region& host, const Extent& size, const char* role) const;

  /// Under the checks, warns if the host is about to get unwritten elements from this side of a copy.
  void checkFetch(const Region& device, const Extent& size);

  [[nodiscard]] bool checksOrder() const {
    return settings.checks && !settings.checks->skipped.contains(FindingKind::Race);
  }

  /// Has `order` word its findings so, and report the host's races.
  void followOrder(detail::CommandOrder::Remedies remedies);

  /// Adds a command to `order`, and reports its races.
  void noteCommand(detail::CommandClock& clock, detail::Command command, const Footprint& footprint);

  /// The folder of `heddle exec`, or empty.
  const std::filesystem::path folder;
  const Settings settings;
  Journal journal{settings, folder};
  const Device device;
  Queue queue = device.createQueue();
  detail::CommandOrder& order = *device.commandOrder();
  std::function<void()> atEnd;

 private:
  [[nodiscard]] bool isChosen(const std::string& kernel) const;
  struct Taken {
    bool isSaved = false;
    std::optional<SentLaunch> toSend{};
  };
  Taken captureIfDue(const Module& module, const Kernel& kernel, const Launch& launch,
                     const AllocationFinder& allocationAt);

  void send(SentLaunch launch, const Outcome& outcome);
  std::filesystem::path pathForCapture(const std::string& kernel, std::uint64_t number);

  std::uint64_t launches_ = 0;
  std::map<std::string, std::uint64_t> launchesByKernel_;

  std::mutex checkedMutex_;
  std::map<std::string, std::uint64_t> checkedByKernel_;
};

}  // namespace heddle::dropin
