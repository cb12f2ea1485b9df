#include "run/alarm.hpp"

#include <gnu/libc-version.h>
#include <link.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <mutex>
#include <span>
#include <system_error>

#include "heddle/error.hpp"
#include "memory/device_memory.hpp"
#include "run/fault_guard.hpp"

namespace heddle::emulation {
namespace {

// Host programs seldom use this signal, and gdb passes it on without stopping.
constexpr int tickSignal = SIGVTALRM;
constexpr std::chrono::microseconds tickInterval{200};
constexpr std::chrono::milliseconds pollInterval{100};

thread_local Alarm* armed = nullptr;
struct sigaction hostAction;

std::uintptr_t instructionIn(const mcontext_t& machine) {
#if defined(__x86_64__)
  return machine.gregs[REG_RIP];
#elif defined(__aarch64__)
  return machine.pc;
#else
#error "Heddle runs on x86-64 and arm64"
#endif
}

}  // namespace

Alarm::File::File(const void* inside) {
  begin = end = reinterpret_cast<std::uintptr_t>(inside);
  const auto takeIfItHolds = [](dl_phdr_info* loaded, std::size_t /*size*/, void* self) {
    File& file = *static_cast<File*>(self);
    std::uintptr_t first = UINTPTR_MAX;
    std::uintptr_t last = 0;
    for (const auto& segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      first = std::min(first, loaded->dlpi_addr + segment.p_vaddr);
      last = std::max(last, loaded->dlpi_addr + segment.p_vaddr + segment.p_memsz);
    }
    if (file.begin < first || file.begin >= last) return 0;
    file.begin = first;
    file.end = last;
    return 1;
  };
  dl_iterate_phdr(takeIfItHolds, this);
}

Alarm::Alarm(std::chrono::steady_clock::time_point deadline, const std::atomic<bool>* interruption, const void* code)
    : deadline_(deadline), interruption_(interruption), firstFile_(code), cLibrary_(gnu_get_libc_version()) {
  static std::once_flag installed;
  std::call_once(installed, [this] {
    std::ignore = unwind();  // The unwinder's first use is not safe in a signal handler.
    handleOnSignalStack(tickSignal, onTick, hostAction);
  });
  sigevent event{.sigev_value = {.sival_ptr = &hostAction}, .sigev_signo = tickSignal, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
    throw Error("cannot start a timer for the timeout: " + std::generic_category().message(errno));
  armed = this;
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, tickSignal);
  pthread_sigmask(SIG_UNBLOCK, &ticks, &hostMask_);
  tickAfter(timeLeft());
}

Alarm::~Alarm() {
  armed = nullptr;
  timer_delete(timer_);
  pthread_sigmask(SIG_SETMASK, &hostMask_, nullptr);
}

void Alarm::onTick(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &hostAction)
    return passToEarlierHandler(hostAction, signal, info, context);
  if (armed == nullptr || armed->hasRung_) return;
  if (const std::chrono::nanoseconds left = armed->timeLeft(); left.count() > 0) return armed->tickAfter(left);
  armed->isOverdue_ = true;
  armed->look(instructionIn(static_cast<ucontext_t*>(context)->uc_mcontext));
  armed->tickAfter(tickInterval);
}

void Alarm::tickAfter(std::chrono::nanoseconds wait) const {
  const std::int64_t left = std::max<std::int64_t>(wait.count(), 1);
  const itimerspec once{{}, {left / std::nano::den, left % std::nano::den}};
  timer_settime(timer_, 0, &once, nullptr);
}

/// Until the next look at the interruption, if that comes before the deadline.
std::chrono::nanoseconds Alarm::timeLeft() const {
  const std::chrono::nanoseconds left = deadline_ - std::chrono::steady_clock::now();
  if (interruption_ == nullptr) return left;
  return *interruption_ ? std::chrono::nanoseconds() : std::min<std::chrono::nanoseconds>(left, pollInterval);
}

void Alarm::follow(const void* code) {
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  if (armed == nullptr || armed->kernel_.load()->holds(address)) return;
  armed->kernel_ = &armed->firstFile_;
  if (armed->firstFile_.holds(address)) return;
  if (!armed->otherFile_ || !armed->otherFile_->holds(address)) armed->otherFile_.emplace(code);
  armed->kernel_ = &*armed->otherFile_;
}

void Alarm::look(std::uintptr_t at) {
  const File& kernel = *kernel_;
  if (!kernel.holds(at) && !cLibrary_.holds(at)) return;
  const Calls calls = unwind();
  if (calls.count == 0 || (!kernel.holds(at) && calls.callee != at)) return;
  if (sampleCount_ + 1 == samples_.size()) ring(calls);
  samples_[sampleCount_++] = calls;
}

void Alarm::ringIfOverdue() {
  if (armed == nullptr || !armed->isOverdue_) return;
  armed->hasRung_ = true;  // No tick may unwind meanwhile.
  armed->ring(armed->unwind());
}

void Alarm::ring(const Calls& calls) {
  hasRung_ = true;
  samples_[sampleCount_++] = calls;
  escapeGuard();
}

Alarm::Calls Alarm::unwind() const {
  struct Walk {
    File kernel;
    Calls calls;
  } walk{*kernel_};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [kernel, calls] = *static_cast<Walk*>(data);
        int wasInterrupted = 0;
        const std::uintptr_t at = _Unwind_GetIPInfo(frame, &wasInterrupted);
        if (!kernel.holds(at)) {
          if (calls.count > 0) return _URC_END_OF_STACK;
          calls.callee = at;
          return _URC_NO_REASON;
        }
        calls.stack = _Unwind_GetCFA(frame);
        // A return address lies just past its call.
        calls.offsets[calls.count++] = at - kernel.begin - (wasInterrupted != 0 ? 0 : 1);
        return calls.count < calls.offsets.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.calls;
}

std::optional<StackSamples> Alarm::samples() const {
  if (!hasRung_) return std::nullopt;
  StackSamples samples{.stack = toPointer(samples_[sampleCount_ - 1].stack)};
  if (kernel_ != &firstFile_) return samples;  // The lines are looked up in the first shared object.
  for (const Calls& calls : std::span(samples_).first(sampleCount_))
    samples.calls.emplace_back(calls.offsets.begin(), calls.offsets.begin() + calls.count);
  return samples;
}

}  // namespace heddle::emulation
