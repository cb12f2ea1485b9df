// The command's output and exit status, on which scripts rely.

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using nlohmann::json;

class Verbs : public testing::Test {
 protected:
  Verbs() {
    writeScratch("k.cl", R"(kernel void scale(global float* data, float by) { data[get_global_id(0)] *= by; }
      kernel void talk(global int* count) { printf("call %d\n", ++*count); assert(*count == 1); }
      kernel void split() { if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE); }
      kernel void staged(local int* stage) {})");
  }

  const std::string scale = " k.cl --kernel scale --global 4 --arg 'float[4]=0.1,-2,inf,nan' --arg float=2";
};

TEST_F(Verbs, DevicesListsTheEmulatorWithItsLimits) {
  EXPECT_THAT(shell("heddle devices").out, mentions({"emulator", "48 KiB", "1024"}));
  EXPECT_EQ(json::parse(shell("heddle devices --json").out)["devices"][0]["subgroup_size"], 32);
}

TEST_F(Verbs, EachHasHelpWithAnExample) {
  for (const std::string verb : {"devices", "run", "check", "debug", "analyze", "diff", "bench", "cc", "exec"}) {
    EXPECT_THAT(shell("heddle --help").out, mentions({"\n  " + verb + " "}));
    EXPECT_THAT(shell("heddle " + verb + " --help").out, mentions({"Example:\n  heddle " + verb}));
  }
  EXPECT_EQ(shell("heddle --version").out, "heddle " HEDDLE_VERSION "\n");
}

TEST_F(Verbs, ATerminalGetsColoursUnlessNoColorIsSet) {
  const std::string onTerminal = " TERM=xterm script -qc 'heddle run k.cl --kernel split --global 2' /dev/null";
  EXPECT_THAT(shell("NO_COLOR=" + onTerminal).out, mentions({"\x1b[1;31merror:"}));
  EXPECT_THAT(shell("NO_COLOR=1" + onTerminal).out, mentions({": error: barrier divergence"}));
}

TEST_F(Verbs, RunDumpsAsTextOrJson) {
  EXPECT_EQ(shell("heddle run" + scale + " --dump data").out, "data = 0.2, -4, inf, nan\n");
  const json answer = json::parse(shell("heddle run" + scale + " --dump data --engine fibers --json").out);
  EXPECT_EQ(answer["buffers"], json::parse(R"({"data": [0.2, -4, "inf", "nan"]})"));
  EXPECT_EQ(answer["findings"], json::array());
  EXPECT_EQ(answer["engine"], "fibers");
  EXPECT_EQ(answer["digests"]["data"].get<std::string>().size(), 32);
}

TEST_F(Verbs, UnderJsonAKernelsPrintfGoesToStandardError) {
  const std::string line = "heddle run k.cl --kernel talk --global 1 --arg 'int[1]=0'";
  EXPECT_EQ(shell(line).out, "call 1\n");
  const CommandResult result = shell(line + " --json");
  EXPECT_EQ(result.err, "call 1\n");
  EXPECT_TRUE(json::accept(result.out));
}

TEST_F(Verbs, AFindingIsStatusOne) {
  const CommandResult result = shell("heddle run k.cl --kernel split --blocks 3 --local 2 --json");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, mentions({"k.cl:3:50: error: barrier divergence", "help: "}));
  const json finding = json::parse(result.out)["findings"][0];
  EXPECT_EQ(finding["kind"], "barrier-divergence");
  EXPECT_EQ(finding["severity"], "error");
  EXPECT_EQ(finding["count"], 3);
  EXPECT_EQ(finding["sites"][0]["line"], 3);
}

TEST_F(Verbs, ExpectFollowsTheRules) {
  const auto statusOf = [&](const std::string& options) {
    return shell("heddle run" + scale + " --expect data=" + options).status;
  };
  EXPECT_EQ(statusOf("'float[4]=0.2000001,-4,inf,nan'"), 0);
  EXPECT_EQ(statusOf("'float[4]=0.2000001,-4,inf,nan' --exact"), 1);
  EXPECT_EQ(statusOf("'float[4]=0.2000001,-4,inf,nan' --tolerance ulp:1"), 1);
  EXPECT_EQ(statusOf("'float[4]=0.2,-4.5,inf,nan' --tolerance data=abs:0.5"), 0);
  EXPECT_EQ(statusOf("'float[4]=nan,inf,-4,0.2' --unordered data"), 0);
  EXPECT_EQ(statusOf("'float[4]=0' --ignore data"), 0);
  EXPECT_THAT(shell("heddle run" + scale + " --expect 'data=float[4]=0.3,9,inf,nan'").err,
              mentions({"2 of 4 elements differ", "first is [0]: 0.2, expected 0.3", "worst is [1]: -4, expected 9"}));
}

