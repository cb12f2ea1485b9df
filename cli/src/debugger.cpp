#include "debugger.hpp"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <heddle/emulator.hpp>

#include "os/process.hpp"
#include "terminal.hpp"

namespace heddle::cli {

std::vector<std::string> underGdb(const std::vector<std::string>& program, bool runs) {
  std::vector<std::string> command{"gdb", "-q", "-ix", gdbScript()};
  if (runs) command.insert(command.end(), {"-ex", "run", "-ex", "heddle kernel"});
  command.emplace_back("--args");
  command.insert(command.end(), program.begin(), program.end());
  return command;
}

void becomeDebugger(std::vector<std::string> words, bool runs) {
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  os::become(underGdb(words, runs));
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
