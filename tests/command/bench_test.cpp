// `heddle bench` on the emulator: sweeps, counts, and the files that it writes.

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

class Bench : public testing::Test {
 protected:
  Bench() {
    writeScratch("<b>&.cl",
                 "kernel void k(global float* data) { data[get_global_id(0)] = data[get_global_id(0)] * STEP + 1; }");
  }

  static CommandResult bench(const std::string& options) {
    return shell("heddle bench '<b>&.cl' --global 64 --arg 'float[64]=iota' --runs 2 -DSTEP=3 " + options);
  }
  static nlohmann::json rowsOf(const std::string& options) {
    return nlohmann::json::parse(bench(options + " --json").out).at("results");
  }
};

TEST_F(Bench, CountsTheBytesAndTheOperations) {
  const nlohmann::json row = rowsOf("").at(0);
  EXPECT_EQ(row["bytes"], 64 * 8);
  EXPECT_EQ(row["operations"], 64 * 2);
  EXPECT_FALSE(rowsOf("--no-verify").at(0).contains("bytes"));
}

TEST_F(Bench, SweepsCombineMarkOneBestAndPassOverWhatIsRefused) {
  const nlohmann::json answer =
      nlohmann::json::parse(bench("--sweep local=16,24,32 --sweep STEP=2,3 --ignore data --json").out);
  std::vector<std::string> configurations;
  int best = 0;
  for (const nlohmann::json& row : answer["results"]) {
    configurations.push_back(row["configuration"]);
    best += row["best"].get<bool>() ? 1 : 0;
  }
  EXPECT_THAT(configurations,
              testing::ElementsAre("local=16 STEP=2", "local=16 STEP=3", "local=32 STEP=2", "local=32 STEP=3"));
  EXPECT_EQ(best, 1);
  EXPECT_EQ(answer["refusals"].size(), 2);
}

TEST_F(Bench, ComparesWithARunSavedInFormatOne) {
  writeScratch("saved.json",
               R"({"format": 1, "results": [{"device": "emulator", "configuration": "", "kernel_ms": 5000.0}]})");
  const nlohmann::json row = rowsOf("--baseline saved.json").at(0);
  EXPECT_EQ(row["baseline_ms"], 5000);
  EXPECT_DOUBLE_EQ(row["speedup"].get<double>() * row["kernel_ms"].get<double>(), 5000);
  writeScratch("saved.json", R"({"format": 1, "results": [{"dev)");
  EXPECT_THAT(bench("--baseline saved.json").err, mentions({"cannot take the baseline", "saved.json"}));
}

TEST_F(Bench, NamesStayTextInThePageAndInTheCsv) {
  ASSERT_EQ(bench("--sweep 'STEP=(1<2)' --html page.html --csv rows.csv").status, 0);
  const std::string page = readFile(scratchFolder() / "page.html");
  EXPECT_THAT(page, mentions({"&lt;b&gt;&amp;.cl", "STEP=(1&lt;2)", "<div class=bars>"}));
  EXPECT_THAT(page, testing::Not(testing::HasSubstr("<b>&")));
  EXPECT_THAT(readFile(scratchFolder() / "rows.csv"),
              mentions({"device,device_name,kernel,", "\"k\",\"STEP=(1<2)\",false"}));
}

TEST_F(Bench, DiffWithNoDeviceCannotRun) {
  const CommandResult result = shell(
      "HEDDLE_OPENCL_LIBRARY=none HEDDLE_HIP_LIBRARY=none HEDDLE_CUDA_LIBRARY=none heddle diff '<b>&.cl' --global 1 "
      "--arg 'float[1]=0' -DSTEP=3");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, mentions({"opencl", "hip", "cannot load"}));
}

}  // namespace
}  // namespace heddle::test
