#include "support/command.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "support/scratch.hpp"

namespace heddle::test {

CommandResult shell(const std::string& line) {
  const std::filesystem::path folder = scratchFolder();
  std::array<std::string, 6> words{
      "sh", "-c",   R"(cd "$1" && PATH="$2:$PATH" && exec >.out 2>.err </dev/null && eval "$0")",
      line, folder, std::filesystem::path(HEDDLE_COMMAND).parent_path()};
  std::array<char*, words.size() + 1> pointers{};
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, "sh", nullptr, nullptr, pointers.data(), environ) == 0) waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, readFile(folder / ".out"), readFile(folder / ".err")};
}

}  // namespace heddle::test