TEST_F(Verbs, BenchRestoresBuffersBetweenRuns) {
  const CommandResult result = shell("heddle bench k.cl --kernel talk --global 1 --arg 'int[1]=0' --runs 3 --json");
  ASSERT_EQ(result.status, 0) << result.err;
  const json row = json::parse(result.out)["results"][0];
  EXPECT_EQ(row["device"], "emulator");
  EXPECT_EQ(row["runs"], 3);
  EXPECT_GE(row["wall_ms"], row["kernel_ms"]);
  EXPECT_GT(row["compile_ms"], 0);
  EXPECT_THAT(shell("heddle bench" + scale).out, mentions({"kernel ms", "emulator"}));
}

TEST_F(Verbs, TheFileMayFollowTheDevices) {
  const std::string launch = " --kernel scale --global 4 --arg 'float[4]=iota' --arg float=2 --json";
  const std::map<std::string, std::size_t> counts{{"--device emulator k.cl", 1},
                                                  {"--device emulator emulator k.cl", 2},
                                                  {"--device emulator k.cl --device emulator", 2},
                                                  {"k.cl --device emulator emulator", 2}};
  for (const auto& [words, count] : counts) {
    const CommandResult result = shell("mkdir -p emulator && heddle diff " + words + launch);
    ASSERT_EQ(result.status, 0) << words << result.err;
    EXPECT_EQ(json::parse(result.out)["comparisons"].size(), count) << words;
  }
  EXPECT_EQ(shell("heddle bench --runs 1 --device emulator k.cl" + launch).status, 0);
  EXPECT_THAT(shell("heddle diff --device emulator none.cl" + launch).err, mentions({"cannot read 'none.cl'"}));
  EXPECT_THAT(shell("mkdir empty && heddle diff --device emulator empty --json").err, mentions({"'empty'", "capture"}));
  EXPECT_THAT(shell("heddle diff --device emulator" + launch).err, mentions({"FILE is required"}));
}

TEST_F(Verbs, WhatCannotRunIsStatusTwoWithCauseAndRemedy) {
  const std::string staged = "run k.cl --kernel staged --arg 'local[4]' ";
  const std::map<std::string, std::vector<std::string>> refusals{
      {"run k.cl --global 1", {"several kernels", "'scale'"}},
      {"run k.cl --kernel scael --global 1", {"no kernel named 'scael'"}},
      {"run none.cl --global 1", {"'none.cl'", "No such file"}},
      {"run k.cl --kernel scale --global 4 --arg float=2", {"takes 2 argument(s) and got 1", "float* data, float by"}},
      {"run k.cl --kernel scale --global 4 --arg 'int[4]=0' --arg float=2",
       {"argument 1", "buffer of int", "give a buffer of float"}},
      {"run k.cl --kernel scale --global 4 --arg 'float[4]=0' --arg int=2",
       {"argument 2", "give a value of type float"}},
      {"run k.cl --kernel staged --global 1 --arg 'local[49153]'", {"49153 bytes", "limit is 49152"}},
      {"run" + scale + " --dump dat", {"no buffer named 'dat'", "data"}},
      {"run" + scale + " --expect 'data=float[3]=0'", {"as float[4]"}},
      {staged + "--global 10 --local 4", {"does not divide", "pad the global size to 12"}},
      {staged + "--global 2048 --local 2048", {"limit of 1024"}},
      {staged + "--blocks 1,65536 --local 1 --profile nvidia", {"65536 groups in y", "65535"}},
      {staged + "--global 0", {"at least 1"}},
      {staged + "--global -4", {"--global '-4'", "negative"}},
      {staged + "--global 4294967296,4294967296", {"63 bits"}},
      {staged + "--global 1 --subgroup-size 12", {"8, 16, 32 or 64"}},
      {staged + "--global 1 --device cuda:7", {"no device 'cuda:7'", "emulator"}},
      {staged + "--global 1 --engine turbo", {"auto|fibers|vector"}},
      {staged + "--global 1 --frobnicate", {"--frobnicate", "--help"}},
      {staged, {"--global", "--blocks"}},
  };
  for (const auto& [line, parts] : refusals) {
    const CommandResult result = shell("heddle " + line + " --json");
    EXPECT_EQ(result.status, 2) << line;
    EXPECT_THAT(result.err, mentions(parts));
    EXPECT_THAT(json::parse(result.out).at("error").get<std::string>(), mentions(parts));
  }
}

