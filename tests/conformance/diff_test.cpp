// The command on each GPU: what it takes, and how it explains a difference.

#include <nlohmann/json.hpp>

#include "conformance/devices.hpp"
#include "support/command.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

class Diff : public OnRunningDevice {
 protected:
  static CommandResult heddle(const std::string& words) {
    return shell("heddle " + words + " --device " + GetParam().info().id);
  }

  static nlohmann::json failedComparison(const std::string& words) {
    const CommandResult result = heddle("diff --json " + words);
    EXPECT_EQ(result.status, 1) << result.err;
    return nlohmann::json::parse(result.out).at("comparisons").at(0);
  }
};

TEST_P(Diff, TakesAKernelFromAnOrdinaryProgram) {
  writeScratch("main.cu", R"(#include <cuda_runtime.h>
    #include <algorithm>
    #include <iostream>
    #include <vector>
    __global__ void scale(float* data, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) data[i] = std::max(data[i], 0.5f) * 3;
    }
    int main() {
      std::vector<float> host(100);
      float* data;
      cudaMalloc(&data, 400);
      scale<<<1, 128>>>(data, 100);
      cudaMemcpy(host.data(), data, 400, cudaMemcpyDeviceToHost);
      std::cout << host[0] << std::endl;
    })");
  const CommandResult result =
      heddle("diff main.cu --blocks 1 --local 128 --arg 'float[100]=random' --arg int=100 --exact --trials 2");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, mentions({"(translated) agrees with the emulator", "all 2 trials pass"}));
}

TEST_P(Diff, ExplainsARace) {
  // No device has the emulator's random order.
  writeScratch("k.cl", "kernel void k(global int* out) {\n  int i = get_global_id(0);\n  out[i + 1] = out[i] + 1;\n}");
  const nlohmann::json comparison =
      failedComparison("k.cl --global 65536 --local 64 --arg 'int[65537]=0' --schedule random --threads 1");
  EXPECT_EQ(comparison["cause"], "finding");
  EXPECT_EQ(comparison["findings"][0]["kind"], "race");
  EXPECT_EQ(comparison["writer"]["line"], 3);
}

TEST_P(Diff, ExplainsAFusedMultiplyAdd) {
  writeScratch("k.cl",
               "kernel void k(global const float* x, global float* out) {\n  float a = x[get_global_id(0)], square = "
               "x[64];\n  out[get_global_id(0)] = a * a - square;\n}");
  std::string values;
  for (int i = 0; i < 64; ++i) values += "1.000244140625,";
  const std::string launch = "k.cl --global 64 --arg 'float[65]=" + values + "1.00048828125' --arg 'float[64]=uninit'";
  const nlohmann::json comparison = failedComparison(launch);
  EXPECT_EQ(comparison["cause"], "fused-multiply-add");
  EXPECT_EQ(comparison["mismatches"][0]["count"], 64);
  EXPECT_EQ(comparison["mismatches"][0]["first"]["expected"], "0");
  EXPECT_EQ(heddle("diff --exact " + launch).status, 0);
  const std::string passing = comparison["largest_errors"][0]["passing_tolerance"];
  EXPECT_EQ(passing, "abs:6e-08");
  EXPECT_EQ(heddle("diff --tolerance out=" + passing + " " + launch).status, 0);
}

TEST_P(Diff, ComparesEachMemberOfAStructByItsType) {
  writeScratch("k.cl",
               "typedef struct { float x; int id; } P;\nkernel void k(global P* p) {\n p[1].x = 1;\n#ifndef "
               "__HEDDLE__\n p[1].id = -2;\n#else\n p[1].id = -1;\n#endif\n}");
  if (GetParam().info().backend != "opencl") GTEST_SKIP() << "a translation has the emulator's macros";
  const nlohmann::json comparison = failedComparison("k.cl --global 1 --arg 'float[4]=0'");
  EXPECT_EQ(comparison["mismatches"][0]["buffer"], "p.id");
  EXPECT_EQ(comparison["writer"]["line"], 7);
}

TEST_P(Diff, BlamesTheNativeSourceWhateverElseTheFileHoldsAndWithExactToo) {
  if (GetParam().info().backend != "opencl") GTEST_SKIP() << "a translation has the emulator's macros";
  writeScratch("k.cl", R"(
    #ifdef __HEDDLE__
    #define FACTOR 2
    #else
    #define FACTOR 3
    #endif
    kernel void plain(global float* x) { x[0] *= FACTOR; }
    kernel void curved(global float* x) { x[0] = sin(x[0]) * FACTOR; })");
  const std::string launch = "k.cl --global 1 --arg 'float[1]=1' --kernel ";
  for (const char* rest : {"plain", "plain --exact", "curved"})
    EXPECT_EQ(failedComparison(launch + rest)["cause"], "native-source") << rest;
  EXPECT_THAT(heddle("diff --exact " + launch + "curved").err, mentions({"runs a translation", "'curved' calls sin"}));
}

TEST_P(Diff, BlamesAnUndefinedConversion) {
  if (GetParam().info().backend != "opencl") GTEST_SKIP() << "a translation converts as the emulator does";
  writeScratch("k.cl", "kernel void k(global const float* x, global uchar* out) { *out = *x; }");
  const nlohmann::json comparison = failedComparison("k.cl --global 1 --arg 'float[1]=300' --arg 'uchar[1]=0'");
  EXPECT_EQ(comparison["cause"], "undefined-conversion");
  EXPECT_EQ(comparison["findings"][0]["kind"], "arithmetic");
}

