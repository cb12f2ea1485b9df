#include "immediate_queue.hpp"

#include <chrono>
#include <cstring>

#include "emulator_core.hpp"

namespace heddle::emulation {
namespace {

using detail::CommandClock;

/// The event of a command that the device's `CommandOrder` follows. Waiting for it orders the host after the command.
class OrderedEvent : public backend::Event {
 public:
  OrderedEvent(Outcome outcome, std::shared_ptr<DeviceMemory> memory, CommandClock clock)
      : memory(std::move(memory)), clock(std::move(clock)), outcome_(std::move(outcome)) {}

  const Outcome& wait() override {
    memory->order.hostWaits(clock);
    return outcome_;
  }
  const Outcome& peek() override { return outcome_; }

  const std::shared_ptr<DeviceMemory> memory;
  const CommandClock clock;

 private:
  Outcome outcome_;
};

class ImmediateQueue : public backend::Queue {
 public:
  explicit ImmediateQueue(std::shared_ptr<DeviceMemory> memory) : memory_(std::move(memory)) { ++memory_->queues; }

  ~ImmediateQueue() override {
    memory_->order.hostWaits(clock_);
    --memory_->queues;
  }

  std::shared_ptr<backend::Event> write(const Buffer& to, std::span<const std::byte> from) override {
    const auto open = to.memory().keepOpen();
    Allocation::of(to).receive(to.offset(), from.size(), nullptr);
    return conclude(move(toPointer(to.address()), from.data(), from.size()), "a write",
                    {{to.address(), from.size(), Footprint::Use::Write}});
  }

  std::shared_ptr<backend::Event> read(const Buffer& from, std::span<std::byte> to) override {
    const auto open = from.memory().keepOpen();
    return conclude(move(to.data(), toPointer(from.address()), to.size()), "a read",
                    {{from.address(), to.size(), Footprint::Use::Read}});
  }

  std::shared_ptr<backend::Event> copy(const Buffer& to, const Buffer& from) override {
    const std::array open{to.memory().keepOpen(), from.memory().keepOpen()};
    Allocation::of(to).receive(to.offset(), from.size(), &from);
    return conclude(
        move(toPointer(to.address()), toPointer(from.address()), from.size()), "a copy",
        {{from.address(), from.size(), Footprint::Use::Read}, {to.address(), from.size(), Footprint::Use::Write}});
  }

  std::shared_ptr<backend::Event> launch(const std::shared_ptr<backend::Kernel>& kernel, const Range& range,
                                         const Launch& launch) override {
    auto& runnable = dynamic_cast<Runnable&>(*kernel);
    const auto open = openReachable(runnable, launch);
    if (!launch.checks || launch.checks->skipped.contains(FindingKind::Race) || !mayRace())
      return conclude(runnable.run(range, launch), "", {});

    Launch traced = launch;
    traced.findsFootprint = true;
    Outcome outcome = runnable.run(range, traced);
    {
      const std::scoped_lock lock(memory_->definednessMutex);
      memory_->checks = launch.checks;
    }
    const Footprint footprint = std::move(outcome.footprint);
    return enter(std::move(outcome), "kernel '" + kernel->info().name + "'", footprint);
  }

  void waitFor(const std::shared_ptr<backend::Event>& event) override {
    const auto* own = dynamic_cast<const OrderedEvent*>(event.get());
    if (own != nullptr && own->memory == memory_) return clock_.join(own->clock);
    event->wait();
  }

  void finish() override { memory_->order.hostWaits(clock_); }

 private:
  /// Opens only the allocations that the launch can reach, since opening every protected one each time would be slow.
  [[nodiscard]] std::vector<std::shared_ptr<void>> openReachable(const Runnable& kernel, const Launch& launch) const {
    if (!memory_->hasProtectedAllocation()) return {};
    // The checks open whatever else a launch reaches, when it first does.
    if (!kernel.isInstrumented() || !launch.checks) return memory_->keepAllOpen();
    std::vector<std::shared_ptr<void>> open;
    for (const Argument& argument : launch.arguments) {
      if (const auto* array = std::get_if<BufferArgument>(&argument)) open.push_back(array->buffer.memory().keepOpen());
    }
    return open;
  }

  static Outcome move(std::byte* to, const std::byte* from, std::size_t bytes) {
    const auto start = std::chrono::steady_clock::now();
    if (bytes > 0) std::memmove(to, from, bytes);
    return {.duration = std::chrono::steady_clock::now() - start};
  }

  [[nodiscard]] bool mayRace() const { return memory_->queues > 1; }

  std::shared_ptr<backend::Event> conclude(Outcome outcome, const char* name,
                                           std::initializer_list<Footprint::Run> runs) {
    if (runs.size() > 0 && mayRace()) {
      Footprint footprint;
      for (const Footprint::Run& run : runs) footprint.add(run);
      return enter(std::move(outcome), name, footprint);
    }
    return std::make_shared<OrderedEvent>(std::move(outcome), memory_, clock_);
  }

  /// Races are reported once the device has had a checked launch, by that launch's options.
  std::shared_ptr<backend::Event> enter(Outcome outcome, std::string name, const Footprint& footprint) {
    for (Finding& race : memory_->order.add(clock_, {std::move(name), detail::HostStack::here()}, footprint)) {
      const std::scoped_lock lock(memory_->definednessMutex);
      if (memory_->checks && memory_->checks->reports(race)) outcome.findings.push_back(std::move(race));
    }
    return std::make_shared<OrderedEvent>(std::move(outcome), memory_, clock_);
  }

  std::shared_ptr<DeviceMemory> memory_;
  CommandClock clock_;
};

}  // namespace

std::shared_ptr<backend::Queue> makeQueue(std::shared_ptr<DeviceMemory> memory) {
  return std::make_shared<ImmediateQueue>(std::move(memory));
}

}  // namespace heddle::emulation