TEST(SlowCppFile, RunsWithItsHostCodeAndTakesShapesAndInstances) {
  writeScratch("app.cpp", R"(#include <heddle/heddle.hpp>
    #include <iostream>
    #include "absent.hpp"
    using namespace heddle;
    template <class T> HEDDLE_KERNEL void flip(Span2D<const T> in, Span2D<T> out) { for (auto [x, y] : parallel2D(in.columns(), in.rows())) out(x, y) = in(y, x); }
    HEDDLE_KERNEL static void number(KernelContext& context, Span<Float2> out, float y) { out[context.globalIdx] = {float(context.globalIdx), y}; }
    int main() { std::cout << absent(); })");
  EXPECT_EQ(shell("heddle run app.cpp --kernel 'flip<int>' --arg 'int[2,3]=iota' --arg 'int[3,2]=0' --dump out").out,
            "out = 0, 3, 1, 4, 2, 5\n");
  const std::string number = "heddle run app.cpp --kernel number --arg 'float[4]=0' --arg float=7 --dump out";
  EXPECT_EQ(shell(number + " --global 2").out, "out = 0, 7, 1, 7\n");
  EXPECT_THAT(shell(number).err, mentions({"--global"}));
}

TEST(Arguments, VectorsOfThreeArePaddedOnlyWhereTheKernelPadsThem) {
  const KernelRun run = runOpenCl(R"(global float3 table[2];
    kernel void k(global float* out, global float* packed) { out[0] = vload3(1, packed).x; out[1] = table[1].x; })",
                                  {.global = "1",
                                   .arguments = {"float[2]=0", "float3[2]=iota"},
                                   .symbols = {"table=float3[2]=iota"},
                                   .buildOptions = {"-cl-std=CL2.0"}});
  EXPECT_THAT(run.get<float>(), testing::ElementsAre(3, 3));
}

TEST(Arguments, EachMemberOfANestedStructHasRandomDataOfItsOwn) {
  const DataSpec spec = parseDataSpec("{{long=random,long=random},long=random}", 0);
  ASSERT_EQ(spec.members.size(), 3);
  EXPECT_NE(spec.members[0].data.bytes, spec.members[2].data.bytes);
  EXPECT_NE(spec.members[1].data.bytes, spec.members[2].data.bytes);
}

TEST(Arguments, BuildOptionsForAMisspeltDeviceAreRefused) {
  writeScratch("k.cl", "kernel void k() {}");
  EXPECT_THAT(shell("heddle run k.cl --global 1 --build-options emulatr=-DX").err,
              mentions({"'emulatr', which is no device"}));
  EXPECT_EQ(shell("heddle run k.cl --global 1 --build-options hip:3=-DX").status, 0);
}

TEST(Arguments, StructsVectorsAndPointersInsideThemAreLaidOutAsTheKernelHasThem) {
  const KernelRun openCl = runOpenCl(
      R"(typedef struct { char tag; float3 at; short pair[2]; double scale; } body;
    kernel void k(global float4* out, body b, float3 v) { out[0] = (float4)(b.tag, b.at.z, b.pair[1], b.scale + v.z); })",
      {.global = "1", .arguments = {"float[4]=0", "{char=1,float3=2,3,4,short[2]=5,6,double=0.5}", "float3=7,8,9"}});
  EXPECT_THAT(openCl.get<float>(), testing::ElementsAre(1, 4, 6, 9.5));

  const std::string source =
      "#include <cuda_fp16.h>\nstruct Matrix { int width; float* cells; };\n"
      "__global__ void k(Matrix m, float3 v, bool on, half h, const float3* in) { m.cells[m.width] = v.z + on + "
      "float(h) + in[1].x; }";
  LaunchDescription launch{
      .global = "1", .arguments = {"{int=1,float[2]=0}", "float3=0,0,10", "bool=true", "half=0.5", "float3[2]=iota"}};
  EXPECT_THAT(runCuda(source, launch).get<float>("m.cells"), testing::ElementsAre(0, 14.5));
  launch.arguments[0] = "{float=1,float[2]=0}";
  EXPECT_THAT(refusalOf([&] { runCuda(source, launch); }), mentions({"m.width", "{int=...,float[N]=...}"}));
}

}  // namespace
}  // namespace heddle::test
