// Which checker judges a launch, and how that shows.

#include "check/checker_choice.hpp"

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/scratch.hpp"
#include "support/task_run.hpp"

namespace heddle::test {
namespace {

/// It races if `divisor` is more than 1.
constexpr const char* addTo = R"(kernel void k(global const int* in, global int* out, int divisor) {
  out[get_global_id(0) / divisor] += in[get_global_id(0)];
})";

class CheckerChoice : public testing::Test {
 protected:
  static constexpr std::size_t size = 512;

  Buffer ones() {
    const std::vector<int> values(size, 1);
    Buffer buffer = device.allocate(size * sizeof(int));
    queue.write(buffer, std::as_bytes(std::span(values))).wait();
    return buffer;
  }

  Outcome check(const Buffer& input, Checker checker = Checker::Auto, int divisor = 1, std::uint64_t items = size) {
    const Launch launch{.range = {.global = {items, 1, 1}},
                        .arguments = {BufferArgument{input}, BufferArgument{out}, ValueArgument::of(divisor)},
                        .checks = CheckOptions{.checker = checker}};
    return queue.launch(kernel, launch).outcome();
  }

  Device device = emulator();
  Queue queue = device.createQueue();
  Kernel kernel = device.build(Program::fromSource(addTo, Language::OpenCL)).kernel();
  Buffer in = ones();
  Buffer out = ones();
};

testing::Matcher<Outcome> isFullBecause(const std::string& reason) {
  return testing::AllOf(testing::Field("checker", &Outcome::checker, "full"),
                        testing::Field("checkerReason", &Outcome::checkerReason, testing::HasSubstr(reason)));
}

TEST_F(CheckerChoice, ComesWithAReasonUnlessItIsTheFastOne) {
  const Outcome clean = check(in);
  EXPECT_EQ(clean.checker, "fast");
  EXPECT_EQ(clean.checkerReason, "");
  EXPECT_THAT(check(in, Checker::Full), isFullBecause("asked for"));
  EXPECT_THAT(check(in, Checker::Auto, 1, 64), isFullBecause("fewer than 256"));
  EXPECT_THAT(check(in, Checker::Auto, 2), isFullBecause("could not prove"));
  EXPECT_THAT(check(device.allocate(size * sizeof(int))), isFullBecause("could not prove"));
}

TEST_F(CheckerChoice, IsTheFastOneIfNoUnwrittenInputIsRead) {
  const Buffer half = device.allocate(2 * size * sizeof(int));
  queue.copy(half.slice(0, in.size()), in).wait();
  EXPECT_EQ(check(half).checker, "fast");
  EXPECT_THAT(check(half.slice(sizeof(int), in.size())), isFullBecause("could not prove"));
}

TEST_F(CheckerChoice, IsTheFastOneForOverlappingArgumentsUnlessTheyRace) {
  EXPECT_EQ(check(out).checker, "fast");
  const Outcome shifted = check(out.slice(sizeof(int), out.size() - sizeof(int)), Checker::Auto, 1, 256);
  EXPECT_THAT(shifted.findings, testing::ElementsAre(isFinding(FindingKind::Race, 2)));
}

TEST_F(CheckerChoice, IsTheFastOneForPointersInAStructAndStillSeesTheirDefects) {
  const Kernel adds = device
                          .build(Program::fromSource(R"(struct Pair { int shift; const int* in; int* out; };
    __global__ void k(Pair pair) { pair.out[threadIdx.x] += pair.in[int(threadIdx.x) + pair.shift]; })",
                                                     Language::Cuda))
                          .kernel();
  const auto checkPair = [&](std::uint64_t shift, std::uint64_t from) {
    const std::array words{shift, from, out.address()};
    const auto bytes = std::as_bytes(std::span(words));
    return queue
        .launch(adds, {.range = {.global = {256, 1, 1}, .local = Extent{256, 1, 1}},
                       .arguments = {ValueArgument{{bytes.begin(), bytes.end()}}},
                       .checks = CheckOptions{.checker = Checker::Both}})
        .outcome();
  };
  EXPECT_EQ(checkPair(-1ULL, in.address() + 257 * sizeof(int)).checker, "fast");
  EXPECT_EQ(checkPair(0, out.address()).checker, "fast");
  EXPECT_THAT(checkPair(1, out.address()).findings, testing::Contains(isFinding(FindingKind::Race, 2)));
  EXPECT_THAT(checkPair(257, in.address()).findings, testing::Contains(isFinding(FindingKind::OutOfBounds, 2)));
  EXPECT_THAT(checkPair(0, 0), isFullBecause("could not prove"));
}

/// In groups of 256, on a buffer of zeros.
Outcome checkOn(const Device& device, const Kernel& kernel, std::uint64_t items, std::uint64_t elements) {
  Queue queue = device.createQueue();
  const Buffer out = device.allocate(elements * sizeof(int));
  queue.write(out, std::vector<std::byte>(out.size())).wait();
  return queue
      .launch(kernel, {.range = {.global = {items, 1, 1}, .local = Extent{256, 1, 1}},
                       .arguments = {BufferArgument{out}},
                       .checks = CheckOptions{.checker = Checker::Auto}})
      .outcome();
}

