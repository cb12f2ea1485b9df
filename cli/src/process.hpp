#pragma once

// Running other programs, and outliving them.

#include <filesystem>
#include <string>
#include <vector>
#include "os/process.hpp"

namespace heddle::cli {

/// Runs the first word, with no shell between, and returns its status as `waitpid` gives it. Ctrl-C and SIGTERM end
/// that program, and not this one. Throws `Error` if it cannot start.
int runToItsEnd(std::vector<std::string> words, const os::Streams& streams = {});

/// Kills the program that `runToItsEnd` waits for, if there is one.
void endRunningProgram();

/// Returns in a copy of this process, which must have one thread. The original waits for the copy, deletes the folder
/// even after Ctrl-C or a crash, and ends as the copy did.
void deleteAtAnyEnd(const std::filesystem::path& folder);

}  // namespace heddle::cli
