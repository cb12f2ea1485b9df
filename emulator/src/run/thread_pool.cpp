// ThreadSanitizer cannot see the synchronisation inside a TBB that was built without it. So this file, which holds
// TBB's templates, is never instrumented.

#include "run/thread_pool.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <memory>
#include <mutex>

#include "os/resources.hpp"
#include "run/helpers.hpp"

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
  // TBB ends the process if it cannot start a thread.
  std::call_once(arena_->rehearsed, os::requireRoomForThreads, count_);
  shareWithHelpers(workers, work, [this](std::function<void()> task) { arena_->threads.enqueue(std::move(task)); });
}

}  // namespace heddle::emulation
