// ThreadSanitizer cannot see the synchronisation inside a TBB that was built without it. So this file, which holds
// TBB's templates, is never instrumented, and tells it of the fork and the join instead.

#include "run/thread_pool.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <chrono>
#include <future>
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

std::atomic<unsigned> launchesBegun = 0;
thread_local bool isLaunching = false;

/// TBB's threads go to sleep within some 100 µs, and waking them one by one can take as long as a whole launch. So each
/// stays awake for a moment, until the next launch begins.
void linger(unsigned launch) {
  static tbb::task_group& lingering =
      *new tbb::task_group(*new tbb::task_group_context(tbb::task_group_context::isolated));
  lingering.run([launch, end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1)] {
    while (!isLaunching && launchesBegun == launch && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  });
}

void publish(void* point) {
  if (__tsan_release != nullptr) __tsan_release(point);
}

void observe(void* point) {
  if (__tsan_acquire != nullptr) __tsan_acquire(point);
}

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
  const unsigned launch = ++launchesBegun;
  char fork = 0;
  char join = 0;
  const auto annotated = [&](unsigned worker) {
    observe(&fork);
    work(worker);
    publish(&join);
    if (!isLaunching) linger(launch);
  };
  publish(&fork);
  isLaunching = true;
  arena_->threads.execute([&] { tbb::parallel_for(0U, workers, annotated, tbb::simple_partitioner()); });
  isLaunching = false;
  observe(&join);
}

}  // namespace heddle::emulation
