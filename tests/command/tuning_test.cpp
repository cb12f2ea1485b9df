// Sweeps: what may win, sizes, searches, and baselines. No test here depends on a measured time.

#include <heddle/workload/arithmetic.hpp>
#include <nlohmann/json.hpp>

#include "bench_results.hpp"
#include "search.hpp"
#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

class Tuning : public testing::Test {
 protected:
  /// WAY=1 is wrong, and WAY=2 has a race that leaves the result as it is. Both skip the work.
  Tuning() {
    writeScratch("k.cl", R"(kernel void k(global int* x, int N) {
      local int last;
      int i = get_global_id(0), v = x[i];
      for (int round = 0; WAY == 0 && round < 1000; ++round) v = v * 3 + N;
      if (WAY == 2) last = i, v += last & 0;
      x[i] = WAY == 1 ? 0 : v & 0 | 7;
    })");
  }

  static CommandResult bench(const std::string& options) {
    return shell("heddle bench k.cl --runs 2 --json " + options);
  }
  static CommandResult small(const std::string& options) {
    return bench("--global 8 --arg 'int[8]=iota' --arg int=8 " + options);
  }

  static std::vector<std::string> labelsIn(const CommandResult& result, const char* flag = "verified") {
    std::vector<std::string> labels;
    const nlohmann::json answer = nlohmann::json::parse(result.out);
    for (const nlohmann::json& row : answer.at("results")) {
      if (row.value(flag, false)) labels.push_back(row["configuration"]);
    }
    return labels;
  }
};

TEST_F(Tuning, TheSarifLogHasTheFindingsOfEveryConfiguration) {
  EXPECT_EQ(small("--sweep WAY=2,0 --sarif log").status, 1);
  EXPECT_THAT(shell("cat log").out, mentions({"data race", "WAY=2"}));
}

TEST_F(Tuning, TimesOfDebugCodeAreNotResumedWithoutIt) {
  ASSERT_EQ(small("--sweep WAY=0 --resume saved --debug").status, 0);
  EXPECT_THAT(small("--sweep WAY=0 --resume saved").err, mentions({"differs from this run in its emulator's options"}));
}

TEST_F(Tuning, NeitherOtherResultsNorAFindingCanWin) {
  const CommandResult result = small("--sweep WAY=2,0,1");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(labelsIn(result, "best"), testing::ElementsAre("WAY=0"));
  EXPECT_THAT(labelsIn(result, "tie"), testing::IsEmpty());
  EXPECT_THAT(labelsIn(result, "has_finding"), testing::ElementsAre("WAY=2"));
  EXPECT_THAT(result.err, mentions({"WAY=1 gives other results than WAY=0", "data race", "with WAY=2"}));
  EXPECT_THAT(labelsIn(small("--sweep WAY=1,0 --expect 'x=int[8]=7'"), "best"), testing::ElementsAre("WAY=0"));
  EXPECT_THAT(labelsIn(small("--sweep WAY=0,1 --no-verify"), "best"), testing::ElementsAre("WAY=0"));
}

TEST_F(Tuning, EachSizeHasItsOwnBestThoughAParameterHasItsName) {
  const CommandResult result = bench(
      "-DWAY=0 --sweep N=16,64 --sweep G=2,8 --restrict 'G*4<=N' --global N/2 --local G --arg 'int[N]=random(0,N)' "
      "--arg int=N --html page.html");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(labelsIn(result), testing::ElementsAre("N=16 G=2", "N=64 G=2", "N=64 G=8"));
  EXPECT_THAT(labelsIn(result, "best"), testing::ElementsAre("N=16 G=2", testing::StartsWith("N=64")));
  EXPECT_EQ(nlohmann::json::parse(result.out)["results"][1]["launch"]["global"][0], 32);
  EXPECT_GT(nlohmann::json::parse(result.out)["results"][1]["peak_share"], 0);
  EXPECT_THAT(readFile(scratchFolder() / "page.html"),
              mentions({"Over the sizes", "class=whisker", "--arg &apos;int[N]=random(0,N)&apos;"}));
}

