#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "run/thread_pool.hpp"

namespace heddle::emulation {

class ResidentGroup;

/// An emulator's threads, and the stacks and local memory that they keep between launches.
class Workers : public ThreadPool {
 public:
  /// 0 means one for each core.
  explicit Workers(unsigned count);
  ~Workers();

  std::unique_ptr<ResidentGroup> takeGroup();
  void giveBack(std::unique_ptr<ResidentGroup> group);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<ResidentGroup>> spare_;
};

}  // namespace heddle::emulation
