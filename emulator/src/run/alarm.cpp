#include "run/alarm.hpp"

#include <dlfcn.h>
#include <ucontext.h>
#include <unistd.h>

#include <mutex>
#include <system_error>

#include "heddle/error.hpp"
#include "memory/device_memory.hpp"
#include "run/fault_guard.hpp"

namespace heddle::emulation {
namespace {

// Programs seldom use it, and gdb passes it on.
constexpr int tickSignal = SIGVTALRM;
constexpr long tickNanoseconds = 200'000;

thread_local Alarm* armed = nullptr;
struct sigaction hostAction;

struct Registers {
  std::uintptr_t code;
  std::uintptr_t stack;
};

Registers registersIn(const mcontext_t& machine) {
#if defined(__x86_64__)
  return {static_cast<std::uintptr_t>(machine.gregs[REG_RIP]), static_cast<std::uintptr_t>(machine.gregs[REG_RSP])};
#elif defined(__aarch64__)
  return {machine.pc, machine.sp};
#else
#error "Heddle runs on x86-64 and arm64"
#endif
}

}  // namespace

Alarm::Alarm(std::chrono::steady_clock::time_point deadline, void* code) {
  static std::once_flag installed;
  std::call_once(installed, [] { handleOnSignalStack(tickSignal, onTick, hostAction); });
  dl_find_object file{};
  _dl_find_object(code, &file);
  codeBegin_ = reinterpret_cast<std::uintptr_t>(file.dlfo_map_start);
  codeEnd_ = reinterpret_cast<std::uintptr_t>(file.dlfo_map_end);

  sigevent event{.sigev_value = {.sival_ptr = &hostAction}, .sigev_signo = tickSignal, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
    throw Error("cannot start a timer for the timeout: " + std::generic_category().message(errno));
  armed = this;
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, tickSignal);
  pthread_sigmask(SIG_UNBLOCK, &ticks, &hostMask_);
  const std::int64_t left = std::max<std::int64_t>((deadline - std::chrono::steady_clock::now()).count(), 1);
  const itimerspec times{{0, tickNanoseconds}, {left / std::nano::den, left % std::nano::den}};
  timer_settime(timer_, 0, &times, nullptr);
}

Alarm::~Alarm() {
  armed = nullptr;
  timer_delete(timer_);
  pthread_sigmask(SIG_SETMASK, &hostMask_, nullptr);
}

void Alarm::onTick(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &hostAction)
    return passToEarlierHandler(hostAction, signal, info, context);
  const Registers at = registersIn(static_cast<ucontext_t*>(context)->uc_mcontext);
  if (armed == nullptr || armed->hasRung() || at.code < armed->codeBegin_ || at.code >= armed->codeEnd_) return;
  armed->sighting_.offsets[armed->seen_++] = at.code - armed->codeBegin_;
  armed->sighting_.stack = toPointer(at.stack);
  if (armed->hasRung()) escapeGuard();
}

}  // namespace heddle::emulation
