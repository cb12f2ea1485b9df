#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>
#include <vector>

namespace heddle::emulation {

/// Where a thread was after its time was up.
struct StackSamples {
  std::vector<std::vector<std::uint64_t>> calls;  ///< As `protocol::LocateRequest` has them.
  const std::byte* stack = nullptr;               ///< An address on its stack.
};

/// Ends this thread's guarded work at a deadline or an interruption, as `escapeGuard` does. From then on a timer signal
/// samples the thread until it is where it holds no lock and owns nothing: in the kernel's own code, or in a C library
/// function that the kernel called directly, such as `memcpy`. So the kernel needs no polling.
class Alarm {
 public:
  /// `interruption` may be null. `code` is any address in the kernel's shared object.
  Alarm(std::chrono::steady_clock::time_point deadline, const std::atomic<bool>* interruption, const void* code);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  /// Ends the work if the deadline has passed. A slow service calls it where it holds no lock and owns nothing.
  static void ringIfOverdue();

  /// This thread goes on in another shared object of the kernel.
  static void follow(const void* code);

  /// Empty unless the alarm has ended the work.
  [[nodiscard]] std::optional<StackSamples> samples() const;

 private:
  /// The addresses of one shared object. Finding them takes a lock, so the signal handler must not.
  struct File {
    explicit File(const void* inside);
    [[nodiscard]] bool holds(std::uintptr_t address) const { return address >= begin && address < end; }

    std::uintptr_t begin;
    std::uintptr_t end;
  };

  /// The kernel's part of a stack, innermost first.
  struct Calls {
    std::array<std::uint64_t, 16> offsets{};
    std::size_t count = 0;
    std::uintptr_t callee = 0;  ///< The address in the function that the kernel has called.
    std::uintptr_t stack = 0;
  };

  static void onTick(int signal, siginfo_t* info, void* context);
  void tickAfter(std::chrono::nanoseconds wait) const;
  [[nodiscard]] std::chrono::nanoseconds timeLeft() const;
  void look(std::uintptr_t at);
  [[nodiscard]] Calls unwind() const;
  [[noreturn]] void ring(const Calls& calls);

  std::chrono::steady_clock::time_point deadline_;
  const std::atomic<bool>* interruption_;
  File firstFile_;
  std::optional<File> otherFile_;
  std::atomic<const File*> kernel_ = &firstFile_;
  File cLibrary_;
  timer_t timer_{};
  sigset_t hostMask_{};
  std::atomic<bool> isOverdue_ = false;
  std::atomic<bool> hasRung_ = false;
  std::array<Calls, 8> samples_;  // Several, since some instructions have no line.
  std::size_t sampleCount_ = 0;
};

}  // namespace heddle::emulation
