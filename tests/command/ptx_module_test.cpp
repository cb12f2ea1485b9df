// Whole modules of PTX, through the command.

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "support/command.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

const std::string ptxModule = HEDDLE_SOURCE_DIR "/tests/command/data/module.ptx";

unsigned lineWith(const std::string& text, const std::string& part) {
  return 1 + std::count(text.begin(), text.begin() + static_cast<long>(text.find(part)), '\n');
}

nlohmann::json firstPtxFinding(const std::string& launch) {
  const CommandResult result = shell(fmt::format("heddle check --json '{}' {}", ptxModule, launch));
  EXPECT_EQ(result.status, 1) << result.err;
  return nlohmann::json::parse(result.out)["findings"].at(0);
}

TEST(PtxModule, RunsAKernelByItsParametersNames) {
  for (const char* command : {"run", "run --engine fibers", "check", "analyze", "diff --device=emulator --exact"}) {
    const CommandResult result = shell(fmt::format(
        "heddle {} '{}' --kernel scale --global 8 --arg 'float[4]=iota' --arg int=3 --expect 'data=float[4]=0,3,6,3'",
        command, ptxModule));
    EXPECT_EQ(result.status, 0) << command << result.err;
  }
}

TEST(PtxModule, CallsFunctionsAndTakesNull) {
  const std::string show = fmt::format("heddle check '{}' --kernel show --global 1 --arg ", ptxModule);
  EXPECT_THAT(shell(show + "'int[1]=21'").out, testing::StartsWith("42\n"));
  EXPECT_THAT(shell(show + "null").out, testing::StartsWith("-2\n"));
}

TEST(PtxModule, AFindingIsAtTheSourcesLineOrElseAtTheModules) {
  const nlohmann::json race = firstPtxFinding("--kernel mirror --global 64 --local 64 --arg 'int[64]=0'");
  EXPECT_EQ(race["kind"], "race");
  EXPECT_THAT(race["sites"][0]["file"].get<std::string>(), testing::EndsWith("mirror.py"));
  EXPECT_EQ((std::set<int>{race["sites"][0]["line"], race["sites"][1]["line"]}), (std::set{10, 11}));

  const nlohmann::json stray = firstPtxFinding("--kernel stray --global 1 --arg 'int[4]=0' --arg int=1000000");
  EXPECT_THAT(stray["message"].get<std::string>(), HasSubstr("out-of-bounds write of global 'first[250000]'"));
  EXPECT_EQ(stray["sites"][0]["line"], lineWith(readFile(ptxModule), "st.global.u32 [%rd1], %r0"));
}

TEST(PtxModule, ADamagedModuleGivesItsLine) {
  const std::string text = readFile(ptxModule);
  const std::pair<std::string, std::string> damages[] = {{"mul.f32 %f1, %f1, %f0", "mul.f32 %f1, %f1,"},
                                                         {"mul.f32 %f1, %f1, %f0", "mul.f32 %f1, %f1, %f9"},
                                                         {"mul.f32", "frobnicate.f32"},
                                                         {"bra done", "bra nowhere"},
                                                         {".address_size 64", ".address_size 32"},
                                                         {"weights[2]", "weights[1]"}};
  for (const auto& [whole, damaged] : damages) {
    writeScratch("damaged.ptx", std::string(text).replace(text.find(whole), whole.size(), damaged));
    const CommandResult result =
        shell("heddle run damaged.ptx --kernel scale --global 1 --arg 'float[1]=0' --arg int=1");
    EXPECT_EQ(result.status, 2) << damaged;
    EXPECT_THAT(result.err, HasSubstr(fmt::format("damaged.ptx:{}:", lineWith(text, whole)))) << damaged;
  }
}

