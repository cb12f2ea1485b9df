#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace heddle::emulation {

class FiberGroup;

/// An emulator's threads, and the stacks and local memory that they keep between launches.
class Workers {
 public:
  /// 0 means one for each core.
  explicit Workers(unsigned count);
  ~Workers();

  [[nodiscard]] unsigned count() const { return count_; }

  /// Calls `work` with 0 to `workers` - 1, in parallel as far as threads are free. `work` must not throw.
  void run(unsigned workers, const std::function<void(unsigned)>& work);

  std::unique_ptr<FiberGroup> takeGroup();
  void giveBack(std::unique_ptr<FiberGroup> group);

 private:
  struct Arena;

  unsigned count_;
  std::unique_ptr<Arena> arena_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<FiberGroup>> spare_;
};

}  // namespace heddle::emulation
