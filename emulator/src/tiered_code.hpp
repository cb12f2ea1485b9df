#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

#include "native_code.hpp"

namespace heddle::emulation {

/// One variant of a kernel, which may be slow to compile. Then launches run other code meanwhile, and the compile
/// starts beside them once they have taken long enough for it to pay. Any thread may call any function.
class TieredCode {
 public:
  /// The bitcode must outlive it.
  TieredCode(protocol::NativeRequest request, const std::string& bitcode)
      : request_(std::move(request)), bitcode_(bitcode) {}

  /// Compiles the code, or waits for the compile that is running.
  const NativeCode& wait();

  /// Like `wait`, but null if that would be slow.
  const NativeCode* ifQuick();

  /// Null until a compile has ended. It never waits.
  [[nodiscard]] const NativeCode* ifReady() const { return ready_.load(std::memory_order_acquire); }

  /// Other code has run for this long in its place.
  void noteTimeLost(std::chrono::nanoseconds time);

  /// How long callers have waited for it since the last call.
  std::chrono::nanoseconds takeTimeWaited() { return std::chrono::nanoseconds(waited_.exchange(0)); }

 private:
  const NativeCode* get(bool mustWait);
  void compile(bool onlyIfQuick, const toolchain::Patience& patience);

  protocol::NativeRequest request_;
  const std::string& bitcode_;
  std::atomic<const NativeCode*> ready_ = nullptr;
  std::atomic<std::int64_t> lost_ = 0;  // In nanoseconds.
  std::atomic<std::int64_t> waited_ = 0;

  std::mutex mutex_;
  bool isSlow_ = false;
  std::optional<NativeCode> code_;  // It is `beside_`'s while that runs.
  std::jthread beside_;             // Last, so that it ends first.
};

}  // namespace heddle::emulation