TEST_F(Tuning, ASearchKeepsToItsBudgetAndResumes) {
  const std::string sweep = "-DWAY=0 --sweep local=1,2,4,8 --resume kept.json --budget ";
  const nlohmann::json first = nlohmann::json::parse(small(sweep + "2").out)["results"];
  ASSERT_EQ(first.size(), 2);
  const CommandResult second = small(sweep + "75%");
  EXPECT_THAT(labelsIn(second, "same_results"), testing::SizeIs(3));
  EXPECT_EQ(nlohmann::json::parse(second.out)["results"][0]["kernel_ms"], first[0]["kernel_ms"]);
  EXPECT_THAT(small(sweep + "4 --data-seed 1").err, mentions({"cannot resume", "its arguments"}));
}

TEST_F(Tuning, AResumedSweepKeepsItsStandardAndNoticesAChangedHeader) {
  writeScratch("h.h", "");
  writeScratch("k.cl", "#include \"h.h\"\nkernel void k(global int* x, int n) { x[get_global_id(0)] = WAY / 4; }");
  EXPECT_EQ(small("--sweep WAY=1,2 --resume kept.json").status, 0);
  const CommandResult shifted = small("--sweep WAY=2,4 --resume kept.json");
  EXPECT_THAT(labelsIn(shifted, "best"), testing::ElementsAre("WAY=2"));
  EXPECT_THAT(shifted.err, mentions({"1 result taken", "WAY=4 gives other results than WAY=1"}));
  writeScratch("h.h", "#undef WAY\n#define WAY 0\n");
  EXPECT_THAT(small("--sweep WAY=1,2 --resume kept.json").out, mentions({"h.h' has changed"}));
}

TEST_F(Tuning, ASourceThatIsEditedDuringASweepIsNotResumed) {
  // The file is first saved before any configuration is compiled.
  const std::string editor = "(timeout 60 sh -c 'until [ -e kept.json ]; do sleep 0.01; done'; echo '//' >>k.cl) & ";
  const std::string sweep =
      "heddle bench k.cl --runs 2 --global 8 --arg 'int[8]=iota' --arg int=8 --sweep WAY=0,3,4 "
      "--resume kept.json";
  EXPECT_THAT(shell(editor + sweep + "; wait; " + sweep).err, mentions({"cannot resume", "its source"}));
}

TEST_F(Tuning, ANameThatOnlySizesScratchMemoryIsTuned) {
  writeScratch("k.cl", "kernel void k(global int* x, int n, global int* s) { x[get_global_id(0)] = s[0] + WAY / 4; }");
  EXPECT_THAT(small("--arg 'int[WAY]=0' --ignore s --sweep WAY=1,4").err, mentions({"WAY=4 gives other results"}));
}

TEST_F(Tuning, AConfigurationThatFailsOrNoLongerBuildsIsNamed) {
  EXPECT_THAT(small("--sweep WAY=0,1 --expect 'x=int[8]=7'").err, mentions({"with WAY=1 the launch fails"}));
  writeScratch("k.cl", "kernel void k(global int* x, int n) {}");
  writeScratch("old.json", small("--sweep WAY=0,1").out);
  writeScratch("k.cl", "kernel void k(global int* x, int n) { int a[WAY ? -1 : 1]; }");
  const CommandResult result = small("--sweep WAY=0,1 --baseline old.json --max-slowdown 1e9");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, mentions({"a time for WAY=1, which is now refused"}));
}

TEST_F(Tuning, ABaselineOfAnotherLaunchIsRefusedAndARegressionFails) {
  nlohmann::json saved = nlohmann::json::parse(small("-DWAY=0").out);
  const auto judged = [&](double time, const std::string& launch) {
    saved["results"][0].update({{"kernel_ms", time}, {"spread", 0}});
    writeScratch("saved.json", saved.dump());
    return bench("-DWAY=0 --baseline saved.json --max-slowdown 1.5 --global 8 --arg 'int[8]=iota' " + launch);
  };
  EXPECT_EQ(judged(1e6, "--arg int=8").status, 0);
  EXPECT_EQ(judged(1e-12, "--arg int=8").status, 1);
  EXPECT_THAT(judged(1e6, "--arg int=9").err, mentions({"another launch", "arguments"}));
  EXPECT_EQ(judged(1e6, "--arg int=8 --local 2").status, 2);
}

