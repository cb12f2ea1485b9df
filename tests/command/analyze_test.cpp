// `heddle analyze`: its counts, its advice, and what it offers to CI.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/sanitizers.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::IsEmpty;

json analysisOf(const std::string& launch) {
  const CommandResult result = shell("heddle analyze --json " + launch);
  EXPECT_EQ(result.status, 0) << result.err;
  return json::parse(result.out)["analysis"].at(0);
}

/// Of a CUDA kernel with this body, where `i` is the thread's index in the grid.
json analysisOfBody(const std::string& body, const std::string& options = "--blocks 16 --local 256") {
  const std::string file = writeSharedScratch(
      "k.cu",
      "#include <cooperative_groups/memcpy_async.h>\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
      "struct Five { float v[5]; }; struct alignas(16) Four { float a, b, c, d; };\n"
      "__device__ float depth(const float* p, int n) { return n == 0 ? *p : depth(p + 32, n - 1) * depth(p, 0); }\n"
      "__global__ void k(const float* in, float* out) {\n  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + "
      "t;\n" +
          body + "\n}");
  return analysisOf(file + " --arg 'float[65536]=1' --arg 'float[65536]=0' " + options);
}

std::string transposeBy(const std::string& kernel, int n = 128) {
  return fmt::format(
      "{}/examples/transpose.cu --kernel {} --global {n},{n} --local 32,32 --arg 'float[{all}]=iota' "
      "--arg 'float[{all}]=uninit' --arg int={n} ",
      HEDDLE_SOURCE_DIR, kernel, fmt::arg("n", n), fmt::arg("all", n * n));
}

/// Requests and sectors of loads, the same of stores, and then the conflicts of loads and of stores.
using Traffic = std::array<std::uint64_t, 6>;

Traffic trafficOf(const json& row) {
  return {row["global_load_requests"], row["global_load_sectors"],  row["global_store_requests"],
          row["global_store_sectors"], row["local_load_conflicts"], row["local_store_conflicts"]};
}

std::vector<std::string> adviceIn(const json& row) {
  std::vector<std::string> kinds;
  for (const json& advice : row["advice"]) kinds.push_back(advice["kind"]);
  return kinds;
}

const std::string interleavedSum = R"(__shared__ float s[256]; s[t] = in[i]; __syncthreads();
  for (int by = 1; by < blockDim.x; by *= 2) { int at = 2 * by * t; if (at < blockDim.x) s[at] += s[at + by]; __syncthreads(); }
  if (t == 0) out[blockIdx.x] = s[0];)";

TEST(Analyze, GivesAnH100sCounts) {
  const std::pair<std::string, Traffic> counted[] = {
      {"out[i] = in[i + 3];", {128, 640, 128, 512, 0, 0}},
      {"out[2 * i] = in[16 * i];", {128, 4096, 128, 1024, 0, 0}},
      {"out[i] = in[blockIdx.x];", {128, 128, 128, 512, 0, 0}},
      {"((float4*)out)[i] = ((const float4*)in)[i];", {128, 2048, 128, 2048, 0, 0}},
      {"out[i] = ((const Five*)in)[i].v[3];", {128, 2560, 128, 512, 0, 0}},
      {"if (t % 32 < 12) out[i] = in[i];", {128, 256, 128, 256, 0, 0}},
      {interleavedSum, {128, 512, 16, 16, 1120, 560}}};
  for (const auto& [body, traffic] : counted) EXPECT_EQ(trafficOf(analysisOfBody(body)), traffic) << body;
  EXPECT_EQ(trafficOf(analysisOf(transposeBy("tiled"))), (Traffic{512, 2048, 512, 2048, 15872, 0}));
  EXPECT_EQ(trafficOf(analysisOf(transposeBy("padded"))), (Traffic{512, 2048, 512, 2048, 0, 0}));
}

