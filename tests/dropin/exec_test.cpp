#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

/// `stray` reads past its buffer in each of its three launches.
void buildTwoKernels() {
  writeScratch("table.h",
               "struct Table { int* values; };\n__device__ int at(Table* t, int i) { return t->values[i]; }\n");
  writeScratch("app.cu", R"(#include "table.h"
    __constant__ int added;
    __global__ void fill(Table* table, int* out) { out[(int)threadIdx.x - 1] = at(table, threadIdx.x) + added; }
    __global__ void stray(Table* table, int* out) { *out = at(table, 4); }
    int main(int argc, char**) {
      int values[] = {1, 2, 3, 4}, ten = 10, *out;
      Table table, *onDevice;
      cudaMalloc(&table.values, 16), cudaMalloc(&onDevice, 8), cudaMalloc(&out, 20);
      cudaMemcpy(table.values, values, 16, cudaMemcpyHostToDevice);
      cudaMemcpy(onDevice, &table, 8, cudaMemcpyHostToDevice);
      cudaMemcpyToSymbol(added, &ten, 4);
      fill<<<1, 4>>>(onDevice, out + 1);
      for (int i = 0; i < 3; ++i) stray<<<1, 1>>>(onDevice, out);
      if (argc > 1) abort();
      cudaFree(table.values), cudaFree(onDevice), cudaFree(out);
      return 3;
    })");
  ASSERT_EQ(shell("heddle cc app.cu -o app").err, "");
}

TEST(Exec, SumsFindingsUpAndPassesTheStatusOn) {
  buildTwoKernels();
  EXPECT_EQ(shell("heddle exec -- ./app").status, 3);
  const CommandResult twice = shell("rm table.h && heddle exec --check --sarif log -- sh -c './app; ./app'");
  EXPECT_EQ(twice.status, 1);
  EXPECT_THAT(twice.err,
              mentions({"in kernel 'stray' (6 times)", "return t->values[i];", "1 error, 0 warnings; 8 of 8"}));
  EXPECT_THAT(readFile(scratchFolder() / "log"), testing::HasSubstr("table.h"));

  const CommandResult filtered = shell("heddle exec --check --kernel 'fi*' -- ./app");
  EXPECT_EQ(filtered.status, 3);
  EXPECT_EQ(filtered.err, "0 errors, 0 warnings; 1 of 4 launches checked\n");
  EXPECT_EQ(shell("heddle exec -- ./app --json").status, 128 + SIGABRT);
  EXPECT_THAT(shell("heddle exec --check -- ./app crash").err, mentions({"SIGABRT", "out-of-bounds"}));
  EXPECT_THAT(shell("HEDDLE_CHECK=1 ./app").err, testing::HasSubstr("out-of-bounds"));
  EXPECT_EQ(shell("heddle exec -- ./absent").status, 2);
  EXPECT_THAT(shell("heddle exec --check -- true").err, testing::HasSubstr("never called the emulator"));

  const CommandResult stopped = shell("echo 'print i' | heddle exec --break -- ./app");
  EXPECT_THAT(stopped.out, mentions({"SIGTRAP", "$1 = 4"}));
}

TEST(Exec, AnalysesTheChosenKernelsAndAFolderOfCapturesGivesTheSame) {
  buildTwoKernels();
  const auto analysisBy = [](const std::string& line) { return nlohmann::json::parse(shell(line).out)["analysis"]; };
  const nlohmann::json rows = analysisBy("heddle exec --analyze --kernel fill --capture saved --json -- ./app");
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0]["global_load_requests"], 2);
  EXPECT_EQ(rows[0]["global_store_sectors"], 1);
  EXPECT_EQ(analysisBy("heddle analyze saved --json"), rows);
  writeScratch("quits.cu",
               "#include <unistd.h>\n__global__ void k() {}\n"
               "int main() { for (int i = 0; i < 3; ++i) k<<<1, 1>>>(); _exit(cudaDeviceSynchronize()); }");
  EXPECT_EQ(analysisBy("heddle cc quits.cu -o quits && heddle exec --analyze --json -- ./quits")[0]["launches"], 3);
}