TEST(Ties, AreTheEligibleRowsWithinTheNoiseOfTheBest) {
  cli::Json records;
  for (const auto& [time, spread, isRight] :
       {std::tuple{0.5, 0.0, false}, {1.0, 0.0, true}, {1.015, 0.0, true}, {1.1, 0.0, true}, {1.1, 0.3, true}})
    records.push_back({{"result",
                        {{"device", "d"},
                         {"configuration", "c"},
                         {"kernel_ms", time},
                         {"spread", spread},
                         {"runs", 100},
                         {"same_results", isRight}}}});
  std::string marks;
  for (const cli::Json& row : cli::resultsIn(records)) marks += row["best"] ? 'b' : (row["tie"] ? 't' : '-');
  EXPECT_EQ(marks, "-bt-t");
}

TEST(Search, FindsTheBottomOfABowlWithHolesInATenthOfTheTrials) {
  std::vector<std::vector<double>> points;
  points.reserve(512);
  for (int i = 0; i < 512; ++i) points.push_back({(i & 7) / 7.0, (i >> 3 & 7) / 7.0, (i >> 6) / 7.0});
  cli::Search search(points);
  double best = 9;
  for (int trial = 0; trial < 51; ++trial) {
    const std::size_t next = search.next().value();
    const std::vector<double>& at = points[next];
    const double time = 1 + 4 * std::hypot(at[0] - 2 / 7.0, at[1] - 5 / 7.0, at[2] - 3 / 7.0);
    const bool isRefused = at[0] + at[1] > 1.4;
    search.tell(next, isRefused ? std::nullopt : std::optional(time));
    if (!isRefused) best = std::min(best, time);
  }
  EXPECT_EQ(best, 1);
}

TEST(LaunchArithmetic, IsCsAndLeavesTheRestOfASpecAlone) {
  const NamedValues names{{"N", "10"}, {"M", "N*N"}, {"LOOP", "LOOP+1"}};
  for (const auto& [text, done] : std::vector<std::pair<std::string, std::string>>{
           {"N/4, (M+1)%7,1<<N", "2,3,1024"},
           {"float[N,ceildiv(N,4)]=random(-N,1.0/4)", "float[10,3]=random(-10,0.25)"},
           {"{int=roundup(N,8),float2=(1e-3f,-inf),@N-1.npy}", "{int=16,float2=(1e-3f,-inf),@N-1.npy}"},
           {"out=ulong[2]=[0xFFFFFFFFFFFFFFFF,0x10-N]", "out=ulong[2]=[0xFFFFFFFFFFFFFFFF,6]"},
           {"sampler=clamp-to-edge", "sampler=clamp-to-edge"},
           {"@data/N,a=b[1].npy", "@data/N,a=b[1].npy"},
           {"norm:uchar4[N]=iota", "norm:uchar4[10]=iota"}})
    EXPECT_EQ(withArithmeticDone(text, names), done);
  EXPECT_EQ(evaluate("N == 10 || 1 / 0", names), "1");
  EXPECT_EQ(evaluate("-7 / 2 + (2 < 1)", names), "-3");
  for (const char* bad : {"K", "N/0", "LOOP", "N*", "(N", "pow(N,2)", "1<<64"})
    EXPECT_THROW(withArithmeticDone(bad, names), Error) << bad;
}

TEST(StructBuffers, AreFilledAndDumpedByMember) {
  writeScratch(
      "k.cl",
      "typedef struct { char c; float v[2]; int n; } S;\nkernel void k(global S* s) { s[get_global_id(0)].n += 1; }");
  EXPECT_EQ(shell("heddle run k.cl -DN=2 --global N --arg '{char=5,float[2]=iota,int=N}[N]' --dump s").out,
            "s.c = 5, 5\ns.v = 0, 1, 2, 3\ns.n = 3, 3\n");
  EXPECT_THAT(shell("heddle run k.cl --global 1 --arg '{char=5,int=1}[2]'").err, mentions({"does not fit s.v"}));
}

}  // namespace
}  // namespace heddle::test