TEST(Analyze, GivesAnH100sConflictsForEachWidthOfAccess) {
  if (hasThreadSanitizer) GTEST_SKIP() << "a user's program cannot load a library that has ThreadSanitizer";
  const std::map<std::string, double> counted{
      {"load<short>", 137},     {"load<float2>", 492},    {"load<float4>", 660},
      {"store<short>", 137},    {"store<float2>", 457},   {"store<float4>", 602},
      {"loadMatrices<1>", 163}, {"loadMatrices<2>", 324}, {"loadMatrices<4>", 647}};
  const CommandResult result =
      shell("heddle cc -O2 -arch=sm_90 '" HEDDLE_SOURCE_DIR
            "/tests/command/data/bank_patterns.cu' && heddle exec --analyze --json -- ./a.out");
  const json rows = json::parse(result.out).at("analysis");
  ASSERT_EQ(rows.size(), counted.size()) << result.err;
  for (const json& row : rows) {
    const double expected = counted.at(row["kernel"]);
    EXPECT_NEAR(row["local_load_conflicts"].get<double>() + row["local_store_conflicts"].get<double>(), expected,
                expected / 100)
        << row["kernel"];
  }
}

TEST(Analyze, CountsWhatAGpusCompilerWouldIssue) {
  EXPECT_EQ(trafficOf(analysisOfBody("out[i] = in[i] * in[i];")), (Traffic{128, 512, 128, 512, 0, 0}));
  EXPECT_EQ(trafficOf(analysisOfBody("const Four& f = ((const Four*)in)[i]; out[i] = f.a + f.b + f.c + f.d;")),
            (Traffic{128, 2048, 128, 512, 0, 0}));
}

json analysisOfOpenCl(const std::string& body) {
  writeScratch("k.cl",
               "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global float* in, global float* out) {\n"
               "  const int i = get_global_id(0);\n" +
                   body + "\n}");
  return analysisOf("k.cl --global 32 --local 32 --arg 'float[512]=1' --arg 'float[512]=0'");
}

TEST(Analyze, CountsCopiesOfAnySize) {
  const std::string warp = "--blocks 1 --local 32";
  EXPECT_EQ(trafficOf(analysisOfBody("struct Big { float v[65]; }; ((Big*)out)[i] = ((const Big*)in)[i];", warp)),
            (Traffic{65, 2080, 65, 2080, 0, 0}));
  EXPECT_EQ(trafficOf(analysisOfBody("memset(out + 8 * i, 0, t % 4);", warp)), (Traffic{0, 0, 3, 48, 0, 0}));
  EXPECT_EQ(
      trafficOf(analysisOfBody("__shared__ float4 s[64]; auto block = cooperative_groups::this_thread_block();"
                               "memcpy_async(block, s, (const float4*)in, sizeof s); wait(block); out[i] = s[0].x;",
                               warp)),
      (Traffic{2, 32, 1, 4, 0, 0}));
  EXPECT_EQ(trafficOf(analysisOfOpenCl("local float s[256]; event_t e = async_work_group_copy(s, in, 256, 0);"
                                       "wait_group_events(1, &e); out[i] = s[i];")),
            (Traffic{8, 32, 1, 4, 0, 0}));
  EXPECT_EQ(trafficOf(analysisOfOpenCl("((global float16*)out)[i] = 2 * ((global float16*)in)[i];")),
            (Traffic{4, 128, 4, 128, 0, 0}));
}

TEST(Analyze, DoesNotCountHowAnInstructionIsEmulated) {
  const auto operationsOf = [](const json& row) {
    return std::vector<int>{row["half_operations"], row["float_operations"], row["double_operations"],
                            row["function_operations"]};
  };
  const std::string warp = "--blocks 1 --local 32";
  EXPECT_THAT(operationsOf(analysisOfBody(
                  "half h = in[i]; __nv_bfloat16 b = in[i]; out[i] = float(__hfma(h, h, h)) + float(b * b);", warp)),
              ElementsAre(96, 32, 0, 0));
  EXPECT_THAT(operationsOf(analysisOfOpenCl("half h = in[i]; out[i] = h * h;")), ElementsAre(32, 0, 0, 0));
  const json matrices = analysisOfBody(R"(__shared__ uint4 s[32]; s[t] = {}; __syncwarp(); unsigned r;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(r) : "r"((unsigned)__cvta_generic_to_shared(s + t)));
    out[i] = r;)",
                                       warp);
  EXPECT_EQ(matrices["local_load_requests"], 1);
  EXPECT_EQ(matrices["divergent_branches"], 0);
}

