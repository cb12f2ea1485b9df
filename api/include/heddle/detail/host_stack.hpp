#pragma once

#include <array>
#include "heddle/finding.hpp"

#pragma GCC visibility push(default)

namespace heddle::detail {

/// A line of an interpreted program. Its file is empty if only installed packages are running.
struct ScriptLine {
  std::string file;
  unsigned line = 0;

  auto operator<=>(const ScriptLine&) const = default;
};

/// Where the program's host code was at some moment. It is quick to take, and looked up only for a finding.
class HostStack {
 public:
  static HostStack here();

  /// Until it is set to null, this line stands for the thread's stack. It must never be destroyed.
  static void setScriptLine(const ScriptLine* line);
  [[nodiscard]] const ScriptLine* scriptLine() const { return scriptLine_; }

  /// The program's own lines, innermost first. The first has the note. Empty without debug information.
  [[nodiscard]] std::vector<FindingSite> sites(const std::string& note, std::size_t most = 4) const;

  auto operator<=>(const HostStack&) const = default;

 private:
  std::array<std::uintptr_t, 48> places_{};  // Thrust is some 30 calls deep.
  const ScriptLine* scriptLine_ = nullptr;
};

}  // namespace heddle::detail

#pragma GCC visibility pop
