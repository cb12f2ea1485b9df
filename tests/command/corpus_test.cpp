// The fuzzer's seeds, whose names begin with "good", and each input that has broken a parser.

#include <gtest/gtest.h>

#include "fuzz/parsers.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

TEST(Corpus, GoodInputsAreTakenAndTheOthersRefused) {
  int inputs = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(HEDDLE_SOURCE_DIR "/tests/fuzz/corpus")) {
    if (entry.is_directory()) continue;
    const std::filesystem::path& path = entry.path();
    EXPECT_EQ(feedParser(path.parent_path().filename(), readFile(path)), path.filename().string().starts_with("good"))
        << path;
    ++inputs;
  }
  EXPECT_GT(inputs, 0);
}

}  // namespace
}  // namespace heddle::test
