// What docs/limits.md promises, tried on the command.

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/sanitizers.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

// The sanitizers reserve terabytes.
const std::string inLittleMemory = hasSanitizer ? "" : "ulimit -v 1000000; ";

class Limits : public testing::Test {
 protected:
  Limits() {
    writeScratch("k.cl", "kernel void k(global int* out, local int* stage) {}");
    writeScratch("endless.cl", "kernel void k(global uint* out) { while (*out != 1) *out += 2; }");
    std::string macros = "#define A0\n";
    for (int i = 1; i <= 50; ++i)
      macros +=
          "#define A" + std::to_string(i) + (" A" + std::to_string(i - 1)) + (" A" + std::to_string(i - 1)) + "\n";
    writeScratch("explodes.cl", macros + "kernel void k() { A50 }");
    writeScratch("explodes.cu", "#ifdef __CUDA_ARCH__\n" + macros + "__global__ void k() { A50 }\n#endif\n");
  }
};

TEST_F(Limits, WhatIsPastOneIsRefusedInLittleMemory) {
  writeScratch("private.cl", "kernel void k(global int* o) { int a[1L << 40]; a[*o] = 1; *o = a[o[1]]; }");
  writeScratch("local.cl", "kernel void k(global int* o) { local int a[1L << 40]; a[*o] = 1; *o = a[o[1]]; }");
  shell("truncate -s 65M huge.cl");
  const std::string withBuffer = "k.cl --global 4 --arg 'local[4]' --arg ";
  const std::map<std::string, std::string> causes{
      {"k.cl --global 4 --arg 'int[4]=0' --arg 'local[18446744073709551615]'", "needs 18446744073709551615 bytes"},
      {"k.cl --global 4 --arg 'int[4]=0' --arg 'local[4294967296,4294967296]'", "one size"},
      {"k.cl --blocks 4294967296 --local 4294967296", "64 bits"},
      {"k.cl --global 18446744073709551616", "outside the range"},
      {"k.cl --global 4 --offset 9223372036854775807", "63 bits"},
      {withBuffer + "'int[-1]=0'", "negative"},
      {withBuffer + "'int[4294967296,4294967296]=0'", "147573952589676412928 bytes"},
      {withBuffer + "'int[1000000000000]=uninit'", "this machine has"},
      {"private.cl --global 1 --arg 'int[2]=0'", "private memory"},
      {"local.cl --global 1 --arg 'int[2]=0'", "local memory"},
      {"huge.cl --global 1", "the limit for a source"},
      {"k.cl --global 1 --timeout 0", "no time"},
  };
  for (const auto& [launch, cause] : causes) {
    const CommandResult result = shell(inLittleMemory + "timeout 60 heddle run " + launch);
    EXPECT_EQ(result.status, 2) << launch;
    EXPECT_THAT(result.err, mentions({cause}));
  }
}

TEST_F(Limits, RunningOutOfAddressSpaceIsAnError) {
  if (hasSanitizer) GTEST_SKIP() << "the sanitizers cannot start under ulimit -v";
  for (const char* wish : {"'int[300000000]=0'", "'int[300000000]=uninit'", "'int[4]=0' --threads 256"}) {
    const CommandResult result =
        shell(inLittleMemory + "heddle run k.cl --global 1024 --local 1 --arg " + wish + " --arg 'local[4]'");
    EXPECT_EQ(result.status, 2) << wish << result.err;
    EXPECT_THAT(result.err, testing::ContainsRegex("memory|bytes|ulimit"));
  }
}

TEST_F(Limits, ACompileEndsAtItsTimeLimit) {
  const CommandResult result = shell("HEDDLE_COMPILE_SECONDS=1 heddle run explodes.cl --global 1");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, mentions({"limit of 1 s", "HEDDLE_COMPILE_SECONDS"}));
}

TEST_F(Limits, ACrashOfTheKernelCompilerIsAnError) {
  const CommandResult result = shell(
      "heddle run explodes.cl --global 1 & until compiler=$(pgrep -P $! -f ' front ') && pgrep -P $compiler; do "
      "sleep 0.05; done; kill -KILL $compiler; wait $!");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, mentions({"the kernel compiler crashed (SIGKILL)"}));
}

TEST_F(Limits, ATimeoutOnAnotherDeviceEndsTheCommand) {
  const CommandResult result =
      shell("heddle run endless.cl --global 1 --arg 'uint[1]=0' --timeout 200ms --json --device opencl:0");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.out, mentions({"{\"error\":", "still running on opencl:0 after 0.2 s"}));
}

TEST_F(Limits, RunsThatTimeOutAreNotComparedWithEachOther) {
  if (hasThreadSanitizer) GTEST_SKIP() << "ThreadSanitizer holds the timer's signal back";
  const CommandResult result = shell("heddle run endless.cl --global 1 --arg 'uint[1]=0' --timeout 20ms --explore 2");
  EXPECT_THAT(result.err, mentions({"4 runs ran out of time"}));
  EXPECT_THAT(result.err, testing::Not(testing::HasSubstr("depend")));
}

TEST_F(Limits, AStreamThatCannotBeWrittenIsNoCrash) {
  const std::string check = "heddle check k.cl --global 1 --arg 'int[1]=0' --arg 'local[4]' ";
  EXPECT_EQ(shell(check + "2>/dev/full").status, 0);
  for (const std::string& line : {check + "--json >&-", check + "--json >/dev/full", check + "--frob 2>/dev/full",
                                  std::string("heddle --version >/dev/full")})
    EXPECT_EQ(shell(line).status, 2) << line;
}

using SlowLimits = Limits;

TEST_F(SlowLimits, CtrlCEndsARunAndACompileAndLeavesNothingBehind) {
  const std::string interrupted = "mkdir -p tmp; TMPDIR=tmp timeout --preserve-status -s INT -k 30 1 heddle ";
  for (const char* words : {"run --global 1 endless.cl --arg 'uint[1]=0'", "run --global 1 explodes.cl",
                            "cc explodes.cu", "cc -D__CUDA_ARCH__ explodes.cu"})
    EXPECT_EQ(shell(interrupted + words).status, 128 + SIGINT) << words;
  EXPECT_EQ(shell("timeout 30 sh -c 'until rmdir tmp; do sleep 0.05; done'").status, 0);
}

}  // namespace
}  // namespace heddle::test