TEST(Exec, SaysWhichCheckerJudgedTheLaunches) {
  writeScratch("app.cu", R"(__global__ void fill(int* out) { out[threadIdx.x] = 1; }
    int main(int argc, char**) {
      int* out;
      cudaMalloc(&out, 1025 * sizeof(int));
      if (argc > 1) fill<<<1, 8>>>(out);
      fill<<<1, 1024>>>(out + 1);
      return cudaFree(out);
    })");
  ASSERT_EQ(shell("heddle cc app.cu -o app").err, "");
  EXPECT_EQ(nlohmann::json::parse(shell("heddle exec --check --checker auto --json -- ./app").out).at("checker"),
            "fast");
  const auto mixed = nlohmann::json::parse(shell("heddle exec --check --checker auto --json -- ./app small").out);
  EXPECT_EQ(mixed.at("checker"), "full");
  EXPECT_THAT(mixed.at("checker_reason").get<std::string>(),
              mentions({"fewer than 256 work-items", "in kernel 'fill'"}));
  EXPECT_EQ(mixed.at("checked_fast"), 1);
}

TEST(SlowExec, AKernelsFaultDoesNotReachAHandlerThatWasSetAfterAFree) {
  writeScratch("app.cu", R"(#include <csignal>
    #include <unistd.h>
    __global__ void store(int* out) { *out = 1; }
    int main() {
      int* freed;
      cudaMalloc(&freed, 4);
      cudaFree(freed);
      signal(SIGSEGV, [](int) { _exit(99); });
      store<<<1, 1>>>(nullptr);
      return cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 7 : 0;
    })");
  EXPECT_EQ(shell("heddle cc app.cu -o app && ./app").status, 7);
}

TEST(SlowExec, FailsIfALaunchIsLostForLackOfMemory) {
  writeScratch("app.cu", R"(#include <sys/resource.h>
    __global__ void store(int* out) { *out = 1; }
    __global__ void storeAgain(int* out) { *out = 2; }
    void* volatile hoard;
    int main() {
      int* out;
      cudaMalloc(&out, 4);
      store<<<1, 1>>>(out);
      const rlimit cap{1 << 30, 1 << 30};
      setrlimit(RLIMIT_DATA, &cap);
      for (size_t bytes = 1 << 28; bytes >= 256; bytes /= 2) {
        while ((hoard = malloc(bytes)) != nullptr) {}
      }
      storeAgain<<<1, 1>>>(out);
    })");
  const CommandResult result = shell("heddle cc app.cu -o app && heddle exec --check -- ./app");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, mentions({"ran out of memory in", "ulimit"}));
}

TEST(SlowExec, CapturesLaunchesThatReplayWithoutTheProgram) {
  buildTwoKernels();
  EXPECT_EQ(shell("heddle exec --capture 'the launches' --launches 1-2 -- ./app").status, 3);
  EXPECT_EQ(shell("rm app* table.h && ls 'the launches'").out, "fill-1.heddle\nstray-1.heddle\nstray-2.heddle\n");
  const auto inThere = [](const std::string& words) { return shell("cd 'the launches' && heddle " + words); };
  EXPECT_EQ(inThere("check fill-1.heddle --dump out").out, "out = 11, 12, 13, 14, -1\n");
  EXPECT_THAT(inThere("check stray-2.heddle").err, mentions({"out-of-bounds read", "return t->values[i];"}));
  const CommandResult compared = inThere("diff fill-1.heddle --device opencl:0");
  EXPECT_EQ(compared.status, 0) << compared.err;
  EXPECT_EQ(nlohmann::json::parse(inThere("bench fill-1.heddle --runs 2 --json").out)["results"][0]["runs"], 2);
}

const std::string storedCapture = HEDDLE_SOURCE_DIR "/tests/dropin/version-1.heddle";

TEST(Capture, OfTheFirstVersionOpens) {
  EXPECT_EQ(shell("heddle check '" + storedCapture + "' --dump out").out, "out = 11, 12, 13, 14, -1\n");
}

TEST(Capture, ThatIsDamagedOrTooNewIsRefused) {
  const std::string whole = readFile(storedCapture);
  for (const auto& [bytes, reason] :
       std::map<std::string, std::string>{{whole.substr(0, whole.size() - 1), "cut short"},
                                          {std::string(whole).replace(8, 1, "\2"), "use a later Heddle"},
                                          {std::string(whole).replace(whole.find("memories"), 1, "x"), "is damaged"},
                                          {"kernel void k() {}", "Heddle did not write it"}}) {
    writeScratch("bad.heddle", bytes);
    const CommandResult result = shell("heddle run bad.heddle");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, mentions({"bad.heddle", reason}));
  }
}

}  // namespace
}  // namespace heddle::test
