#pragma once

#include <filesystem>
#include <string>

#include "os/files.hpp"

namespace heddle::test {

/// A folder of the running test's own, empty at its first use. Its path is the same in each run, so that the kernel
/// cache serves the next.
std::filesystem::path scratchFolder();

/// Writes a file there, and returns its path.
std::string writeScratch(const std::string& name, const std::string& bytes);

/// The same, in a folder that the bytes name, so that the kernel cache serves each test of one source after the first.
std::string writeSharedScratch(const std::string& name, const std::string& bytes);

using os::readFile;

}  // namespace heddle::test
