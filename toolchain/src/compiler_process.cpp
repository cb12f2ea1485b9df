#include "compiler_process.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <mutex>
#include <utility>

#include "heddle/detail/toolchain.hpp"
#include "heddle/error.hpp"
#include "os/process.hpp"
#include "toolchain/compiler_driver.hpp"

namespace heddle::toolchain {
namespace {

namespace fs = std::filesystem;

struct EarlyStart {
  std::mutex mutex;
  bool isOn = false;
  std::unique_ptr<CompilerProcess> native;
};

EarlyStart& earlyStart() {
  static EarlyStart& state = *new EarlyStart;
  return state;
}

}  // namespace

fs::path compilerPath() { return detail::resourceFolder() / "heddle-compiler"; }

void startCompilersEarly() {
  const std::scoped_lock lock(earlyStart().mutex);
  earlyStart().isOn = true;
}

CompilerProcess::CompilerProcess(const std::string& stage) {
  // Unlike a pipe, a socket can be ended while a forked process still has a copy of it.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot start the kernel compiler: " + std::generic_category().message(errno));
  try {
    child_ = os::start({compilerPath(), stage, folder()}, {.log = folder() / "log", .input = ends[1]});
  } catch (const Error&) {
    std::ranges::for_each(ends, close);
    throw;
  }
  close(ends[1]);
  gate_ = ends[0];
}

CompilerProcess::~CompilerProcess() {
  close(gate_);
  if (child_ == 0) return;
  kill(child_, SIGKILL);
  os::waitFor(child_);
}

std::unique_ptr<CompilerProcess> CompilerProcess::take(const std::string& stage) {
  EarlyStart& early = earlyStart();
  const std::scoped_lock lock(early.mutex);
  if (stage == "native" && early.native) return std::move(early.native);
  auto process = std::make_unique<CompilerProcess>(stage);
  if (stage == "front" && early.isOn && !early.native) early.native = std::make_unique<CompilerProcess>("native");
  return process;
}

protocol::Reply CompilerProcess::ask(const std::string& request, const std::string& input,
                                     const std::stop_token& stop) {
  os::saveFile(folder() / "input", {input});
  os::saveFile(folder() / "output", {});
  os::saveFile(folder() / "request", {request});
  shutdown(gate_, SHUT_WR);
  const pid_t compiler = std::exchange(child_, 0);
  const int status = [&] {
    const std::stop_callback end(stop, [=] { kill(compiler, SIGKILL); });
    return os::waitFor(compiler);
  }();
  if (WIFSIGNALED(status)) kill(-compiler, SIGKILL);  // Its Clang may have outlived it.
  const std::optional<std::string> bytes = os::tryReadFile(folder() / "reply");
  // The compiler ends itself by SIGKILL when its time is up.
  if (!bytes || (status != 0 && WTERMSIG(status) != SIGKILL)) {
    if (fs::space(folder()).available == 0)
      throw Error(fmt::format("the disk of '{}' is full; make room, or set TMPDIR", folder().parent_path().string()));
    throw CompileError(
        fmt::format("the kernel compiler {}:\n{}",
                    WIFSIGNALED(status) ? fmt::format("crashed (SIG{})", sigabbrev_np(WTERMSIG(status))) : "failed",
                    os::tryReadFile(folder() / "log").value_or("")));
  }
  auto reply = protocol::decode<protocol::Reply>(*bytes);
  if (!reply.error.empty()) throw compileError(reply.error, reply.cause);
  return reply;
}

}  // namespace heddle::toolchain
