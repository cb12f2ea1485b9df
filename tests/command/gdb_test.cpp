// Drives a real gdb through what docs/debugging.md shows.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/sanitizers.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

std::string debug(const std::string& launch, const std::string& commands, const std::string& verb = "debug") {
  writeScratch("commands", commands + "\n");
  // LeakSanitizer cannot work under a debugger.
  const CommandResult result = shell("ASAN_OPTIONS=detect_leaks=0 heddle " + verb + " " + launch + " <commands 2>&1");
  return result.out;
}

const std::string matmul = HEDDLE_SOURCE_DIR
    "/bench/kernels/matmul.cl --global 32,32 --local 16,16 --arg 'float[1024]=iota' "
    "--arg 'float[1024]=2' --arg 'float[1024]=uninit' --arg int=32";

TEST(Gdb, StopsAtALineInAChosenWorkItemAndPrintsItsVariables) {
  const std::string output =
      debug(matmul,
            "break matmul.cl:18 if global_id.x == 19 && global_id.y == 2\nrun\n"
            "print col\nprint row\nprint left[2][3]\nprint a[5]\nheddle item\nnext\nprint acc\nheddle group");
  EXPECT_THAT(output, mentions({"matmul.cl:18", "$1 = 19", "$2 = 2", "$3 = 67", "$4 = 5",
                                "work-item (3, 2, 0) of group (1, 0, 0), global id (19, 2, 0)", "$5 = 2288",
                                "(0, 0, 0) to (2, 2, 0): at a barrier, ", "matmul.cl:19", "(3, 2, 0): running",
                                "(4, 2, 0) to (15, 15, 0): at a barrier, "}));
}

TEST(Gdb, RunsToAWorkItemAndStepsOverABarrierWithinIt) {
  const std::string output = debug(
      matmul, "heddle stop 31,30\nheddle stop 31,30 matmul.cl:17\nnext\nprint col\nprint right[15][15]\nheddle item");
  EXPECT_THAT(output, mentions({"acc += left", "$1 = 31", "$2 = 2", "global id (31, 30, 0)"}));
}

TEST(Gdb, KnowsCudasNamesAndHelpers) {
  writeScratch("k.cu",
               "__constant__ int bias[2] = {7, 8};\n__device__ int twice(int n) {\n  return 2 * n;\n}\n"
               "__global__ void k(int* out) {\n  __shared__ int tile[4]; extern __shared__ float rest[]; rest[1] = "
               "2.5f;\n  tile[threadIdx.x] = bias[1] + "
               "threadIdx.x;\n  out[threadIdx.x] = twice(tile[threadIdx.x]);\n}");
  const std::string output = debug(
      "k.cu --shared-bytes 8 --blocks 2 --local 4 --arg 'int[4]=0'",
      "break k.cu:3 if threadIdx.x == 2 && blockIdx.x == 1\nrun\nprint n\nup\nprint tile\nprint bias\nprint rest[1]");
  EXPECT_THAT(output, mentions({"$1 = 10", "k.cu:8", "$2 = {8, 9, 10, -1}", "$3 = {7, 8}", "$4 = 2.5"}));
}

TEST(Gdb, SelectsAnyWorkItemOfTheGroupAndGoesOnFromTheRunningOne) {
  writeScratch("k.cu", R"(__device__ int swap(int given, int* s) {
  s[threadIdx.x] = given;
  __syncthreads();
  return s[63 - threadIdx.x];
}
__global__ void k(int* out) {
  __shared__ int s[64];
  int mine = blockIdx.x * 100 + threadIdx.x / 8;
  int got = swap(mine, s);
  out[threadIdx.x] = got;
})");
  const std::string output = debug("k.cu --blocks 2 --local 64 --arg 'int[64]=0'",
                                   "break k.cu:9 if blockIdx.x == 1 && threadIdx.x == 40\nrun\n"
                                   "heddle thread 81\nprint given\nup\nprint mine\nheddle warp mine\n"
                                   "heddle thread block 1 thread 39\nprint threadIdx.x\nheddle thread thread 41\n"
                                   "heddle thread 3\nnext\nprint threadIdx.x\nprint got");
  EXPECT_THAT(output, mentions({"k.cu:3\n", "$1 = 102", "$2 = 102", "lanes 0 to 7: 100\nlanes 8 to 15: 101\n",
                                "$3 = 39", "has not started", "not of the running group", "$4 = 40", "$5 = 102"}));
}

TEST(Gdb, PrintsNarrowFloatsAndVectorsAsNumbers) {
  writeScratch("k.cu", R"(#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
__global__ void k(float* out) {
  half2 h = {half(1.5f), half(-3)}; __nv_bfloat16 b = -2.25f; __nv_fp8_e4m3 e(0.375f); uchar2 u = {65, 7};
  *out = 0;
})");
  EXPECT_THAT(debug("k.cu --global 1 --arg 'float[1]=0'", "break k.cu:6\nrun\ninfo locals"),
              mentions({"h = {1.5, -3}", "b = -2.25", "e = 0.375", "u = {65, 7}"}));
  writeScratch("k.cpp", R"(#include <heddle/heddle.hpp>
HEDDLE_KERNEL void k(heddle::Span<heddle::half> data) {
  data[0] = heddle::half(0.5F);
})");
  EXPECT_THAT(debug("k.cpp --global 1 --arg 'half[3]=iota'", "break k.cpp:3\nrun\nprint data"),
              mentions({"$1 = span of 3 = {0, 1, 2}"}));
}

