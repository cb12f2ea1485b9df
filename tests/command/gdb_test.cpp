// Drives a real gdb through what docs/debugging.md shows.

#include "support/command.hpp"
#include "support/kernel_run.hpp"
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
