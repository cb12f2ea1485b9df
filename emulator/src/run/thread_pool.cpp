// ThreadSanitizer cannot see the synchronisation inside a TBB that was built without it. So this file, which holds
// TBB's templates, is never instrumented, and tells it of the fork and the join instead.

#include "run/thread_pool.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "heddle/error.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_acquire(void* point);
extern "C" [[gnu::weak]] void __tsan_release(void* point);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace heddle::emulation {
namespace {

/// TBB starts no more threads than there are cores unless it is told to, and it obeys the lowest live limit.
void allowThreads(unsigned count) {
  static std::mutex mutex;
  static std::unique_ptr<tbb::global_control> control;
  static unsigned allowed = tbb::info::default_concurrency();
  const std::scoped_lock lock(mutex);
  if (count <= allowed) return;
  control = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, count);
  allowed = count;
}

/// TBB ends the process if it cannot start a thread. So where `ulimit -v` may prevent that, they are tried first.
void rehearseThreads(unsigned count) try {
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  std::vector<std::future<std::string>> threads;
  std::promise<void> allStarted;
  const std::shared_future<void> end = allStarted.get_future();
  // Each allocates, since the C library gives a thread address space of its own for that.
  for (unsigned i = 1; i < count; ++i) {
    threads.push_back(std::async(std::launch::async, [end] {
      std::string held(100, ' ');
      end.wait();
      return held;
    }));
  }
} catch (const std::system_error& problem) {
  throw Error(
      fmt::format("cannot start {} threads: {}; use fewer, or raise `ulimit -v`", count, problem.code().message()));
}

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

/// One call of `ThreadPool::run`. A helper that comes late finds every seat taken, and never touches the work.
struct Job {
  ~Job() { observe(&seats); }  // Any thread may be the last to hold it.

  void takeSeats() {
    observe(&seats);
    for (unsigned seat = 0; (seat = nextSeat++) < seats;) {
      (*work)(seat);
      publish(&unfinished);
      if (--unfinished == 0) unfinished.notify_one();
    }
  }

  const std::function<void(unsigned)>* work = nullptr;
  unsigned seats = 0;
  std::atomic<unsigned> nextSeat = 0;
  std::atomic<unsigned> unfinished = 0;
};

/// The tasks on TBB's threads, which help with the newest job of any pool until none comes.
struct Helpers {
  /// Never destroyed, since they may outlive `main`.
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
      job->takeSeats();
      ++idle;
    } while (comesSoon([&] { return jobsPosted != served; }));
    --idle;
  }

  std::atomic<std::shared_ptr<Job>> newest;
  std::atomic<unsigned> jobsPosted = 0;
  std::atomic<unsigned> idle = 0;  ///< With those that have not started yet.
};

}  // namespace

struct ThreadPool::Arena {
  explicit Arena(unsigned count) : threads(static_cast<int>(count)) {}

  tbb::task_arena threads;
  std::once_flag rehearsed;
};

ThreadPool::ThreadPool(unsigned count)
    : count_(count > 0 ? count : tbb::info::default_concurrency()), arena_(std::make_unique<Arena>(count_)) {
  allowThreads(count_);
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::run(unsigned workers, const std::function<void(unsigned)>& work) {
  if (workers == 1) {
    work(0);
    return;
  }
  std::call_once(arena_->rehearsed, rehearseThreads, count_);
  const auto job = std::make_shared<Job>(&work, workers, 0, workers);
  publish(&job->seats);
  Helpers& helpers = Helpers::get();
  helpers.newest = job;
  ++helpers.jobsPosted;
  for (unsigned ready = helpers.idle; ready + 1 < workers; ++ready) {
    ++helpers.idle;
    arena_->threads.enqueue([&helpers] { helpers.serve(); });
  }
  job->takeSeats();
  if (!comesSoon([&] { return job->unfinished == 0; })) {
    for (unsigned left = 0; (left = job->unfinished) != 0;) job->unfinished.wait(left);
  }
  observe(&job->unfinished);
}

}  // namespace heddle::emulation
