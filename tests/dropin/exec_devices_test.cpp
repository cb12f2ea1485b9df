// `exec --diff` and `exec --bench`, and folders of captures, on the first device beside the emulator.

#include <heddle/gtest.hpp>
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

class ExecOnDevice : public testing::Test {
 protected:
  /// With an argument, the program's third round cancels in `settle`, which a fused multiply-add does otherwise.
  void SetUp() override {
    HEDDLE_SKIP_WITHOUT_DEVICE();
    device_ = otherDevices().front().info().id;
    const std::string source = writeSharedScratch("app.cu", R"(#include <cstdio>
      struct Node { float value; Node* next; };
      __device__ int rounds;
      __global__ void chaos(float* x, int* tag) {
        float& own = x[threadIdx.x];
        own = 3.9f * own - 3.9f * own * own;
        tag[threadIdx.x] = threadIdx.x;
        if (threadIdx.x == 0) printf("round %d\n", ++rounds);
      }
      __global__ void settle(Node* nodes, float x) { nodes[0] = {x * x - 1.00048828125f, nodes + 1}; }
      int main(int argc, char**) {
        float start[] = {0.1f, 0.2f, 0.3f, 0.4f}, *arena;
        Node* nodes;
        cudaMalloc(&arena, 32), cudaMalloc(&nodes, 2 * sizeof(Node));
        cudaMemcpy(arena + 4, start, 16, cudaMemcpyHostToDevice);
        for (int round = 1; round <= 60; ++round) {
          chaos<<<1, 4>>>(arena + 4, (int*)arena);
          if (round <= 4) settle<<<1, 1>>>(nodes, argc > 1 && round == 3 ? 1.000244140625f : 2);
        }
        cudaFree(arena), cudaFree(nodes);
      })");
    ASSERT_EQ(shell("heddle cc '" + source + "' -o app").status, 0);
  }

  std::string device_;
};

TEST_F(ExecOnDevice, EveryLaunchAgreesFromTheEmulatorsInputsAndPrintsOnce) {
  const CommandResult result = shell("heddle exec --diff " + device_ + " --html page.html -- ./app");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, mentions({"agrees with the emulator in 64 launches"}));
  EXPECT_EQ(std::ranges::count(result.out, '\n'), 60);
  EXPECT_THAT(readFile(scratchFolder() / "page.html"), mentions({"heddle exec --diff", "nodes.value", "rounds"}));
}

TEST_F(ExecOnDevice, APointerMayBeAnArraysEndButAStrayLaunchIsNotTried) {
  const std::string source = writeSharedScratch("ends.cu", R"(
    __global__ void fill(int* at, int* end) { for (; at < end; ++at) *at = 7; }
    __global__ void last(int* end, int by) { end[-by] = 8; }
    int main(int argc, char**) {
      int* a;
      cudaMalloc(&a, 1024);
      fill<<<1, 1>>>(a, a + 256), last<<<1, 1>>>(a + 256, argc > 1 ? 258 : 1);
      cudaFree(a);
    })");
  ASSERT_EQ(shell("heddle cc '" + source + "' -o ends").status, 0);
  EXPECT_THAT(shell("heddle exec --diff " + device_ + " -- ./ends").err, mentions({"agrees with the emulator in 2"}));
  EXPECT_THAT(shell("heddle exec --check --diff " + device_ + " -- ./ends stray").err,
              mentions({"out-of-bounds", "it was not tried", "the other kernels agree, in 1 launch"}));
}

TEST_F(ExecOnDevice, TheCapturesOfTwoProcessesAreBothKept) {
  ASSERT_EQ(shell("heddle exec --capture both --kernel settle -- sh -c './app; ./app'").status, 0);
  EXPECT_EQ(shell("ls both").out, "settle-1.2.heddle\nsettle-1.heddle\n");
}

TEST_F(ExecOnDevice, NamesTheFirstLaunchThatDiffersAndAFolderGivesTheSame) {
  for (const std::string& command :
       {"exec --json --capture taken --launches 1-4 --diff " + device_ + " -- ./app cancel",
        "diff --json taken --device " + device_}) {
    const CommandResult result = shell("heddle " + command);
    EXPECT_EQ(result.status, 1) << result.err;
    const nlohmann::json answer = nlohmann::json::parse(result.out);
    EXPECT_EQ(answer["first_difference"], (nlohmann::json{{"kernel", "settle"},
                                                          {"device", device_},
                                                          {"launch", 3},
                                                          {"sequence", 6},
                                                          {"cause", "fused-multiply-add"}}));
    ASSERT_EQ(answer["comparisons"].size(), 2);
    EXPECT_EQ(answer["comparisons"][0]["agrees"], true);
    EXPECT_EQ(answer["comparisons"][1]["differing_launches"], 1);
  }
  const std::string diff = "heddle diff taken --device " + device_;
  EXPECT_EQ(shell(diff + " --tolerance settle:nodes=abs:1e-7").status, 0);
  EXPECT_EQ(shell(diff + " --kernel chaos").status, 0);
  EXPECT_THAT(shell(diff + " --ignore chaos:nodes").err, mentions({"no kernel that ran has a buffer 'chaos:nodes'"}));
  EXPECT_THAT(shell("heddle check taken").err, mentions({"0 errors, 0 warnings; 8 captures checked"}));
  EXPECT_EQ(nlohmann::json::parse(shell("heddle bench taken --kernel chaos --runs 1 --json").out)["results"].size(), 4);
}

TEST_F(ExecOnDevice, TimesEachKernelAndGatesOnABaseline) {
  const std::string bench = "heddle exec --runs 3 --bench " + device_;
  nlohmann::json answer = nlohmann::json::parse(shell(bench + " --json -- ./app").out);
  ASSERT_EQ(answer["results"].size(), 2);
  EXPECT_EQ(answer["results"][0]["kernel"], "chaos");
  EXPECT_EQ(answer["results"][0]["launches"], 60);
  answer["results"][0]["kernel_ms"] = 1e6;
  answer["results"][1].update({{"kernel_ms", 1e-12}, {"spread", 0}});
  writeScratch("saved.json", answer.dump());
  const CommandResult gated = shell(bench + " --baseline saved.json --max-slowdown 2 -- ./app");
  EXPECT_EQ(gated.status, 1);
  EXPECT_THAT(gated.err, testing::AllOf(mentions({"error: 'settle'"}), testing::Not(mentions({"error: 'chaos'"}))));
}

TEST_F(ExecOnDevice, ALaunchThatWasNotComparedIsNoSuccess) {
  writeScratch("deep.cu", R"(__device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }
    __global__ void deep(int* n) { *n = f(9); }
    int main() { int* n; cudaMalloc(&n, 4); deep<<<1, 1>>>(n); })");
  const CommandResult refused =
      shell("heddle cc deep.cu -o deep && heddle exec --translate --diff " + device_ + " -- ./deep");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, mentions({"gave no result for kernel 'deep'", "recursion"}));
  EXPECT_THAT(shell("heddle exec --diff " + device_ + " -- true").err, mentions({"no launch ran on a device"}));
  EXPECT_THAT(shell("heddle diff -- ./app").err, mentions({"is a program", "heddle exec --diff", "--capture"}));
}

}  // namespace
}  // namespace heddle::test
