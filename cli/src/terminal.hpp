#pragma once

// The standard streams, which the answer, the findings, a kernel's output and the progress bar share.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::cli {

void printToStandardError(std::string_view text);

/// From now on, what anything prints to standard output, a GPU's driver too, goes to standard error.
void reserveStandardOutput();

/// From now on, what anything prints to standard output is dropped.
void muteStandardOutput();

/// What standard output was at the start.
std::FILE* answerStream();

/// One word for a shell, in single quotes.
std::string quotedForShell(std::string_view text);

/// The words as one line for a shell, with quotes only where they are needed.
std::string commandLineOf(const std::vector<std::string>& words);

/// Shows how far a launch has come, once it has taken a second. Any thread may use it.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { hide(); }

  /// Whether anybody would see it.
  static bool isWanted();

  void advance(std::uint64_t done, std::uint64_t total);

  /// Makes room for other output.
  void hide();

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point nextShowing_ = start_ + std::chrono::seconds(1);
  bool isShown_ = false;
};

}  // namespace heddle::cli
