// What `heddle check` adds to the command.

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Check : public testing::Test {
 protected:
  Check() {
    writeScratch("my kernels/k.cl", R"(void put(global int* to, int index) { to[index] = index; }
kernel void k(global int* out, global float* roots) {
  int me = get_global_id(0);
  /* é */ out[0] = me;
  put(out, 8 + me);
  out[1 + me] = me * 1000000000;
  roots[me] = sqrt(me - 1.0f) + 1;
})");
  }

  static CommandResult check(const std::string& flags) { return shell(command + " " + flags); }

  static std::vector<std::string> kindsFound(const std::string& flags) {
    const auto answer = nlohmann::json::parse(check("--json " + flags).out);
    std::vector<std::string> kinds;
    for (const auto& finding : answer.at("findings")) kinds.push_back(finding["kind"]);
    return kinds;
  }

  static inline const std::string command =
      "heddle check 'my kernels/k.cl' --global 4 --arg 'int[8]=0' --arg 'float[4]=uninit'";
};

TEST_F(Check, GoesOnPastEachErrorAndShowsTheCalls) {
  const CommandResult result = check("");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, mentions({"k.cl:1:49: error: out-of-bounds write of global 'out[8]', of 8 elements (4 times)",
                                    "    5 |   put(out, 8 + me);\n      |   ^ called from here",
                                    "3 * 1000000000 does not fit in 32 bits", "2 errors, 1 warning\n"}));
}

TEST_F(Check, ChoosesKindsOneByOne) {
  EXPECT_THAT(kindsFound(""), ElementsAre("out-of-bounds", "race", "arithmetic"));
  EXPECT_THAT(kindsFound("--only race,arithmetic"), ElementsAre("race", "arithmetic"));
  EXPECT_THAT(kindsFound("--skip race --skip arithmetic"), ElementsAre("out-of-bounds"));
  EXPECT_THAT(check("--only races").err, mentions({"'races' is no kind", "'race'"}));
}

TEST_F(Check, FailsOnAWarningOnlyIfAsked) {
  EXPECT_EQ(check("--only arithmetic").status, 0);
  EXPECT_EQ(check("--only arithmetic --warnings-as-errors").status, 1);
}

TEST_F(Check, WarnsOnceOfWhereANanIsMade) {
  EXPECT_THAT(check("--only arithmetic --non-finite").err,
              mentions({"k.cl:7:15: warning: a NaN is made from -1, in a float of 32 bits\n", "2 warnings"}));
}

TEST_F(Check, TakesSuppressionsAsWindowsSavesThem) {
  writeScratch("known",
               "\xEF\xBB\xBFrace my kernels/k.cl:4 # deliberate\r\n\r\nout-of-bounds\t*.cl:5\r\narithmetic k.cl:1\r\n");
  EXPECT_THAT(kindsFound("--suppressions known"), ElementsAre("arithmetic"));
}

TEST_F(Check, RefusesABadSuppressionByItsLine) {
  for (const char* line : {"race", "racy k.cl", "race k.cl:x", "race k.cl:0", "race k.cl:4:11"}) {
    writeScratch("known", std::string("# fine\n") + line);
    const CommandResult result = check("--suppressions known");
    EXPECT_EQ(result.status, 2) << line;
    EXPECT_THAT(result.err, HasSubstr("known:2: error")) << line;
  }
  EXPECT_THAT(check("--suppressions absent").err, HasSubstr("cannot read 'absent'"));
}

TEST_F(Check, WritesSarif) {
  check("--sarif log.sarif");
  const auto log = nlohmann::json::parse(readFile(scratchFolder() / "log.sarif"));
  EXPECT_EQ(log["version"], "2.1.0");
  const auto& race = log["runs"][0]["results"][1];
  EXPECT_EQ(race["ruleId"], "race");
  EXPECT_EQ(race["level"], "error");
  EXPECT_EQ(race["relatedLocations"].size(), 1);
  EXPECT_EQ(race["locations"][0]["physicalLocation"], nlohmann::json::parse(R"({
      "artifactLocation": {"uri": "my%20kernels/k.cl"}, "region": {"startLine": 4, "startColumn": 18}})"));
}

