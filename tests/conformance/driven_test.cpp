// Plans that a function drives, compared task by task.

#include "conformance/devices.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

class Driven : public OnRunningDevice {};

/// The logistic map doubles any error at each step.
HEDDLE_KERNEL void chaos(Span<float> x) {
#pragma STDC FP_CONTRACT ON
  for (const int i : parallel(x.size())) x[i] = 3.9F * x[i] - 3.9F * x[i] * x[i];
}

/// A fused multiply-add keeps what the square's rounding drops.
HEDDLE_KERNEL void cancel(Span<float> out, float x, float square) {
#pragma STDC FP_CONTRACT ON
  out[0] = x * x - square;
}

TEST_P(Driven, RoundingDoesNotPileUpAndThePlanKeepsTheEmulatorsResults) {
  std::vector<float> x{0.1, 0.2, 0.3, 0.4};
  std::vector<float> expected = x;
  for (float& value : expected) {
    for (int step = 0; step < 200; ++step) value = 3.9F * value - 3.9F * value * value;
  }
  ExecutionPlan plan(TaskGraph("g").task("t", chaos, x).transferToHost(DataTransferMode::UnderDemand, x).snapshot());
  const auto drive = [&](ExecutionPlan& driven) {
    driven.withDevice(GetParam());
    for (int step = 1; step < 200; ++step) driven.execute();
    driven.execute().transferToHost(x);
  };
  const Comparison comparison = compare(plan, drive, {GetParam()}, {.html = scratchFolder() / "page.html"});
  EXPECT_TRUE(comparison.agrees()) << toString(comparison);
  EXPECT_EQ(comparison.kernels.at(0).launches, 200);
  EXPECT_GT(comparison.kernels.at(0).errors.at(0).size.ulps, 0);
  EXPECT_EQ(x, expected);
  EXPECT_THAT(readFile(scratchFolder() / "page.html"), mentions({"The largest errors", "g.t"}));
}

TEST_P(Driven, NamesTheTrialTheTaskAndTheLaunchThatDifferAndATolerance) {
  std::vector<float> out(1);
  std::vector<float> other{0.5};
  float x = 1;
  TaskGraph graph("g");
  graph.nameArray(out, "rest").task("first", chaos, other).task("second", cancel, out, std::ref(x), 1.00048828125F);
  ExecutionPlan plan(graph.transferToHost(DataTransferMode::EveryExecution, other).snapshot());
  const auto drive = [&](ExecutionPlan& driven, unsigned trial) {
    EXPECT_EQ(other[0], 0.5) << "each trial starts from the same arrays";
    for (int step = 1; step <= 4; ++step) {
      x = trial == 2 && step == 3 ? 1.000244140625F : 2;
      driven.execute();
    }
  };
  const Comparison comparison = compare(plan, drive, {GetParam()}, {.trials = 5});
  EXPECT_EQ(comparison.trials, 3);
  EXPECT_EQ(comparison.devices.at(0).cause, Cause::FusedMultiplyAdd);
  EXPECT_THAT(toString(comparison), mentions({"task 'g.second', at its launch 3, which is launch 6 of all", "'rest'",
                                              "Tolerance{.absolute = 6e-08}", "1 of 24 launches"}));
  other[0] = 0.5;
  CompareOptions tolerant{.trials = 3};
  EXPECT_THAT(plan, AgreesOn(GetParam())
                        .drivenBy(drive)
                        .withOptions(tolerant.withRule(out, {.tolerance = Tolerance{.absolute = 6e-8}})));
}

struct Particle {
  char kind;
  float x;
  int id;
};

TEST_P(Driven, ComparesStructsMemberByMember) {
  std::vector<Particle> particles{{}, {}, {1, 1.000244140625F, 7}};
  const auto move = [](Span<Particle> all) { cancel({&all[2].x, 1}, all[2].x, 1.00048828125F); };
  const ImmutableTaskGraph graph = TaskGraph("g").task("t", move, particles).snapshot();
  EXPECT_THAT(toString(compare(graph, {}, {GetParam()})),
              mentions({"'all.x': 1 of 3 elements differ; the first is [2]"}));
  EXPECT_THAT(graph, AgreesOn(GetParam()).withOptions({.rule = {.tolerance = Tolerance{.absolute = 1e-7}}}));
}

TEST_P(Driven, ADriverThatExecutesNothingIsRefused) {
  std::vector<float> x(1);
  ExecutionPlan plan(TaskGraph("g").task("t", chaos, x).snapshot());
  EXPECT_THROW(compare(plan, [] {}, {GetParam()}), Error);
}

INSTANTIATE_TEST_SUITE_P(Each, Driven, testing::ValuesIn(otherDevices()), nameOfDevice);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Driven);

TEST(Exploring, FindsAnOrderOfAtomicsWithNoDeviceAndSortsWholeStructs) {
  std::vector<int> count(1);
  std::vector<Particle> list(64);
  const auto append = [](KernelContext& context, Span<int> next, Span<Particle> all, bool mixes) {
    const int place = context.atomicAdd(next[0], 1);
    all[place] = {0, static_cast<float>(mixes ? place : context.globalIdx), context.globalIdx};
  };
  const auto explored = [&](bool mixes, const CompareOptions& options) {
    return compare(TaskGraph("g").task("t", append, count, list, mixes).snapshot(), {"g.t", groupsOf(64, 8)}, {},
                   options);
  };
  CompareOptions options{.explore = 1};
  EXPECT_THAT(toString(explored(false, options)), mentions({"--schedule reverse", ".unordered = true"}));
  options.withRule(list, {.unordered = true});
  EXPECT_TRUE(explored(false, options).agrees());
  EXPECT_FALSE(explored(true, options).agrees());
}

}  // namespace
}  // namespace heddle::test
