// What users stored with the first release. tests/released/README.md says how each file was made.

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

class Released : public testing::Test {
 protected:
  Released() { shell("cp '" HEDDLE_SOURCE_DIR "'/tests/released/* ."); }
};

TEST_F(Released, AnObjectLinksAndRunsCleanUnderTheChecks) {
  if (shell("uname -m").out != "x86_64\n") GTEST_SKIP() << "the object is for x86-64";
  ASSERT_EQ(shell("heddle cc program.o -o program").err, "");
  const std::string printed =
      "63.5 42.5 21.5 0.5 after 1\nwarps of 32, blocks of 1024, 7\ncudaErrorInvalidConfiguration\n";
  EXPECT_EQ(shell("./program").out, printed);
  const CommandResult checked = shell("heddle exec --check -- ./program");
  EXPECT_EQ(checked.out, printed);
  EXPECT_THAT(checked.err, mentions({"0 errors"}));
}

TEST_F(Released, ACudaCaptureKeepsItsLayoutAndItsVariables) {
  EXPECT_EQ(shell("heddle check launch.heddle --dump out").out, "out = 63.5, 42.5, 21.5, 0.5\n");
}

TEST_F(Released, AnOpenClBinaryRuns) {
  EXPECT_EQ(shell("cc binary_client.c -l:libOpenCL.so.1 && heddle exec --check -- ./a.out scale.bin").out, "3 6 9\n");
}

TEST_F(Released, ABaselineGivesItsTime) {
  const CommandResult result =
      shell("heddle bench scale.cl --global 4096 --arg 'int[4096]=iota' --runs 1 --baseline baseline.json --json");
  EXPECT_EQ(nlohmann::json::parse(result.out).at("results").at(0).at("baseline_ms"),
            nlohmann::json::parse(shell("cat baseline.json").out).at("results").at(0).at("kernel_ms"));
}

TEST_F(Released, ASuppressionFileAcceptsItsFinding) {
  const std::string check = "heddle check racy.cl --global 2 --arg 'int[1]=0'";
  EXPECT_EQ(shell(check).status, 1);
  EXPECT_EQ(shell(check + " --suppressions accepted.supp").status, 0);
}

}  // namespace
}  // namespace heddle::test
