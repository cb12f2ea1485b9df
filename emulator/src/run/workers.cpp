#include "run/workers.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "run/fiber.hpp"
#include "run/fiber_group.hpp"

#ifdef HEDDLE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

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

// ThreadSanitizer cannot see the fork and the join inside a TBB that was built without it.
#ifdef HEDDLE_THREAD_SANITIZER
void publish(void* point) { __tsan_release(point); }
void observe(void* point) { __tsan_acquire(point); }
#else
void publish(void* /*point*/) {}
void observe(void* /*point*/) {}
#endif

}  // namespace

struct Workers::Arena {
  tbb::task_arena threads;
};

Workers::Workers(unsigned count)
    : count_(count > 0 ? count : tbb::info::default_concurrency()),
      arena_(std::make_unique<Arena>(Arena{tbb::task_arena(static_cast<int>(count_))})) {
  allowThreads(count_);
}

Workers::~Workers() = default;

void Workers::run(unsigned workers, const std::function<void(unsigned)>& work) {
  if (workers == 1) {
    work(0);
    return;
  }
  char fork = 0;
  char join = 0;
  const auto annotated = [&](unsigned worker) {
    observe(&fork);
    work(worker);
    publish(&join);
  };
  publish(&fork);
  arena_->threads.execute([&] { tbb::parallel_for(0U, workers, annotated, tbb::simple_partitioner()); });
  observe(&join);
}

std::unique_ptr<FiberGroup> Workers::takeGroup() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) return std::make_unique<FiberGroup>();
  std::unique_ptr<FiberGroup> group = std::move(spare_.back());
  spare_.pop_back();
  return group;
}

void Workers::giveBack(std::unique_ptr<FiberGroup> group) {
  const std::scoped_lock lock(mutex_);
  if (spare_.size() <= count_) spare_.push_back(std::move(group));
}

}  // namespace heddle::emulation
