// Each command that a `console` block of the docs shows must print what the block says.

#include <sstream>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/sanitizers.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

namespace fs = std::filesystem;

struct Transcript {
  std::string command;
  std::string output;
};

void collectTranscripts(const fs::path& page, std::vector<Transcript>& found) {
  std::istringstream text(readFile(page));
  // A user's program cannot load a library that has sanitizers, and ThreadSanitizer holds back a timeout's signal.
  if (hasSanitizer && (page.stem() == "python" || text.str().find("\n$ heddle cc") != std::string::npos)) return;
  if (hasThreadSanitizer && page.stem() == "timeout") return;
  bool inside = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      inside = line == "```console";
    } else if (inside && line.starts_with("$ ")) {
      found.push_back({line.substr(line.starts_with("$ build/bin/") ? 12 : 2)});
    } else if (inside && found.back().command.ends_with('\\')) {
      found.back().command += "\n" + line;
    } else if (inside) {
      found.back().output += line + "\n";
    }
  }
}

TEST(SlowDocs, CommandsPrintWhatIsShown) {
  std::vector<Transcript> transcripts;
  collectTranscripts(HEDDLE_SOURCE_DIR "/README.md", transcripts);
  for (const fs::path& page : fs::recursive_directory_iterator(HEDDLE_SOURCE_DIR "/docs")) {
    if (page.extension() == ".md") collectTranscripts(page, transcripts);
  }
  ASSERT_FALSE(transcripts.empty());
  for (const char* folder : {"bench", "examples", "tests"})
    fs::create_symlink(fs::path(HEDDLE_SOURCE_DIR) / folder, scratchFolder() / folder);
  fs::create_symlink(HEDDLE_BINARY_DIR, scratchFolder() / "build");
  for (const auto& [command, output] : transcripts) EXPECT_EQ(shell("exec 2>&1; " + command).out, output) << command;
}

}  // namespace
}  // namespace heddle::test