TEST(Gdb, TestsAConditionOnIdsOnlyWhereItMayHold) {
  writeScratch("k.cl", "kernel void k(global int* out) {\n  *out = get_global_id(0);\n}");
  // The first part counts the tests that gdb makes.
  const std::string output = debug("k.cl --global 512 --local 64 --arg 'int[1]=0'",
                                   "set $tests = 0\nbreak k.cl:2 if ($tests += 1) && (global_id.x == 7 || "
                                   "blockIdx.x * 64 + threadIdx.x == 500)\nrun\ncontinue\nprint *out\nprint $tests");
  EXPECT_THAT(output, mentions({"$1 = 499", "$2 = 2"}));
}

TEST(Gdb, ShowsBothSidesOfARace) {
  writeScratch("k.cl", R"(kernel void k(local int* s) {
  int mine = 10 * get_local_id(0);
  s[get_local_id(0) % 3] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
})");
  const std::string output =
      debug("k.cl --global 4 --local 4 --arg 'local[12]'",
            "print mine\nheddle other\nprint mine\nheddle other again\nprint mine + 1", "check --break");
  EXPECT_THAT(output, mentions({"$1 = 30", "k.cl:3, by the work-item with global id (0, 0, 0)", "k.cl:4\n", "$2 = 0",
                                "$3 = 1"}));
}

/// The JSON block of docs/debugging.md that has this key.
nlohmann::json documented(const std::string& key) {
  const std::string page = readFile(HEDDLE_SOURCE_DIR "/docs/debugging.md");
  const std::size_t start = page.rfind("```json", page.find('"' + key + '"')) + 7;
  return nlohmann::json::parse(page.substr(start, page.find("```", start) - start));
}

TEST(Gdb, TheLaunchConfigurationDebugsABuiltProgramThroughTheMachineInterface) {
  if (hasSanitizer) GTEST_SKIP() << "a user's program cannot load a library that has sanitizers";
  const nlohmann::json launch = documented("configurations")["configurations"][0];
  writeScratch("app.cu", R"(__global__ void k() {
  float2 pair = {0.5f, (float)threadIdx.x};
  __syncthreads();
  pair.x = 0;
}
int main() { k<<<2, 32>>>(); return cudaDeviceSynchronize(); })");
  std::string commands;
  for (const nlohmann::json& setup : launch["setupCommands"]) commands += setup["text"].get<std::string>() + "\n";
  commands = std::regex_replace(commands, std::regex(R"(\S+heddle_gdb.py)"), gdbScript().string());
  writeScratch("commands", commands + R"(-break-insert -f -c "threadIdx.x == 5" app.cu:4
-exec-run
-var-create v * pair
-interpreter-exec console "heddle thread 9"
-data-evaluate-expression pair.y
)");
  const CommandResult result = shell(fmt::format(
      "heddle cc app.cu -o app && gdb --interpreter=mi --args {} {} <commands", launch["program"].get<std::string>(),
      fmt::join(launch["args"].get<std::vector<std::string>>(), " ")));
  EXPECT_THAT(result.out,
              mentions({R"(reason="breakpoint-hit")", R"(line="4")", R"(value="{0.5, 5}")", R"(^done,value="9")"}));
}

TEST(Gdb, RunsToAWorkItemAtAKernelsFirstLine) {
  writeScratch("k.cl", "kernel void k(global int* out) {\n  *out = get_global_id(0);\n}");
  EXPECT_THAT(debug("k.cl --global 64 --arg 'int[1]=0'", "heddle stop 7 k.cl:2\nprint *out"), mentions({"$1 = 6"}));
}

TEST(Gdb, TheProblemMatcherReadsFindingsAndAdvice) {
  const nlohmann::json pattern = documented("tasks")["tasks"][0]["problemMatcher"]["pattern"];
  writeScratch("k.cl", "kernel void k(global int* out) {\n  out[32 * get_global_id(0)] = 1;\n}");
  const auto problemOf = [&](const std::string& line) {
    const std::string text = shell(line + " k.cl --global 64 --local 64").err;
    std::smatch match;
    std::regex_search(text, match, std::regex(pattern["regexp"].get<std::string>(), std::regex::multiline));
    std::string fields;
    for (const char* field : {"file", "line", "severity", "message"})
      fields += match.str(pattern[field].get<int>()) + "|";
    return fields;
  };
  EXPECT_THAT(problemOf("heddle check --arg 'int[64]=0'"), testing::StartsWith("k.cl|2|error|out-of-bounds"));
  EXPECT_THAT(problemOf("heddle analyze --arg 'int[2048]=0'"), testing::StartsWith("k.cl|2|advice|out["));
}

TEST(Gdb, BreakStopsInsideTheGuiltyWorkItem) {
  const std::string mirror = HEDDLE_SOURCE_DIR
      "/tests/cases/missing_barrier_raw.cl --global 16 --local 8 --arg 'int[16]=iota' --arg 'int[16]=uninit'";
  EXPECT_THAT(debug(mirror, "print l\nprint stage[3]\nprint in[9]", "check --break"),
              mentions({"error: data race", "missing_barrier_raw.cl:8\n", "work-item (4, 0, 0) of group (0, 0, 0)",
                        "$1 = 4", "$2 = 3", "$3 = 9"}));
}

TEST(Gdb, BreakGoesBackToAWorkItemThatWaits) {
  const std::string early = HEDDLE_SOURCE_DIR
      "/tests/cases/barrier_after_return.cl --global 16 --local 8 --arg 'int[13]=iota' --arg 'int[13]=uninit'";
  EXPECT_THAT(debug(early + " --arg int=13", "print g\ncontinue", "check --break"),
              mentions({"barrier_after_return.cl:10\n", "$1 = 8", "1 error, 0 warnings", "exited with code 01"}));
  EXPECT_EQ(debug(early + " --arg int=8", "", "check --break"), "0 errors, 0 warnings\n");
}

}  // namespace
}  // namespace heddle::test
