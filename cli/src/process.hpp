#pragma once

// Other programs, and a folder to share with them.

#include <filesystem>
#include <string>
#include <vector>

namespace heddle::cli {

/// Runs the first word, with no shell between, and returns its status as `waitpid` gives it. Ctrl-C and SIGTERM end
/// that program, and not this one. Throws `Error` if it cannot start.
int runToItsEnd(std::vector<std::string> words, bool movesOutputToError = false);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Holds the kernel compiler, its headers and the drop-in libraries.
std::filesystem::path resourceFolder();

}  // namespace heddle::cli
