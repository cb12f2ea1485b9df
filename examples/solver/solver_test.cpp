#include <heddle/gtest.hpp>

#include "solver.hpp"

using heddle::AgreesOn;
using heddle::RunsClean;

TEST(Solver, ConvergesWithNoFinding) {
  Solver solver(24);
  EXPECT_THAT(solver.plan, RunsClean([&] { solver.solve(); }));
  EXPECT_LT(solver.relativeResidual(), 2e-4);
}

TEST(Solver, EveryStepAgreesOnEveryDevice) {
  HEDDLE_SKIP_WITHOUT_DEVICE();
  Solver solver(64);
  EXPECT_THAT(solver.plan, AgreesOn().drivenBy([&] { solver.solve(); }));
  EXPECT_LT(solver.relativeResidual(), 2e-4);
}

TEST(Solver, AgreesForOtherSources) {
  HEDDLE_SKIP_WITHOUT_DEVICE();
  Solver solver(20);
  const auto solveAnew = [&](heddle::ExecutionPlan& /*plan*/, unsigned trial) {
    solver.randomize(trial);
    solver.solve();
  };
  EXPECT_THAT(solver.plan, AgreesOn().drivenBy(solveAnew).withOptions({.trials = 5}));
}

TEST(Solver, AnExactDeviceGivesTheEmulatorsBits) {
  HEDDLE_SKIP_WITHOUT_DEVICE();
  Solver solver(20);
  EXPECT_THAT(solver.plan, AgreesOn().drivenBy([&] { solver.solve(); }).withOptions({.rule = {.exact = true}}));
}

TEST(Solver, DependsOnNoSchedule) {
  Solver solver(12);
  const heddle::Comparison comparison = heddle::compare(solver.plan, [&] { solver.solve(); }, {}, {.explore = 2});
  EXPECT_TRUE(comparison.agrees()) << toString(comparison);
}

TEST(Solver, ConvergesOnEveryDevice) {
  for (const heddle::Device& device : heddle::devices()) {
    Solver solver(64);
    solver.plan.withDevice(device);
    EXPECT_LT(solver.solve(), 400) << device.info().id;
    EXPECT_LT(solver.relativeResidual(), 2e-4) << device.info().id;
  }
}
