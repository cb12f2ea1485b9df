#include "os/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <heddle/error.hpp>

namespace heddle::os {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

[[noreturn]] void refuseToStart(const std::string& program, int problem) {
  throw Error(fmt::format("cannot start '{}': {}", program, std::generic_category().message(problem)));
}

}  // namespace

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

pid_t start(std::vector<std::string> words, const Streams& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (streams.input >= 0) posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
  if (!streams.log.empty()) {
    if (streams.input < 0) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams.log.c_str(), O_WRONLY | O_CREAT, 0600);
  }

  if (streams.movesOutputToError || !streams.log.empty())
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // A child that inherited an ignored SIGCHLD could not learn how its own children end.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t childEnded;
  sigemptyset(&childEnded);
  sigaddset(&childEnded, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &childEnded);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  // A tool with a log works for Heddle, and needs none of the libraries that are preloaded into the program.
  std::vector<char*> environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (streams.log.empty() || streams.keepsPreloads || !std::string_view(*entry).starts_with("LD_PRELOAD="))
      environment.push_back(*entry);
  }
  environment.push_back(nullptr);
  pid_t child = 0;
  const int problem =
      posix_spawnp(&child, words.front().c_str(), &actions, &attributes, pointersTo(words).data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) refuseToStart(words.front(), problem);
  return child;
}

int waitFor(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

void become(std::vector<std::string> words) {
  execvp(words.front().c_str(), pointersTo(words).data());
  refuseToStart(words.front(), errno);
}

}  // namespace heddle::os
