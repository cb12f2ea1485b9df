#include "process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <heddle/emulator.hpp>
#include <heddle/error.hpp>
#include <map>

namespace heddle::cli {
namespace {

volatile pid_t runningChild = 0;

/// A terminal sends its signals to the child itself.
void passOn(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_KERNEL && runningChild != 0) kill(runningChild, signal);
}

}  // namespace

int runToItsEnd(std::vector<std::string> words, bool movesOutputToError) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  if (movesOutputToError) posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int problem = posix_spawnp(&child, pointers.front(), &streams, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (problem != 0)
    throw Error(fmt::format("cannot start '{}': {}", words.front(), std::generic_category().message(problem)));

  runningChild = child;
  struct sigaction passing{};
  passing.sa_sigaction = passOn;
  passing.sa_flags = SA_SIGINFO | SA_RESTART;
  std::map<int, struct sigaction> earlier;
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) sigaction(signal, &passing, &earlier[signal]);
  int status = 0;
  waitpid(child, &status, 0);
  for (const auto& [signal, action] : earlier) sigaction(signal, &action, nullptr);
  return status;
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "heddle-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw Error(fmt::format("cannot make '{}': {}; check TMPDIR", pattern, std::generic_category().message(errno)));
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path resourceFolder() { return gdbScript().parent_path(); }

}  // namespace heddle::cli
