#include "explanation.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace heddle::emulation {

std::string Explanation::verdictOn(const Outcome& outcome) {
  const auto line = [](const char* what, const std::string& which, const std::string& reason) {
    return which.empty() ? "" : fmt::format("  {}: {}{}{}\n", what, which, reason.empty() ? "" : ", since ", reason);
  };
  return line("engine", outcome.engine, outcome.engineReason) + line("checker", outcome.checker, outcome.checkerReason);
}

void Explanation::print(const std::string& kernel, std::uint64_t number, const std::string& verdict) const {
  // The name of a library's template instance may fill pages.
  constexpr std::size_t longestName = 100;
  std::string text = fmt::format("launch {} of '{:.{}}{}':\n{}", number, kernel, longestName,
                                 kernel.size() > longestName ? "..." : "", verdict);
  for (const auto& [step, time] : steps_)
    text += fmt::format("  {:9.2f} ms  {}\n", std::chrono::duration<double, std::milli>(time).count(), step);
  std::fputs(text.c_str(), stderr);
}

}  // namespace heddle::emulation