TEST(Analyze, CountsOperationsBytesAndOccupancy) {
  const json row = analysisOfBody("__shared__ float s[10000]; s[t] = in[i]; __syncthreads(); out[i] = s[t] * s[0] + 1;",
                                  "--blocks 16 --local 256 --profile nvidia");
  EXPECT_EQ(row["float_operations"], 2 * 4096);
  EXPECT_EQ(row["distinct_bytes"], 8 * 4096);
  EXPECT_EQ(row["arithmetic_intensity"], 0.25);
  EXPECT_EQ(row["barriers"], 128);
  EXPECT_EQ(row["occupancy"]["groups"], 4);
  EXPECT_EQ(row["occupancy"]["limit"], "local memory");
}

TEST(Analyze, TheEnginesAndTheThreadsAgree) {
  for (const std::string& body :
       {interleavedSum,
        std::string("float x = 0; for (int k = 0; k < i % 7; ++k) { if (k == t % 3) continue; x += in[k * 99 + i]; }"
                    "atomicAdd(out + t % 5, x);")}) {
    const json vector = analysisOfBody(body, "--blocks 6 --local 72 --engine vector");
    EXPECT_GT(vector["divergent_branches"], 0);
    EXPECT_EQ(analysisOfBody(body, "--blocks 6 --local 72 --engine fibers --threads 3"), vector) << body;
  }
}

TEST(Analyze, FollowsRecursion) {
  EXPECT_EQ(trafficOf(analysisOfBody("out[i] = depth(in + i, (int)in[0] + 1);", "--blocks 1 --local 32")),
            (Traffic{4, 13, 1, 4, 0, 0}));
}

TEST(Analyze, AppliesAmdsRules) {
  const json row = analysisOfBody("out[i] = in[i];", "--blocks 16 --local 256 --profile amd");
  EXPECT_EQ(trafficOf(row), (Traffic{64, 256, 64, 256, 0, 0}));
  EXPECT_EQ(row["sector_bytes"], 64);
}

TEST(Analyze, ASampleIsScaledAndSaysSo) {
  const json row = analysisOf(transposeBy("tiled") + "--sample 4");
  EXPECT_EQ(trafficOf(row), (Traffic{512, 2048, 512, 2048, 15872, 0}));
  EXPECT_EQ(row["counted_groups"], 4);
  const CommandResult sampled = shell("heddle analyze --sample 4 " + transposeBy("tiled") + "--dump out");
  EXPECT_THAT(sampled.err, mentions({"scaled from a sample of 4"}));
  EXPECT_EQ(sampled.out, shell("heddle run " + transposeBy("tiled") + "--dump out").out);
}

TEST(Analyze, AdvisesTheNextStep) {
  EXPECT_THAT(adviceIn(analysisOf(transposeBy("direct"))), ElementsAre("uncoalesced"));
  const json advice = analysisOf(transposeBy("tiled"))["advice"].at(0);
  EXPECT_EQ(advice["message"], "tile[threadIdx.x][threadIdx.y]: a 32-way bank conflict; pad the row to 33");
  EXPECT_EQ(advice["site"]["line"], 16);
  EXPECT_THAT(adviceIn(analysisOf(transposeBy("padded"))), IsEmpty());
}