TEST(PtxModule, LinesEndWithLfOrCrlf) {
  const auto runWith = [](const std::string& end) {
    writeScratch("k.ptx", std::regex_replace("// By hand.\n" + readFile(ptxModule), std::regex("\n"), end));
    return shell("heddle run k.ptx --kernel scale --global 4 --arg 'float[4]=iota' --arg int=3 --dump data");
  };
  EXPECT_EQ(runWith("\r\n").out, "data = 0, 3, 6, 3\n");
  EXPECT_THAT(runWith("\r").err, HasSubstr("k.ptx:1: error: the lines of the PTX end with CR"));
}

TEST(PtxModule, ANameMayBeginLikeTheWarpsSize) {
  writeScratch("k.ptx", R"(.version 8.0
    .target sm_80
    .address_size 64
    .visible .entry k(.param .u64 out) {
      .reg .b32 WARP_SZ2; .reg .b64 %a;
      ld.param.u64 %a, [out]; add.u32 WARP_SZ2, WARP_SZ, WARP_SZ; st.global.u32 [%a], WARP_SZ2;
    })");
  EXPECT_EQ(shell("heddle run k.ptx --global 1 --arg 'int[1]=0' --dump out").out, "out = 64\n");
}

TEST(PtxModule, ALoadAboveItsConditionRacesOnlyWhereItsValueIsUsed) {
  writeScratch("early.ptx", R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 out, .param .u32 users) {
  .reg .pred %first, %uses;
  .reg .b32 %r<4>;
  .reg .b64 %rd<2>;
  .shared .u32 value;
  mov.u32 %r0, %tid.x;
  setp.eq.u32 %first, %r0, 0;
  @%first st.shared.u32 [value], 7;
  ld.param.u32 %r1, [users];
  ld.shared.u32 %r2, [value];
  setp.lt.u32 %uses, %r0, %r1;
  selp.u32 %r3, %r2, 0, %uses;
  ld.param.u64 %rd0, [out];
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  st.global.u32 [%rd1], %r3;
  ret;
})");
  const std::string check =
      "heddle check early.ptx --global 4 --local 4 --arg 'int[4]=1' --expect 'out=int[4]=7,0,0,0'";
  const CommandResult alone = shell(check + " --arg int=1");
  EXPECT_EQ(alone.status, 0) << alone.err;
  EXPECT_THAT(shell(check + " --arg int=2").err, HasSubstr("data race on shared 'value'"));
}

// Clang optimises as nvcc does, and needs no toolkit.
TEST(PtxModule, OptimisedCodeKeepsItsFindingsAndGainsNone) {
  writeScratch("sum.cu", R"(#define __shared__ __attribute__((shared))
extern "C" __attribute__((global)) void sum(const float* in, float* out, int n) {
  __shared__ float part[64];
  const int t = __nvvm_read_ptx_sreg_tid_x();
  float own = 0;
  for (int i = t; i < n; i += 64) own += in[i];
  part[t] = own;
  for (int step = 32; step > 0; step /= 2) {
    if (SYNCS) __syncthreads();
    if (t < step) part[t] += part[t + step];
  }
  if (t == 0) *out = part[0];
})");
  const auto check = [](int syncs, int n) {
    return shell(fmt::format(
        "clang-19 -xcuda --cuda-device-only --cuda-gpu-arch=sm_80 -nocudainc -nocudalib -w -O3 -gline-tables-only -S "
        "-DSYNCS={} sum.cu -o sum.ptx && heddle check sum.ptx --global 64 --local 64 --arg 'float[300]=1' "
        "--arg 'float[1]=uninit' --arg int={} --dump sum_param_1",
        syncs, n));
  };
  const CommandResult clean = check(1, 300);
  EXPECT_EQ(clean.status, 0) << clean.err;
  EXPECT_THAT(clean.out, HasSubstr("300"));
  EXPECT_THAT(check(0, 300).err, testing::ContainsRegex("sum.cu:10:[0-9]+: error: data race on shared"));
  EXPECT_THAT(check(1, 301).err, testing::ContainsRegex("sum.cu:6:[0-9]+: error: out-of-bounds read"));
}

}  // namespace
}  // namespace heddle::test
