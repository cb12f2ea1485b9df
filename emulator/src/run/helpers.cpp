#include "run/helpers.hpp"

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_acquire(void* point);
extern "C" [[gnu::weak]] void __tsan_release(void* point);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace heddle::emulation {
namespace {

// ThreadSanitizer cannot see the synchronisation inside TBB, nor inside GCC 12's atomic shared_ptr. So this file is
// never instrumented, and annotates the fork and the join instead.
void publish(void* point) {
  if (__tsan_release != nullptr) __tsan_release(point);
}

void observe(void* point) {
  if (__tsan_acquire != nullptr) __tsan_acquire(point);
}

/// TBB's threads go to sleep within some 100 µs, and waking them one by one can take as long as a whole launch. So a
/// thread that has nothing to do stays awake for this long.
constexpr std::chrono::milliseconds patience{1};

template <class Condition>
bool comesSoon(Condition holds) {
  for (const auto end = std::chrono::steady_clock::now() + patience; !holds(); std::this_thread::yield()) {
    if (std::chrono::steady_clock::now() > end) return false;
  }
  return true;
}

/// One call of `shareWithHelpers`. A helper that comes late finds every worker slot taken, and never touches `work`.
struct Job {
  /// Any thread may be the last to hold it, so each publishes `work` after its last access.
  ~Job() { observe(static_cast<void*>(&work)); }

  void takeSlots() {
    observe(&slots);
    for (unsigned slot = 0; (slot = nextSlot++) < slots;) {
      (*work)(slot);
      publish(&unfinished);
      if (--unfinished == 0) unfinished.notify_one();
    }
    publish(static_cast<void*>(&work));
  }

  const std::function<void(unsigned)>* work = nullptr;
  unsigned slots = 0;
  std::atomic<unsigned> nextSlot = 0;
  std::atomic<unsigned> unfinished = 0;
};

/// The tasks on TBB's threads, which help with the newest job of any pool until none comes.
struct Helpers {
  /// Never destroyed, since the tasks may outlive `main`.
  static Helpers& get() {
    static Helpers& helpers = *new Helpers;
    return helpers;
  }

  void serve() {
    unsigned served = 0;
    do {
      served = jobsPosted;
      const std::shared_ptr<Job> job = newest;
      --idle;
      job->takeSlots();
      ++idle;
    } while (comesSoon([&] { return jobsPosted != served; }));
    --idle;
  }

  std::atomic<std::shared_ptr<Job>> newest;
  std::atomic<unsigned> jobsPosted = 0;
  std::atomic<unsigned> idle = 0;  ///< Includes helpers that are recruited and have not started yet.
};

}  // namespace

void shareWithHelpers(unsigned slots, const std::function<void(unsigned)>& work, const Recruiter& recruit) {
  const auto job = std::make_shared<Job>(&work, slots, 0, slots);
  publish(&job->slots);
  Helpers& helpers = Helpers::get();
  helpers.newest = job;
  ++helpers.jobsPosted;
  for (unsigned ready = helpers.idle; ready + 1 < slots; ++ready) {
    ++helpers.idle;
    recruit([&helpers] { helpers.serve(); });
  }
  job->takeSlots();
  if (!comesSoon([&] { return job->unfinished == 0; })) {
    for (unsigned left = 0; (left = job->unfinished) != 0;) job->unfinished.wait(left);
  }
  observe(&job->unfinished);
  publish(static_cast<void*>(&job->work));
}

}  // namespace heddle::emulation