TEST(Analyze, HasAdviceOfEachKind) {
  const std::string sum = "__shared__ float s[256]; s[t] = in[i]; __syncthreads();";
  const std::string end = "__syncthreads(); } if (t == 0) out[blockIdx.x] = s[0];";
  const std::pair<std::string, std::vector<std::string>> advised[] = {
      {"atomicAdd(out, in[i]);", {"contention"}},
      {sum + "for (int by = 1; by < blockDim.x; by *= 2) { if (t % (2 * by) == 0) s[t] += s[t + by];" + end,
       {"divergence"}},
      {sum + "for (int by = blockDim.x / 2; by > 0; by /= 2) { if (t < by) s[t] += s[t + by];" + end,
       {"little-work", "barriers"}},
      {"float x = 0; for (int k = 0; k < 64; ++k) x += in[i / 64 * 64 + k] * in[k * 64 + i % 64]; out[i] = x;",
       {"global-reuse"}},
      {sum + "float x = 0; for (int k = 0; k < gridDim.x * 8; ++k) x += s[t ^ k] * s[k]; out[i] = x;",
       {"register-reuse"}},
      {"float x = in[i]; if (t % 32 == 0) for (int k = 0; k < blockDim.x; ++k) x = x * x + 1; out[i] = x;",
       {"idle-lanes"}}};
  for (const auto& [body, kinds] : advised) EXPECT_EQ(adviceIn(analysisOfBody(body)), kinds) << body;
  EXPECT_THAT(adviceIn(analysisOfBody("__shared__ float s[12000]; s[t] = in[i]; __syncthreads(); out[i] = s[t ^ 1];",
                                      "--blocks 16 --local 32")),
              ElementsAre("occupancy"));
}

TEST(Analyze, ABaselineFailsOnANewConflictAndNotOnALargerInput) {
  const auto launchWith = [](const std::string& row) {
    writeScratch("k.cl", "kernel void k(global int* out) {\n  local int s[4096]; int t = get_local_id(0);\n  s[t * " +
                             row + "] = t;\n  barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = s[0];\n}");
    return std::string("heddle analyze k.cl --local 64 --arg 'int[256]=0' ");
  };
  ASSERT_EQ(shell(launchWith("2") + "--global 64 --json >base.json").status, 0);
  EXPECT_EQ(shell(launchWith("2") + "--global 256 --baseline base.json").status, 0);
  EXPECT_EQ(shell(launchWith("4") + "--global 64 --baseline base.json --max-growth 3").status, 0);
  const CommandResult worse = shell(launchWith("4") + "--global 64 --baseline base.json --sarif out.sarif");
  EXPECT_EQ(worse.status, 1);
  EXPECT_THAT(worse.err, mentions({"k.cl:3", "has 6 local_store_conflicts in 64 work-items, and had 2 in 64"}));
  const json results = json::parse(readFile(scratchFolder() / "out.sarif"))["runs"][0]["results"];
  EXPECT_EQ(results.back()["level"], "error");
  EXPECT_EQ(results.back()["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
  EXPECT_EQ(shell(launchWith("2") + "--global 64 --baseline base.json --profile amd").status, 2);
  EXPECT_EQ(shell("heddle analyze " + transposeBy("padded") + "--baseline base.json").status, 2);
}

TEST(Analyze, LimitsAndAdviceCanFailTheRun) {
  for (const std::string option : {"--limit local_load_conflicts=0", "--fail-on-advice"}) {
    EXPECT_EQ(shell("heddle analyze " + transposeBy("tiled") + option).status, 1);
    EXPECT_EQ(shell("heddle analyze " + transposeBy("padded") + option).status, 0);
  }
}

TEST(Analyze, RefusesWhatItCannotUse) {
  writeScratch("bench.json", R"({"format": 1})");
  const std::pair<const char*, const char*> refused[] = {{"--limit conflicts=0", "'conflicts' is no count"},
                                                         {"--baseline bench.json", "cannot use 'bench.json'"},
                                                         {"--max-growth 2", "applies only"}};
  for (const auto& [option, message] : refused) {
    const CommandResult result = shell("heddle analyze " + transposeBy("tiled") + option);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, mentions({message}));
  }
}

TEST(Analyze, ThePageKeepsTheSourceAsText) {
  analysisOfBody("out[i] = in[16 * i];  // </td><script>", "--blocks 16 --local 256 --html page.html");
  const std::string page = readFile(scratchFolder() / "page.html");
  EXPECT_THAT(page, mentions({"&lt;/td&gt;&lt;script&gt;", "<svg", "uncoalesced load"}));
  EXPECT_EQ(page.find("<script>"), std::string::npos);
}

}  // namespace
}  // namespace heddle::test