TEST_F(Check, ColoursOnlyATerminalThatWantsIt) {
  const std::string onTerminal = "TERM=xterm " HEDDLE_PYTHON " -c 'import pty, sys; pty.spawn(sys.argv[1:])' ";
  EXPECT_THAT(shell("NO_COLOR= " + onTerminal + command).out, HasSubstr("\x1b[1;31merror:"));
  EXPECT_THAT(shell("NO_COLOR=1 " + onTerminal + command).out, Not(HasSubstr("\x1b[1")));
  EXPECT_THAT(check("").err, Not(HasSubstr("\x1b")));
  EXPECT_THAT(check("--color always").err, HasSubstr("\x1b[1;31merror:"));
}

TEST_F(Check, IsTurnedOnByTheEnvironment) {
  const std::string run = " heddle run 'my kernels/k.cl' --global 4 --arg 'int[8]=0' --arg 'float[4]=uninit'";
  EXPECT_EQ(shell("HEDDLE_CHECK=0" + run).status, 0);
  EXPECT_EQ(shell("HEDDLE_CHECK=1" + run).err, check("").err);
  EXPECT_THAT(shell("HEDDLE_CHECK=yes" + run).err, HasSubstr("set it to 1 or 0"));
}

nlohmann::json explored(const std::string& body, const std::string& flags, int status) {
  writeScratch("k.cu", "__global__ void k(float* out, int* next) { const int me = threadIdx.x; " + body + " }");
  const CommandResult result = shell(
      "heddle check k.cu --global 64 --local 64 --arg 'float[64]=0' --arg 'int[1]=0' --explore 3 --json " + flags);
  EXPECT_EQ(result.status, status) << result.err;
  return nlohmann::json::parse(result.out);
}

TEST(SlowExplore, PassesAKernelThatLeansOnNothing) {
  const auto exploration = explored("out[me] = atomicAdd(next, 0) + me;", "", 0)["exploration"];
  EXPECT_EQ(exploration["runs"], 6);
  EXPECT_THAT(exploration["differences"], IsEmpty());
}

TEST(Explore, TellsTheScheduleFromTheSubGroupSize) {
  const auto ordered = explored("out[atomicAdd(next, 1)] = me;", "", 1)["exploration"];
  EXPECT_TRUE(ordered["depends_on_schedule"] && !ordered["depends_on_subgroup_size"]);
  EXPECT_EQ(ordered["differences"][0]["flags"], "--subgroup-size 32 --schedule reverse");
  explored("out[atomicAdd(next, 1)] = me;", "--unordered out", 0);

  const auto sized = explored("out[me] = __shfl(me, 0);", "", 1)["exploration"];
  EXPECT_TRUE(!sized["depends_on_schedule"] && sized["depends_on_subgroup_size"]);
}

TEST(SlowExplore, OnlyWarnsOfASumInAnotherOrder) {
  EXPECT_TRUE(explored("atomicAdd(out, 1.0f / (me + 1));", "", 0)["exploration"]["differences"][0]["within_tolerance"]);
}

TEST(SlowExplore, ComparesTheProgramsVariablesAndClaimsNothingOfOneSchedule) {
  writeScratch("k.cu", "__device__ int last; __global__ void k() { atomicExch(&last, threadIdx.x); }");
  EXPECT_THAT(shell("heddle run k.cu --global 64 --local 64 --explore 2").err,
              HasSubstr("'last' depends on the schedule"));
  EXPECT_THAT(shell("heddle run k.cu --global 64 --local 64 --explore 1").err, HasSubstr("only one schedule ran"));
}

TEST(Explore, ReportsWhatOnlyAnotherScheduleFinds) {
  const auto findings = explored("if (atomicAdd(next, 1) == 0) out[2 * me] = 0;", "", 1)["findings"];
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0]["flags"], "--subgroup-size 32 --schedule reverse");
}

}  // namespace
}  // namespace heddle::test
