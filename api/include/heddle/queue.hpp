#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "heddle/buffer.hpp"
#include "heddle/finding.hpp"
#include "heddle/footprint.hpp"
#include "heddle/launch.hpp"
#include "heddle/module.hpp"

#pragma GCC visibility push(default)

namespace heddle {

namespace backend {
class Event;
class Queue;
}  // namespace backend

/// What a kernel's source does in one launch.
struct Work {
  std::uint64_t bytes = 0;  ///< Read from and written to global memory, by each access, whatever a cache would save.
  std::uint64_t operations = 0;  ///< On floats. A multiply-add is two, and a maths function one.
};

/// What became of one command.
struct Outcome {
  std::chrono::nanoseconds duration{};  ///< By the device's clock.
  std::vector<Finding> findings;
  std::string engine;                     ///< For a launch on the emulator, "fibers" or "vector".
  bool isTranslated = false;              ///< A GPU ran Heddle's translation of the kernel, and not its own source.
  Work work;                              ///< See `Launch::countsWork`.
  std::optional<FindingSite> lastWriter;  ///< See `Launch::tracedAddress`.
  std::string checker{};        ///< For a checked launch, "fast" if the fast checker proved it clean, or else "full".
  std::string checkerReason{};  ///< For "full", why the fast checker did not decide.
  bool isCutShort = false;      ///< An error ended work-items early, so the results are incomplete.
  bool hasTrapped = false;      ///< One of those errors was a trap, as opposed to a failed `assert`.
  Footprint footprint{};        ///< See `Launch::findsFootprint`.

  /// Set if only exactness made a GPU run the translation. It completes "since ...".
  std::string translationReason{};

  std::string engineReason{};  ///< For "fibers", why the vector engine did not run.

  std::shared_ptr<const Analysis> analysis{};  ///< See `Launch::analysis`.
};

/// A handle to a command that may still be running.
class Event {
 public:
  /// For backends. Others get one from a `Queue`.
  explicit Event(std::shared_ptr<backend::Event> event) : event_(std::move(event)) {}

  /// Waits for the command. Throws `CheckFailure` if an error was found in its kernel.
  void wait() const;

  /// Waits too, but returns the findings instead of throwing them.
  [[nodiscard]] Outcome outcome() const;

 private:
  friend class Queue;
  std::shared_ptr<backend::Event> event_;
};

/// Runs commands on one device, in order, for one thread at a time. Host memory that a command uses must stay valid
/// until it has ended.
class Queue {
 public:
  /// For backends. Others call `Device::createQueue`.
  Queue(std::shared_ptr<backend::Device> device, std::shared_ptr<backend::Queue> queue);

  /// Copies to the start of the buffer; slice it for another place.
  Event write(const Buffer& to, std::span<const std::byte> from);

  /// Fills `to` from the start of the buffer.
  Event read(const Buffer& from, std::span<std::byte> to);

  /// Copies all of `from` to the start of `to`.
  Event copy(const Buffer& to, const Buffer& from);

  /// Throws `LaunchError`, and runs nothing, if the launch does not fit the kernel or the device.
  [[nodiscard]] Event launch(const Kernel& kernel, const Launch& launch);

  /// Later commands start only after the event, which may be another queue's.
  void waitFor(const Event& event);

  /// Waits for every command so far.
  void finish();

 private:
  Event launchKeepingFindings(const Kernel& kernel, Launch launch);
  Event launchAndReduce(const Kernel& kernel, const Range& range, const Launch& launch);
  void requireRoom(const Buffer& buffer, std::size_t bytes) const;

  std::shared_ptr<backend::Device> device_;
  std::shared_ptr<backend::Queue> queue_;
  std::vector<Buffer> groupResults_;  // For each `Reduce` of a launch, kept for the next.
};

}  // namespace heddle

#pragma GCC visibility pop