TEST(FastCheckerOnManyWorkers, MissesNoRaceBetweenGroupsThatRunAtOnce) {
  const Device device = emulator({.threads = 8});
  const Module module = device.build(Program::fromSource(R"(
    kernel void own(global int* x) { x[get_global_id(0)] += 1; }
    kernel void reads(global int* x) { x[get_global_id(0) + 1] = x[0]; }
    kernel void races(global int* x) { x[get_local_id(0)] = 1; })",
                                                         Language::OpenCL));
  EXPECT_EQ(checkOn(device, module.kernel("own"), 4096, 4096).checker, "fast");
  EXPECT_EQ(checkOn(device, module.kernel("reads"), 4096, 4097).checker, "fast");
  // A fresh kernel has not backed off.
  for (int round = 0; round < 200; ++round)
    ASSERT_THAT(checkOn(device, module.kernel("races"), 512, 256), isFullBecause("could not prove"));
}

TEST(FastChecker, OutlastsItsNumbersAndStillSeesTheFirstGroup) {
  const Device device = emulator();
  const Module module = device.build(Program::fromSource(R"(
    void pass(global int* x, int place) {
      for (int i = 0; i < 1100; ++i) {
        if (get_local_id(0) == i % 2) x[place] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
      }
    }
    kernel void own(global int* x) { pass(x, get_group_id(0)); }
    kernel void wraps(global int* x) { pass(x, get_group_id(0) % 255); })",
                                                         Language::OpenCL));
  EXPECT_EQ(checkOn(device, module.kernel("own"), 256 * 256, 256).checker, "fast");
  EXPECT_THAT(checkOn(device, module.kernel("wraps"), 256 * 256, 256), isFullBecause("could not prove"));
}

TEST_F(CheckerChoice, IsTheFastOneForAFewAccessesToALargeBuffer) {
  const Buffer written = out;
  out = device.allocate(256 << 20);
  queue.copy(out.slice(0, written.size()), written).wait();
  EXPECT_EQ(check(in).checker, "fast");
}

TEST_F(CheckerChoice, BacksOffOnlyAfterRepeatedBailOutsAndRecovers) {
  check(in, Checker::Auto, 2);
  EXPECT_EQ(check(in).checker, "fast");
  check(in, Checker::Auto, 2);
  check(in, Checker::Auto, 2);
  EXPECT_THAT(check(in), isFullBecause("last launches"));
  EXPECT_EQ(check(in).checker, "fast");
}

TEST_F(CheckerChoice, OfBothTakesASmallLaunchAndHasItsEffectOnce) {
  EXPECT_EQ(check(in, Checker::Both, 1, 64).checker, "fast");
  std::vector<int> sums(65);
  queue.read(out, std::as_writable_bytes(std::span(sums))).wait();
  EXPECT_EQ(std::ranges::count(sums, 2), 64);
  EXPECT_EQ(sums.back(), 1);
  EXPECT_THAT(check(in, Checker::Both, 2).findings, testing::ElementsAre(isFinding(FindingKind::Race, 2)));
}

TEST(BothCheckers, FailLoudlyIfTheFastOnePassedAFinding) {
  const Finding warning{.kind = FindingKind::Race, .severity = Severity::Warning, .message = "data race on 'x'"};
  EXPECT_THAT([&] { emulation::requireAgreement("k", {}, {warning}); },
              testing::ThrowsMessage<CheckerDisagreement>(mentions({"disagree", "'k'", "data race on 'x'"})));
  EXPECT_NO_THROW(emulation::requireAgreement("k", {}, {{.kind = FindingKind::Timeout}}));
}

TEST(CheckerOfAPlan, IsListedForEachLaunchOfTheLastExecution) {
  const IntArray in(512);
  IntArray out(512);
  TaskGraph graph("g");
  graph.transferToDevice(always, in, out)
      .task("t", Program::fromSource(addTo, Language::OpenCL).kernel("k"), in, out, 1);
  ExecutionPlan plan(graph.snapshot());
  plan.withDevice(emulator()).withGridScheduler({"g.t", groupsOf(512, 64)}).withChecks({.checker = Checker::Auto});
  plan.execute();
  EXPECT_THAT(plan.execute().checkers(), testing::ElementsAre(testing::FieldsAre("g.t", "fast", "")));
}

TEST(CheckerOption, ShowsInTheJson) {
  writeScratch("k.cl", R"(kernel void k(global int* out) { if (PRINTS) printf(""); out[get_global_id(0)] = 1; })");
  const auto answer = [](const std::string& words) {
    return nlohmann::json::parse(
        shell("unset HEDDLE_CHECKER; " + words + " k.cl --global 512 --arg 'int[512]=0' --json").out);
  };
  const nlohmann::json fast = answer("heddle check -DPRINTS=0");
  EXPECT_EQ(fast.at("checker"), "fast");
  EXPECT_FALSE(fast.contains("checker_reason"));
  EXPECT_EQ(answer("heddle check -DPRINTS=0 --checker full").at("checker"), "full");
  EXPECT_EQ(answer("HEDDLE_CHECKER=full heddle check -DPRINTS=0").at("checker"), "full");
  EXPECT_EQ(answer("HEDDLE_CHECKER=full heddle check -DPRINTS=0 --checker auto").at("checker"), "fast");
  EXPECT_EQ(answer("heddle check -DPRINTS=1 --checker both").at("checker_reason"),
            "the fast checker could not prove the launch clean");
  EXPECT_FALSE(answer("heddle run -DPRINTS=0").contains("checker"));
  EXPECT_THAT(answer("HEDDLE_CHECKER=quick heddle check -DPRINTS=0").at("error").get<std::string>(),
              mentions({"auto, full or both"}));
}

}  // namespace
}  // namespace heddle::test