TEST_P(Diff, NamesTheFunctionThatApproximates) {
  // The cosine of 0 is exact everywhere.
  writeScratch(
      "k.cl",
      "kernel void k(global float* x, float zero) { int i = get_global_id(0); x[i] = tgamma(x[i]) * cos(zero); }");
  const nlohmann::json comparison =
      failedComparison("k.cl --global 4096 --arg 'float[4096]=random(1,9)' --arg float=0 --tolerance ulp:0");
  EXPECT_EQ(comparison["cause"], "approximation");
  EXPECT_THAT(comparison["explanation"].get<std::string>(), testing::HasSubstr("approximates tgamma;"));
}

TEST_P(Diff, ATranslationOfIntegersHasNoDoubles) {
  writeScratch("k.cl",
               "kernel void k(global int* x) { x[get_global_id(0)] = work_group_reduce_add(x[get_global_id(0)]); }");
  const CommandResult result = heddle("run k.cl --global 4 --arg 'int[4]=iota' --translate --print-kernel --dump x");
  EXPECT_THAT(result.out, mentions({"hd_group_fold", "x = 6, 6, 6, 6"}));
  EXPECT_THAT(result.out, testing::Not(testing::ContainsRegex("double|fp64")));
}

TEST_P(Diff, ExplainsAnOrderOfAtomics) {
  writeScratch("k.cl",
               "kernel void k(global int* next, global int* out) { out[atomic_inc(next)] = get_global_id(0); }");
  const std::string launch =
      "k.cl --global 4096 --local 64 --arg 'int[1]=0' --arg 'int[4096]=uninit' --schedule random";
  const nlohmann::json comparison = failedComparison(launch);
  EXPECT_EQ(comparison["cause"], "schedule");
  EXPECT_THAT(comparison["hints"].dump(), testing::HasSubstr("--unordered out"));
  EXPECT_EQ(heddle("diff --unordered out " + launch).status, 0);
}

TEST_P(Diff, GivesTheSeedOfAFailingTrialAndAPageOfIt) {
  writeScratch("<i>.cl", "kernel void k(global const int* in, global int* out) { *out = *in; }");
  const std::string launch =
      "diff '<i>.cl' --global 1 --arg 'int[1]=random(0,2)' --arg 'int[1]=uninit' --expect 'out=int[1]=0' ";
  const CommandResult result = heddle(launch + "--trials 30 --json --html page.html");
  EXPECT_EQ(result.status, 1);
  const std::string replay = "--data-seed " + nlohmann::json::parse(result.out).at("data_seed").dump();
  EXPECT_THAT(result.err, testing::HasSubstr(replay));
  EXPECT_EQ(heddle(launch + replay).status, 1);
  EXPECT_THAT(readFile(scratchFolder() / "page.html"), testing::HasSubstr("&lt;i&gt;.cl"));
}

TEST_P(Diff, LaunchesNothingThatHangsOnTheEmulator) {
  writeScratch("k.cl", "kernel void k(global int* out) { if (get_local_id(0) == 0) barrier(CLK_LOCAL_MEM_FENCE); }");
  const nlohmann::json comparison = failedComparison("k.cl --global 2 --local 2 --arg 'int[1]=0'");
  EXPECT_THAT(comparison["failure"].get<std::string>(), testing::HasSubstr("not tried"));
}

TEST_P(Diff, AKernelsOutputStaysOutOfTheJson) {
  writeScratch("k.cu",
               R"(__global__ void k(float total) { printf("\"%s?\" %5.1f %lld %c\n", "sum", total, -7LL, 'x'); })");
  const CommandResult result = heddle("run k.cu --global 1 --arg float=2.5 --json --translate --print-kernel");
  EXPECT_EQ(nlohmann::json::parse(result.out).at("translated"), true);
  EXPECT_THAT(result.err, mentions({"\"sum?\"   2.5 -7 x\n", "f32 total_"}));
}

TEST_P(Diff, RefusesByNameWhatItCannotTranslate) {
  writeScratch(
      "k.cu",
      "__device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n__global__ void k(int* n) { *n = f(*n); }");
  const CommandResult result = heddle("run k.cu --global 1 --arg 'int[1]=9' --translate");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, mentions({"k.cu:", "recursion"}));
}

TEST_P(Diff, BenchTimesOnlyWhatAgrees) {
  writeScratch("k.cl",
               "kernel void k(global int* next, global int* out) { out[atomic_inc(next)] = get_global_id(0); }");
  const std::string launch =
      "bench k.cl --global 4096 --arg 'int[1]=0' --arg 'int[4096]=uninit' --schedule random --runs 2 --json";
  const CommandResult refused = heddle(launch);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(nlohmann::json::parse(refused.out).at("results"), testing::IsEmpty());
  for (const char* waiver : {" --no-verify", " --unordered out"}) {
    const nlohmann::json row = nlohmann::json::parse(heddle(launch + waiver).out).at("results").at(0);
    EXPECT_GT(row["kernel_ms"], 0);
    EXPECT_EQ(row["translated"], GetParam().info().backend == "hip");
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Diff, testing::ValuesIn(otherDevices()), nameOfDevice);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Diff);

}  // namespace
}  // namespace heddle::test
