#include <unistd.h>

#include <filesystem>
#include <heddle/error.hpp>

#include "commands.hpp"

namespace heddle::cli {

int debugCommand(std::span<char*> words) {
  std::vector<std::string> command{
      "gdb", "-q", "-ix", gdbScript(), "--args", std::filesystem::read_symlink("/proc/self/exe"), "run", "--debug"};
  command.insert(command.end(), words.begin(), words.end());
  std::vector<char*> pointers;
  pointers.reserve(command.size() + 1);
  for (std::string& word : command) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers.front(), pointers.data());
  throw Error("cannot start gdb: " + std::generic_category().message(errno) + "; install it");
}

}  // namespace heddle::cli
