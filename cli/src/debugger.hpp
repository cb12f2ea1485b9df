#pragma once

#include <heddle/finding.hpp>
#include <string>
#include <vector>

namespace heddle::cli {

/// The command that starts a program under gdb, with Heddle's script.
std::vector<std::string> underGdb(const std::vector<std::string>& program, bool runs);

/// Replaces this process by gdb, set to run `heddle` with these words. It starts at once if `runs` is set.
[[noreturn]] void becomeDebugger(std::vector<std::string> words, bool runs);

bool isBeingDebugged();

/// Prints the finding, and stops in the debugger.
void breakAt(const Finding& finding);

}  // namespace heddle::cli
