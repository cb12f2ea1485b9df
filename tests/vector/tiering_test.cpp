// A kernel whose vector code is slow to compile starts on fibers, and `--explain` says so.

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

/// Thousands of operations in a straight line.
constexpr const char* longKernel = R"(
#define FOUR(x) x x x x
#ifdef LONGER
#define MORE(x) FOUR(x x)
#else
#define MORE(x) x
#endif
kernel void k(global uint* out, int rounds) {
  uint v = get_global_id(0);
  for (int round = 0; round < rounds; ++round) {
    MORE(FOUR(FOUR(FOUR(FOUR(FOUR(v = (v ^ v >> 7) * 2654435761u + round;))))))
  }
  out[get_global_id(0)] = v;
})";

CommandResult runLong(const std::string& words, const std::string& variables = "") {
  writeScratch("long.cl", longKernel);
  return shell(variables +
               " HEDDLE_CACHE=$PWD/cache heddle run long.cl --global 256 --local 64 --arg 'uint[256]=0' --arg int=2 " +
               words);
}

TEST(Tiering, StartsOnFibersUntilTheVectorCodeIsCachedAndGivesTheSameBits) {
  const nlohmann::json cold = nlohmann::json::parse(runLong("--json").out);
  EXPECT_EQ(cold.at("engine"), "fibers");
  EXPECT_THAT(cold.at("engine_reason").get<std::string>(), mentions({"slow to compile"}));
  ASSERT_EQ(runLong("--engine vector").status, 0);
  const nlohmann::json warm = nlohmann::json::parse(runLong("--json").out);
  EXPECT_EQ(warm.at("engine"), "vector");
  EXPECT_FALSE(warm.contains("engine_reason"));
  EXPECT_EQ(warm.at("buffers"), cold.at("buffers"));
}

TEST(SlowTiering, DoesNotRememberThatACompileRanOutOfTime) {
  // The front stage must be cached, since it would run out of time too.
  const std::string longer = "-DLONGER --engine ";
  ASSERT_THAT(runLong(longer + "vector --kernel absent").err, mentions({"absent"}));
  EXPECT_THAT(runLong(longer + "vector", "HEDDLE_COMPILE_SECONDS=1").err, mentions({"takes too long to vectorise"}));
  EXPECT_EQ(runLong(longer + "vector").status, 0);
}

TEST(SlowTiering, ChangesOverOnceTheFibersHaveCostEnough) {
  const Device device = emulator({.threads = 2});
  // A source that no earlier run has cached.
  const std::string source = std::string(longKernel) + "constant long unique = " +
                             std::to_string(std::chrono::system_clock::now().time_since_epoch().count()) + ";";
  const Kernel kernel = device.build(Program::fromSource(source, Language::OpenCL)).kernel();
  Queue queue = device.createQueue();
  const Buffer out = device.allocate(4096 * sizeof(int));
  const auto launch = [&](std::vector<std::byte>& bytes) {
    const Outcome outcome = queue
                                .launch(kernel, {.range = {.global = {4096, 1, 1}, .local = Extent{64, 1, 1}},
                                                 .arguments = {BufferArgument{out}, ValueArgument::of(20)}})
                                .outcome();
    bytes.resize(out.size());
    queue.read(out, bytes).wait();
    return outcome.engine;
  };
  std::vector<std::byte> first;
  std::vector<std::byte> later;
  ASSERT_EQ(launch(first), "fibers");
  for (std::string engine; engine != "vector";) {
    engine = launch(later);
    ASSERT_TRUE(later == first) << engine;
  }
}

TEST(Explain, NamesTheEngineTheCheckerAndWhereTheTimeWent) {
  writeScratch("k.cl", "kernel void k(global int* out, int n) { out[get_global_id(0) / n] = 1 + get_global_id(0); }");
  const std::string check = "heddle check k.cl --checker auto --global 512 --arg 'int[512]=0' --arg int=";
  EXPECT_EQ(shell(check + "1").err.find("engine:"), std::string::npos);
  EXPECT_THAT(shell(check + "1 --explain").err,
              mentions({"launch 1 of 'k'", "engine: vector", "checker: fast", "ms  running under the fast checker"}));
  EXPECT_THAT(shell(check + "2 --explain").err,
              mentions({"checker: full, since", "bailed out at 'out'", "ms  running under the full checker"}));
}

}  // namespace
}  // namespace heddle::test
