#include "timing.hpp"
#include "gpu_timeout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace heddle::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

/// Times in ms, kept in order of size.
class Samples {
 public:
  void add(Milliseconds time) { times_.insert(std::ranges::upper_bound(times_, time.count()), time.count()); }
  [[nodiscard]] std::size_t size() const { return times_.size(); }

  [[nodiscard]] double quantile(double share) const {
    const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(times_.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(times_[below], times_[std::min(below + 1, times_.size() - 1)], place - static_cast<double>(below));
  }
  [[nodiscard]] double median() const { return quantile(0.5); }

  /// Whether the median is known within 1%, with 95% confidence. Its rank is binomial, whatever the times'
  /// distribution.
  [[nodiscard]] bool isStable() const {
    const double reach = 1.96 * 0.5 / std::sqrt(size());
    return size() >= 10 && quantile(0.5 + reach) - quantile(0.5 - reach) <= 0.02 * median();
  }

 private:
  std::vector<double> times_;
};

/// Flushes the caches by copying more bytes than any of them holds.
std::function<void()> cacheFlusherFor(const Device& device) {
  const std::size_t bytes = std::min<std::uint64_t>(256 << 20, device.info().globalMemory / 8);
  return [queue = device.createQueue(), from = device.allocate(bytes), to = device.allocate(bytes)]() mutable {
    queue.copy(to, from).wait();
  };
}

void timeTransfers(Workload& workload, Json& row) {
  Queue queue = workload.device().createQueue();
  Milliseconds writing{};
  Milliseconds reading{};
  for (const NamedBuffer& named : workload.buffers()) {
    const std::shared_ptr<std::byte[]> pinned = workload.device().allocatePinned(named.buffer.size());
    const std::span host(pinned.get(), named.buffer.size());
    // Leave the first copy untimed, since it takes the page faults.
    queue.read(named.buffer, host).wait();
    if (!named.declaration.readOnly) reading += queue.read(named.buffer, host).outcome().duration;
    if (named.hasData) writing += queue.write(named.buffer, host).outcome().duration;
  }
  row["write_ms"] = writing.count();
  row["read_ms"] = reading.count();
}

}  // namespace

double peakBandwidthOf(const Device& device) {
  // Each side is larger than any device's caches.
  const std::uint64_t bytes = std::bit_floor(std::min<std::uint64_t>(128 << 20, device.info().globalMemory / 16));
  const Buffer from = device.allocate(bytes);
  const Buffer to = device.allocate(bytes);
  const Kernel copy = device
                          .build(Program::fromSource("kernel void copy(global const uint4* from, global uint4* to) { "
                                                     "to[get_global_id(0)] = from[get_global_id(0)]; }",
                                                     Language::OpenCL, "peak.cl"))
                          .kernel();
  const Launch launch{{.global = {bytes / 16, 1, 1}}, {BufferArgument{from}, BufferArgument{to}}};
  Queue queue = device.createQueue();
  queue.copy(from, to).wait();
  auto least = std::chrono::nanoseconds::max();
  for (int run = 0; run < 5; ++run)
    least = std::min({least, queue.launch(copy, launch).outcome().duration, queue.copy(from, to).outcome().duration});
  return least.count() > 0 ? 2 * static_cast<double>(bytes) / static_cast<double>(least.count()) : 0;
}

Json measure(Workload& workload, const std::function<void()>& restore, const BenchOptions& options,
             const std::optional<Work>& work) {
  using namespace std::chrono_literals;
  const std::function<void()> flush = options.coldCache ? cacheFlusherFor(workload.device()) : [] {};
  Outcome outcome;
  const auto runOnce = [&] {
    restore();
    flush();
    const Clock::time_point start = Clock::now();
    outcome = runWithinTimeout(workload, [](std::string_view) {});
    const Clock::duration wall = Clock::now() - start;
    if (hasError(outcome.findings)) throw CheckFailure("a timed run", outcome.findings);
    return wall;
  };
  // A GPU's clocks take a while to rise.
  for (const Clock::time_point start = Clock::now(); Clock::now() - start < 30ms;) runOnce();

  Samples kernel;
  Samples wall;
  const Clock::time_point start = Clock::now();
  const auto hasEnough = [&] {
    const Clock::duration spent = Clock::now() - start;
    if (options.runs) return kernel.size() == *options.runs;
    return kernel.size() >= 5 && (spent > 2s || (spent > 100ms && kernel.isStable()));
  };
  while (!hasEnough()) {
    wall.add(runOnce());
    kernel.add(outcome.duration);
  }

  // A clock may be too coarse for a kernel.
  const double divisor = std::max(kernel.median(), 1e-6);
  Json row{{"translated", outcome.isTranslated},
           {"engine", outcome.engine},
           {"kernel_ms", kernel.median()},
           {"wall_ms", wall.median()},
           {"min_ms", kernel.quantile(0)},
           {"max_ms", kernel.quantile(1)},
           {"q1_ms", kernel.quantile(0.25)},
           {"q3_ms", kernel.quantile(0.75)},
           {"spread", (kernel.quantile(0.75) - kernel.quantile(0.25)) / divisor},
           {"runs", kernel.size()},
           {"stable", kernel.isStable()},
           {"cold_cache", options.coldCache},
           {"compile_ms", Milliseconds(workload.compileTime()).count()}};
  addChecker(row, outcome.checker, outcome.checkerReason);
  timeTransfers(workload, row);
  if (!work) return row;
  row.update({{"bytes", work->bytes},
              {"operations", work->operations},
              {"gb_per_s", static_cast<double>(work->bytes) / divisor / 1e6},
              {"gflop_per_s", static_cast<double>(work->operations) / divisor / 1e6}});
  return row;
}

}  // namespace heddle::cli
