#pragma once

// This process and others. A program is named by its first word, and no shell comes between. One that cannot be started
// throws `Error`.

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace heddle::os {

/// Empty if it is not set.
std::string environmentVariable(const char* name);

/// Where a child's output goes. By default its streams are this process's.
struct Streams {
  bool movesOutputToError = false;
  std::filesystem::path log;   ///< If set, it takes both streams, and the child has no input but `input`.
  int input = -1;              ///< A descriptor, or negative for none.
  bool keepsPreloads = false;  ///< With a log, the child is otherwise taken for a tool, and gets no LD_PRELOAD.
};

pid_t start(std::vector<std::string> words, const Streams& streams = {});

/// Returns the status as `waitpid` gives it.
int waitFor(pid_t child);

/// Replaces this process.
[[noreturn]] void become(std::vector<std::string> words);

}  // namespace heddle::os
