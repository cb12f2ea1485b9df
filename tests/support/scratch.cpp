#include "support/scratch.hpp"

#include <gtest/gtest.h>

namespace heddle::test {
namespace {

namespace fs = std::filesystem;

fs::path scratchRoot() { return HEDDLE_BINARY_DIR "/scratch"; }

std::string saveWithFolders(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  os::saveFile(path, {bytes});
  return path;
}

}  // namespace

fs::path scratchFolder() {
  static fs::path emptied;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  fs::path folder = scratchRoot() / test.test_suite_name() / test.name();
  if (std::exchange(emptied, folder) != folder) fs::remove_all(folder);
  fs::create_directories(folder);
  return folder;
}

std::string writeScratch(const std::string& name, const std::string& bytes) {
  return saveWithFolders(scratchFolder() / name, bytes);
}

std::string writeSharedScratch(const std::string& name, const std::string& bytes) {
  return saveWithFolders(scratchRoot() / "sources" / std::to_string(std::hash<std::string>{}(bytes)) / name, bytes);
}

}  // namespace heddle::test
