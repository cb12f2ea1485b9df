// Whole CUDA and HIP programs. Each NAME.out is what NAME printed through nvcc on an H100 or an H200: see
// tests/programs/record. With -DDEFECT=N, a program has the defect that its comment "defect N: KIND" marks; "and KIND"
// names a finding that follows from it. The kind "none" marks a harmless one. A first line "// flags:" has its options.

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"
#include "support/tiers.hpp"

namespace heddle::test {
namespace {

std::vector<std::filesystem::path> wholePrograms() {
  std::vector<std::filesystem::path> found;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(HEDDLE_SOURCE_DIR "/tests/programs")) {
    if (path.extension() == ".cu" || path.extension() == ".hip") found.push_back(path);
  }
  std::ranges::sort(found);
  return found;
}

class WholeProgram : public testing::TestWithParam<std::filesystem::path> {
 protected:
  static void build(const std::string& defect) {
    const CommandResult built = shell(fmt::format(
        "heddle cc -O2 $(sed -n '1s|^// flags:||p' '{1}') -DDEFECT={0} '{1}' -o app", defect, GetParam().string()));
    ASSERT_EQ(built.status, 0) << built.err;
  }

  static void expectFinding(const std::string& defect, const std::string& kind, const std::string& consequence,
                            unsigned line) {
    SCOPED_TRACE("defect " + defect);
    build(defect);
    const CommandResult result = shell("heddle exec --check --warnings-as-errors --json -- ./app");
    EXPECT_EQ(result.status, kind == "none" ? 0 : 1) << result.err;
    if (kind == "none") return;
    std::set<unsigned> lines;
    const nlohmann::json findings = nlohmann::json::parse(result.out).at("findings");
    for (const nlohmann::json& finding : findings) {
      // A planted defect may also leave results unwritten.
      if (finding["message"].get<std::string>().starts_with("the host fetches unwritten")) continue;
      if (finding["kind"] == consequence) continue;
      EXPECT_EQ(finding["kind"], kind) << result.err;
      for (const nlohmann::json& site : finding["sites"]) lines.insert(site["line"].get<unsigned>());
    }
    EXPECT_THAT(lines, testing::Contains(line)) << result.err;
  }
};

TEST_P(WholeProgram, PrintsWhatItDoesOnAGpu) {
  build("0");
  const std::string expected = readFile(std::filesystem::path(GetParam()).replace_extension(".out"));
  const CommandResult alone = shell("./app");
  EXPECT_EQ(alone.status, 0) << alone.err;
  EXPECT_EQ(alone.out, expected);
  const CommandResult checked = shell("heddle exec --check -- ./app");
  EXPECT_EQ(checked.out, expected);
  EXPECT_EQ(checked.err.starts_with("0 errors, 0 warnings"), GetParam().stem() != "errors") << checked.err;
}

TEST_P(WholeProgram, HasEachPlantedDefectReportedAtItsLine) {
  std::istringstream text(readFile(GetParam()));
  unsigned number = 0;
  for (std::string line; ++number, std::getline(text, line);) {
    static const std::regex pattern("(//|;) defects? ([0-9 ]+): ([a-z-]+)( and ([a-z-]+))?");
    for (std::sregex_iterator mark(line.begin(), line.end(), pattern); mark != std::sregex_iterator(); ++mark) {
      std::istringstream defects(mark->str(2));
      for (std::string defect; defects >> defect;) expectFinding(defect, mark->str(3), mark->str(5), number);
    }
  }
}

HEDDLE_INSTANTIATE_IN_TIERS(WholeProgram, wholePrograms(), 12,
                            [](const auto& info) { return info.param.stem().string(); });

}  // namespace
}  // namespace heddle::test
