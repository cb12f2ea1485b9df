// The docs tell the truth: each command of a `console` block prints what the block shows, and a guide's code is real.
//
// A page's commands run in order in one shell, in a folder of the page's own that looks like the checkout.
// In the output that a page shows, `…` stands for any text within a line, and a line of only `…` for any lines.
// In a block that opens with "```console timed", numbers and the widths of columns may differ too.

#include <gtest/gtest.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "support/command.hpp"
#include "support/sanitizers.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

namespace fs = std::filesystem;

struct CodeBlock {
  std::string language;  ///< All that follows the opening fence.
  std::vector<std::string> lines;
};

struct Transcript {
  std::string command;
  std::string output;
  bool isTimed = false;
};

fs::path inCheckout(const fs::path& path) { return HEDDLE_SOURCE_DIR / path; }

std::vector<CodeBlock> codeBlocksOf(const std::string& page) {
  std::istringstream text(readFile(inCheckout(page)));
  std::vector<CodeBlock> blocks;
  bool inside = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) blocks.push_back({line.substr(3), {}});
    } else if (inside) {
      blocks.back().lines.push_back(line);
    }
  }
  return blocks;
}

std::vector<Transcript> transcriptsOf(const std::string& page) {
  std::vector<Transcript> found;
  for (const CodeBlock& block : codeBlocksOf(page)) {
    if (!block.language.starts_with("console")) continue;
    for (const std::string& line : block.lines) {
      if (line.starts_with("$ ")) {
        found.push_back({line.substr(2), "", block.language == "console timed"});
      } else if (found.empty()) {
        found.push_back({"true  # The page shows output before any command.", line + "\n"});
      } else if (found.back().command.ends_with('\\')) {
        found.back().command += "\n" + line;
      } else {
        found.back().output += line + "\n";
      }
    }
  }
  return found;
}

std::vector<std::string> pagesUnder(const std::string& folder) {
  std::vector<std::string> pages;
  for (const fs::path& path : fs::recursive_directory_iterator(inCheckout(folder))) {
    if (path.extension() == ".md") pages.push_back(path.lexically_relative(HEDDLE_SOURCE_DIR));
  }
  std::ranges::sort(pages);
  return pages;
}

std::vector<std::string> pagesWithCommands() {
  std::vector<std::string> pages = pagesUnder("docs");
  pages.emplace_back("README.md");
  std::erase_if(pages, [](const std::string& page) { return transcriptsOf(page).empty(); });
  return pages;
}

std::string nameOfPage(const testing::TestParamInfo<std::string>& info) {
  return std::regex_replace(fs::path(info.param).replace_extension().string(), std::regex(R"(\W)"), "_");
}

std::string withoutTimings(std::string text) {
  text = std::regex_replace(text, std::regex(R"(\d[\d.]*)"), "0");
  // `heddle bench` has its last column only when the machine is noisy.
  text = std::regex_replace(text, std::regex(" *(notes|unstable)?\n"), "\n");
  return std::regex_replace(text, std::regex(" +"), " ");
}

bool fitsShown(const std::string& printed, const std::string& shown) {
  std::string pattern;
  std::istringstream lines(std::regex_replace(shown, std::regex(R"([\\^$.|?*+()\[\]{}])"), R"(\$&)"));
  for (std::string line; std::getline(lines, line);)
    pattern += line == "…" ? "(?:.*\n)*" : std::regex_replace(line, std::regex("…"), ".*") + "\n";
  return std::regex_match(printed, std::regex(pattern));
}

/// Whether it builds or runs a program of the user's, which cannot load a library that has sanitizers.
bool needsPlainLibrary(const Transcript& transcript) {
  return std::regex_search(transcript.command, std::regex("heddle (cc|env|exec)|cmake|python"));
}

TEST(ShownOutput, MayDifferOnlyAtAnEllipsis) {
  EXPECT_TRUE(fitsShown("/a/b.cu:1: x[0]\n", "…/b.cu:1: x[0]\n"));
  EXPECT_TRUE(fitsShown("one\ntwo\nend\n", "…\nend\n"));
  EXPECT_FALSE(fitsShown("one\n/a/b.cu\n", "…/b.cu\n"));
  EXPECT_FALSE(fitsShown("end\nmore\n", "…\nend\n"));
  EXPECT_FALSE(fitsShown("125\n", "1.5\n"));
  EXPECT_FALSE(fitsShown("more\n", ""));
}

class DocsPage : public testing::TestWithParam<std::string> {};

TEST_P(DocsPage, CommandsPrintWhatIsShown) {
  const std::vector<Transcript> transcripts = transcriptsOf(GetParam());
  if (hasSanitizer && std::ranges::any_of(transcripts, needsPlainLibrary))
    GTEST_SKIP() << "a user's program cannot load a library that has sanitizers";
  if (hasThreadSanitizer && GetParam().ends_with("timeout.md"))
    GTEST_SKIP() << "ThreadSanitizer holds back a timeout's signal";

  for (const char* folder : {"bench", "examples", "tests"})
    fs::create_symlink(inCheckout(folder), scratchFolder() / folder);
  fs::create_symlink(HEDDLE_BINARY_DIR, scratchFolder() / "build");

  std::string script = "top=$PWD\n";
  for (std::size_t i = 0; i < transcripts.size(); ++i)
    script += "{ " + transcripts[i].command + "\n} >\"$top/.output" + std::to_string(i) + "\" 2>&1\n";
  ASSERT_EQ(shell(script).err, "");

  for (std::size_t i = 0; i < transcripts.size(); ++i) {
    const auto& [command, shown, isTimed] = transcripts[i];
    const std::string printed = readFile(scratchFolder() / (".output" + std::to_string(i)));
    EXPECT_TRUE(isTimed ? fitsShown(withoutTimings(printed), withoutTimings(shown)) : fitsShown(printed, shown))
        << "$ " << command << "\nThe page shows:\n"
        << shown << "It printed:\n"
        << printed;
  }
}

INSTANTIATE_TEST_SUITE_P(Slow, DocsPage, testing::ValuesIn(pagesWithCommands()), nameOfPage);

TEST(Guides, ShowOnlyCommandsThatAreRunAndCodeOfTheExamples) {
  std::string examples;
  for (const fs::path& path : fs::recursive_directory_iterator(inCheckout("examples"))) {
    if (fs::is_regular_file(path)) examples += readFile(path);
  }
  for (const std::string& page : pagesUnder("docs/guides")) {
    for (const auto& [language, lines] : codeBlocksOf(page)) {
      // A workflow needs GitHub to run it, and its page says so.
      if (language.starts_with("console") || language == "yaml") continue;
      std::string code;
      for (const std::string& line : lines) code += line + "\n";
      EXPECT_NE(examples.find(code), std::string::npos) << page << " has a block that is in no example:\n" << code;
    }
  }
}

}  // namespace
}  // namespace heddle::test
