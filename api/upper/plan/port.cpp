#include "plan/port.hpp"

#include <algorithm>

#include "heddle/error.hpp"

namespace heddle::detail {

void Recorder::forgetLaunches() {
  checkerUses_.clear();
  analyses_.clear();
  sawTranslation = false;
}

void Recorder::begin() {
  forgetLaunches();
  if (!isOn) return;
  std::int64_t earlier = 0;
  for (ProfilerEvent& event : events_) event.start = std::exchange(earlier, earlier + event.duration);
  start_ = Clock::now() - std::chrono::nanoseconds(earlier);
}

void Recorder::add(ProfilerEvent::Kind kind, const std::string& task, const Device& device, Clock::time_point start,
                   std::chrono::nanoseconds duration, std::uint64_t bytes) {
  if (!isOn) return;
  const std::scoped_lock lock(mutex_);
  events_.push_back(
      {kind, task, labelOf(device), std::chrono::nanoseconds(start - start_).count(), duration.count(), bytes});
}

ProfilerResult Recorder::finish() {
  std::vector<ProfilerEvent> events = std::exchange(events_, {});
  if (!isOn) return {};
  std::ranges::stable_sort(events, {}, &ProfilerEvent::start);
  return {std::move(events), std::chrono::nanoseconds(Clock::now() - start_).count()};
}

void Recorder::addAnalysis(const Analysis& launch) {
  const std::scoped_lock lock(mutex_);
  heddle::addAnalysis(analyses_, launch);
}

void Recorder::addCheckerUse(CheckerUse use) {
  const std::scoped_lock lock(mutex_);
  checkerUses_.push_back(std::move(use));
}

std::string Recorder::labelOf(const Device& device) {
  if (std::ranges::count(seen_, device) == 0) seen_.push_back(device);
  const std::string& id = device.info().id;
  const auto namesakes = std::count_if(seen_.begin(), std::ranges::find(seen_, device),
                                       [&](const Device& other) { return other.info().id == id; });
  return namesakes == 0 ? id : id + " #" + std::to_string(namesakes + 1);
}

void mergeFindings(std::vector<Finding>& into, const std::vector<Finding>& more) {
  const std::ptrdiff_t known = std::ssize(into);
  for (const Finding& found : more) {
    const auto earlier =
        std::find_if(into.begin(), into.begin() + known, [&](const Finding& one) { return isSameDefect(one, found); });
    if (earlier != into.begin() + known) {
      earlier->count += found.count;
    } else {
      into.push_back(found);
    }
  }
}

Queue& Port::queueOf(const Device& device) {
  for (auto& [owner, queue] : queues_) {
    if (owner == device) return queue;
  }
  return queues_.emplace_back(device, device.createQueue()).second;
}

void Port::write(const Device& device, const Buffer& to, std::span<const std::byte> from, const std::string& task) {
  const auto start = Recorder::Clock::now();
  recorder_.add(ProfilerEvent::Kind::Write, task, device, start, queueOf(device).write(to, from).outcome().duration,
                from.size());
}

void Port::read(const Device& device, const Buffer& from, std::span<std::byte> to, const std::string& task) {
  const auto start = Recorder::Clock::now();
  recorder_.add(ProfilerEvent::Kind::Read, task, device, start, queueOf(device).read(from, to).outcome().duration,
                to.size());
}

void Port::copy(const Device& device, const Buffer& to, const Buffer& from) { queueOf(device).copy(to, from).wait(); }

Outcome Port::launch(const Device& device, const Kernel& kernel, const Launch& launch, const std::string& task) {
  const auto start = Recorder::Clock::now();
  Outcome outcome = queueOf(device).launch(kernel, launch).outcome();
  recorder_.add(ProfilerEvent::Kind::Kernel, task, device, start, outcome.duration);
  if (outcome.isTranslated) recorder_.sawTranslation.store(true, std::memory_order_relaxed);
  if (!outcome.checker.empty()) recorder_.addCheckerUse({task, outcome.checker, outcome.checkerReason});
  if (outcome.analysis != nullptr) recorder_.addAnalysis(*outcome.analysis);
  for (Finding& finding : outcome.findings) finding.task = task;
  return outcome;
}

}  // namespace heddle::detail
