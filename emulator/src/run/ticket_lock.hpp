#pragma once

#include <atomic>

namespace heddle::emulation {

/// A lock that is given in the order of asking, and that any thread may release.
class TicketLock {
 public:
  void lock() {
    const unsigned ticket = next_++;
    for (unsigned now = serving_; now != ticket; now = serving_) serving_.wait(now);
  }

  void unlock() {
    if (++serving_ != next_) serving_.notify_all();
  }

  /// Lets all who are waiting have their turn.
  void yield() {
    unlock();
    lock();
  }

 private:
  std::atomic<unsigned> next_ = 0;
  std::atomic<unsigned> serving_ = 0;
};

}  // namespace heddle::emulation
