#pragma once

#include <string>

namespace heddle::test {

struct CommandResult {
  int status;
  std::string out;
  std::string err;
};

/// Runs a line of the shell in the test's scratch folder, with the built `heddle` on the PATH.
CommandResult shell(const std::string& line);

}  // namespace heddle::test
