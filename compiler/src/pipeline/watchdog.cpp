#include "pipeline/watchdog.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Process.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "common/tools.hpp"
#include "pipeline/stages.hpp"

namespace heddle::compiler {
namespace {

constexpr int orphanSignal = SIGUSR2;
constexpr unsigned vectorShare = 10;

std::recursive_mutex replying;

unsigned allowedSeconds() {
  const std::string named = llvm::sys::Process::GetEnv("HEDDLE_COMPILE_SECONDS").value_or("");
  unsigned seconds = 300;
  if (!named.empty() && (!llvm::to_integer(named, seconds, 10) || seconds == 0))
    throw Refusal("HEDDLE_COMPILE_SECONDS is '" + named + "'; it must be a whole number of seconds, from 1");
  return seconds;
}

protocol::Reply lateReply(unsigned seconds, bool isForVectors) {
  if (isForVectors)
    return {.result = protocol::encode(protocol::NativeReply{.declinedFor = "code that takes too long to vectorise"}),
            .isCacheable = false};
  return {.error = fmt::format("the compile took longer than its limit of {} s; look for a macro or a template that "
                               "explodes, or raise HEDDLE_COMPILE_SECONDS",
                               seconds)};
}

}  // namespace

void startWatchdog(const std::filesystem::path& folder, bool isForVectors) try {
  const unsigned seconds = allowedSeconds();

  sigset_t orphaned;
  sigemptyset(&orphaned);
  sigaddset(&orphaned, orphanSignal);
  pthread_sigmask(SIG_BLOCK, &orphaned, nullptr);
  prctl(PR_SET_PDEATHSIG, orphanSignal);
  std::thread([=] {
    const timespec limit{isForVectors ? (seconds - 1) / vectorShare + 1 : seconds, 0};
    int signal = 0;
    while ((signal = sigtimedwait(&orphaned, nullptr, &limit)) < 0 && errno == EINTR) {
    }
    const std::scoped_lock lock(replying);
    std::error_code ignored;
    if (signal == orphanSignal) {
      std::filesystem::remove_all(folder, ignored);
    } else if (!std::filesystem::exists(folder / "reply", ignored)) {
      writeReply(folder, lateReply(seconds, isForVectors));
    }
    kill(-getpid(), SIGKILL);
  }).detach();
} catch (const std::system_error& problem) {
  throw Refusal("the kernel compiler cannot start a thread: " + problem.code().message() +
                "; raise `ulimit -v` or `-u`");
}

void writeReply(const std::filesystem::path& folder, const protocol::Reply& reply) {
  const std::string bytes = protocol::encode(reply);
  const std::scoped_lock lock(replying);
  writeFile(folder / "reply", bytes);
}

}  // namespace heddle::compiler
