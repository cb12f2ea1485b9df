#include "process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "os/process.hpp"

namespace heddle::cli {
namespace {

volatile pid_t runningChild = 0;

/// A terminal sends its signals to the child itself.
void passOn(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_KERNEL && runningChild != 0) kill(runningChild, signal);
}

int outlive(pid_t child) {
  runningChild = child;
  struct sigaction passing{};
  passing.sa_sigaction = passOn;
  passing.sa_flags = SA_SIGINFO | SA_RESTART;
  std::map<int, struct sigaction> earlier;
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) sigaction(signal, &passing, &earlier[signal]);
  const int status = os::waitFor(runningChild);
  runningChild = 0;
  for (const auto& [signal, action] : earlier) sigaction(signal, &action, nullptr);
  return status;
}

}  // namespace

int runToItsEnd(std::vector<std::string> words, const os::Streams& streams) {
  return outlive(os::start(std::move(words), streams));
}

void endRunningProgram() {
  if (runningChild != 0) kill(runningChild, SIGKILL);
}

void deleteAtAnyEnd(const std::filesystem::path& folder) {
  const pid_t child = fork();
  if (child <= 0) return;
  const int status = outlive(child);
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  if (WIFSIGNALED(status)) std::raise(WTERMSIG(status));
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace heddle::cli
