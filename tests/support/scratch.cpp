#include "support/scratch.hpp"

#include <gtest/gtest.h>

#include <fstream>

namespace heddle::test {

namespace fs = std::filesystem;

fs::path scratchFolder() {
  static fs::path emptied;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  fs::path folder = fs::path(HEDDLE_BINARY_DIR) / "scratch" / test.test_suite_name() / test.name();
  if (std::exchange(emptied, folder) != folder) fs::remove_all(folder);
  fs::create_directories(folder);
  return folder;
}

std::string writeScratch(const std::string& name, const std::string& bytes) {
  const fs::path path = scratchFolder() / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace heddle::test
