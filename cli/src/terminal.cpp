#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fcntl.h>
#include <algorithm>
#include <system_error>
#include <utility>

namespace heddle::cli {

namespace {

std::FILE* reservedOutput = nullptr;

}  // namespace

void reserveStandardOutput() {
  reservedOutput = fdopen(dup(STDOUT_FILENO), "w");
  if (reservedOutput == nullptr) throw std::system_error(errno, std::generic_category(), "cannot write the output");
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void muteStandardOutput() {
  if (reservedOutput == nullptr) reserveStandardOutput();
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  close(nowhere);
}

std::string quotedForShell(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::string commandLineOf(const std::vector<std::string>& words) {
  const auto isPlain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_=+:,./@%").find(static_cast<char>(letter)) != std::string::npos;
  };
  std::string line;
  for (const std::string& word : words)
    line +=
        (line.empty() ? "" : " ") + (!word.empty() && std::ranges::all_of(word, isPlain) ? word : quotedForShell(word));
  return line;
}

std::FILE* answerStream() { return reservedOutput != nullptr ? reservedOutput : stdout; }

void printToStandardError(std::string_view text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);  // If this fails, the exit status still shows the error.
}

bool ProgressBar::isWanted() { return isatty(STDERR_FILENO) != 0; }

void ProgressBar::advance(std::uint64_t done, std::uint64_t total) {
  constexpr int width = 30;
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now < nextShowing_) return;
  nextShowing_ = now + std::chrono::milliseconds(100);
  isShown_ = true;
  const double share = static_cast<double>(done) / static_cast<double>(total);
  const double secondsLeft = std::chrono::duration<double>(now - start_).count() * (1 - share) / share;
  printToStandardError(fmt::format("\r[{:<{}}] {:3.0f}% of {} groups, {:.0f} s left\x1b[K",
                                   std::string(static_cast<std::size_t>(share * width), '='), width, 100 * share, total,
                                   secondsLeft));
}

void ProgressBar::hide() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(isShown_, false)) printToStandardError("\r\x1b[K");
}

}  // namespace heddle::cli
