#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "heddle/device.hpp"
#include "heddle/execution_plan.hpp"
#include "heddle/profiler.hpp"

namespace heddle::detail {

/// Gathers an execution's events, from any thread.
class Recorder {
 public:
  using Clock = std::chrono::steady_clock;

  bool isOn = false;
  std::atomic<bool> sawTranslation = false;

  /// Events that came between executions stay, at the start of this one.
  void begin();
  void add(ProfilerEvent::Kind kind, const std::string& task, const Device& device, Clock::time_point start,
           std::chrono::nanoseconds duration, std::uint64_t bytes = 0);
  void leaveOut(Clock::duration untimed) { start_ += untimed; }
  ProfilerResult finish();

  /// These are kept even if the profiler is off.
  void addCheckerUse(CheckerUse use);
  std::vector<CheckerUse> takeCheckerUses() { return std::exchange(checkerUses_, {}); }
  void addAnalysis(const Analysis& launch);
  std::vector<Analysis> takeAnalyses() { return std::exchange(analyses_, {}); }
  void forgetLaunches();

 private:
  std::string labelOf(const Device& device);

  std::mutex mutex_;
  Clock::time_point start_;
  std::vector<ProfilerEvent> events_;
  std::vector<Device> seen_;
  std::vector<CheckerUse> checkerUses_;
  std::vector<Analysis> analyses_;
};

/// Adds findings, and counts one that is there already with the earlier.
void mergeFindings(std::vector<Finding>& into, const std::vector<Finding>& more);

/// One thread's way to the devices. Each command has ended, and is recorded under its task, when its call returns.
class Port {
 public:
  explicit Port(Recorder& recorder) : recorder_(recorder) {}

  void write(const Device& device, const Buffer& to, std::span<const std::byte> from, const std::string& task);
  void read(const Device& device, const Buffer& from, std::span<std::byte> to, const std::string& task);
  void copy(const Device& device, const Buffer& to, const Buffer& from);

  /// Its findings name the task.
  Outcome launch(const Device& device, const Kernel& kernel, const Launch& launch, const std::string& task);

  Queue& queueOf(const Device& device);

 private:
  Recorder& recorder_;
  std::deque<std::pair<Device, Queue>> queues_;
};

}  // namespace heddle::detail
