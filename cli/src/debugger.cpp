#include "debugger.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <heddle/emulator.hpp>
#include <heddle/error.hpp>

#include "terminal.hpp"

namespace heddle::cli {

std::vector<std::string> underGdb(const std::vector<std::string>& program, bool runs) {
  std::vector<std::string> command{"gdb", "-q", "-ix", gdbScript(), "-iex", "set breakpoint pending on"};
  if (runs) command.insert(command.end(), {"-ex", "run", "-ex", "heddle kernel"});
  command.emplace_back("--args");
  command.insert(command.end(), program.begin(), program.end());
  return command;
}

void becomeDebugger(std::vector<std::string> words, bool runs) {
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  std::vector<std::string> command = underGdb(words, runs);
  std::vector<char*> pointers;
  pointers.reserve(command.size() + 1);
  for (std::string& word : command) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers.front(), pointers.data());
  throw Error("cannot start gdb: " + std::generic_category().message(errno) + "; install it");
}

bool isBeingDebugged() {
  std::ifstream status("/proc/self/status");
  int tracer = 0;
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") status >> tracer;
  }
  return tracer != 0;
}

void breakAt(const Finding& finding) {
  printToStandardError(toString(finding, standardErrorTakesColor()));
  std::raise(SIGTRAP);
}

}  // namespace heddle::cli
