#pragma once

// Findings of a program in Python name its lines, and not the interpreter's.

#include <heddle/finding.hpp>
#include <heddle/program.hpp>

namespace heddle::dropin {

/// While it lives, this thread's `HostStack` is the innermost line of Python outside the installed packages. In a
/// thread that runs no Python it does nothing. It takes the interpreter's lock for a moment.
class PythonCaller {
 public:
  explicit PythonCaller(bool isWanted);
  PythonCaller(const PythonCaller&) = delete;
  PythonCaller& operator=(const PythonCaller&) = delete;
  ~PythonCaller();
};

/// Moves each site in the program's own text to where the script has that text in a string, if it does.
void placeInScript(Finding& finding, const Program& program, const std::string& script);

}  // namespace heddle::dropin
