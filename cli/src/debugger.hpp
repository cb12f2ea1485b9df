#pragma once

#include <heddle/finding.hpp>
#include <string>
#include <vector>

namespace heddle::cli {

/// Replaces this process by gdb, set to run `heddle` with these words. It starts at once if `runs` is set.
[[noreturn]] void becomeDebugger(const std::vector<std::string>& words, bool runs);

bool isBeingDebugged();

/// Prints the finding, and stops in the debugger.
void breakAt(const Finding& finding);

}  // namespace heddle::cli
