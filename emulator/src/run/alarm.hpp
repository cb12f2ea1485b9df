#pragma once

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>

namespace heddle::emulation {

/// Where a thread was seen after its time was up.
struct Sighting {
  std::array<std::uint64_t, 8> offsets{};  ///< Into the kernel's file. There are several, since some have no line.
  const std::byte* stack = nullptr;        ///< The stack pointer at the last.
};

/// Ends this thread's guarded work at a deadline, as `escapeGuard` does. It waits until the thread is in the kernel's
/// own code, which holds no lock and owns nothing. So a kernel pays nothing for being stoppable.
class Alarm {
 public:
  /// `code` is any address in the kernel's shared object.
  Alarm(std::chrono::steady_clock::time_point deadline, void* code);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  /// Empty unless it has ended the work.
  [[nodiscard]] std::optional<Sighting> sighting() const { return hasRung() ? std::optional(sighting_) : std::nullopt; }

 private:
  [[nodiscard]] bool hasRung() const { return seen_ == sighting_.offsets.size(); }
  static void onTick(int signal, siginfo_t* info, void* context);

  std::uintptr_t codeBegin_;
  std::uintptr_t codeEnd_;
  timer_t timer_{};
  sigset_t hostMask_{};
  Sighting sighting_;
  std::size_t seen_ = 0;
};

}  // namespace heddle::emulation
