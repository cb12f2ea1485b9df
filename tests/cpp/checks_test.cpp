// The checks, as a program meets them.

#include <gtest/gtest-spi.h>

#include "support/task_run.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

HEDDLE_KERNEL void fillEvens(Span<int> out) {
  for (const int i : parallel(0, out.size(), 2)) out[i] = i;
}

constexpr unsigned copyLine = __LINE__ + 2;
HEDDLE_KERNEL void copyOver(Span<const int> in, Span<int> out) {
  for (const int i : parallel(in.size())) out[i] = in[i];
}

HEDDLE_KERNEL void increment(Span<int> data) {
  for (const int i : parallel(data.size())) ++data[i];
}

HEDDLE_KERNEL void mirror(KernelContext& context, Span<int> data) {
  const Span<int> stage = context.allocateIntLocalArray(context.localGroupSizeX);
  stage[context.localIdx] = data[context.globalIdx];
  data[context.globalIdx] = stage[7 - context.localIdx];
}

HEDDLE_KERNEL void countUp(Span<const int> in, Reduce<int, Sum> total) {
  for (const int i : parallel(in.size())) total += in[i];
}

testing::Matcher<Finding> isTransfer(const std::vector<std::string>& parts) {
  return testing::AllOf(testing::Field(&Finding::kind, FindingKind::Transfer),
                        testing::Field(&Finding::severity, Severity::Warning),
                        testing::Field(&Finding::message, mentions(parts)));
}

class Checks : public testing::Test {
 protected:
  IntArray data{8};
  IntArray other{8};
  TaskGraph graph{"g"};
  const GridScheduler eight{"g.t", groupsOf(8, 8)};
};

TEST_F(Checks, AnErrorThrowsUnlessTheyOnlyCollect) {
  graph.task("t", mirror, data).transferToHost(always, data);
  ExecutionPlan plan(graph.snapshot());
  plan.withGridScheduler(eight).withChecks();
  EXPECT_THAT(refusalOf([&] { plan.execute(); }),
              mentions({"task 'g.t'", "data race on local 'stage[4]', of 8 elements", "localBarrier()"}));

  const ExecutionResult result = plan.withChecks({.collectOnly = true}).execute();
  ASSERT_EQ(result.findings().size(), 1);
  EXPECT_EQ(result.findings()[0].task, "g.t");
  EXPECT_THAT(plan.withoutChecks().execute().findings(), IsEmpty());
}

TEST_F(Checks, AnUnwrittenValueIsBlamedOnItsReadInAnEarlierTask) {
  graph.deviceOnly(data, other)
      .task("evens", fillEvens, data)
      .task("copy", copyOver, data, other)
      .task("use", increment, other);
  const auto findings = findingsOf([&] { ExecutionPlan(graph.snapshot()).withChecks().execute(); });
  ASSERT_THAT(findings, ElementsAre(isFinding(FindingKind::Uninitialized, copyLine)));
  EXPECT_EQ(findings[0].task, "g.use");
  EXPECT_EQ(findings[0].count, 4);
  EXPECT_THAT(findings[0].message, mentions({"'in[1]'"}));
}

TEST_F(Checks, WhatAnUncheckedLaunchWroteIsWritten) {
  TaskGraph second("h");
  graph.deviceOnly(other).task("t", copyOver, data, other).persistOnDevice(other);
  second.consumeFromDevice(other).task("t", increment, other).transferToHost(always, other);
  ExecutionPlan plan(graph.snapshot(), second.snapshot());
  plan.withGraph(0).execute();
  EXPECT_THAT(plan.withGraph(1).withChecks().execute().findings(), IsEmpty());
  EXPECT_EQ(other[7], 1);
}

TEST_F(Checks, SlicesAreObjectsAndMayOverlap) {
  graph.task("t", [](Span<int> part) { part.data()[4] = 1; }, slice(data, 2, 4));
  EXPECT_THAT(refusalOf([&] { ExecutionPlan(graph.snapshot()).withChecks().execute(); }),
              mentions({"'part[4]', of 4 elements"}));

  TaskGraph shifted("h");
  shifted.task("t", copyOver, slice(data, 0, 7), slice(data, 1, 7));
  EXPECT_THAT(findingsOf([&] { ExecutionPlan(shifted.snapshot()).withChecks().execute(); }),
              ElementsAre(isFinding(FindingKind::Race, copyLine)));
}

TEST_F(Checks, TakeReductionsAndBatches) {
  std::vector<int> many = counting(5000);
  std::vector<int> total(1);
  graph.task("t", increment, many).transferToHost(always, many);
  EXPECT_THAT(ExecutionPlan(graph.snapshot()).withBatch("4KB").withChecks().execute().findings(), IsEmpty());
  EXPECT_THAT(TaskGraph("h").task("t", countUp, many, total).transferToHost(always, total), RunsClean());
  EXPECT_EQ(total[0], 5000 * 5001 / 2);
}

TEST_F(Checks, TheMatcherPrintsTheReportOfOneRun) {
  graph.task("first", increment, other).transferToHost(always, other);
  EXPECT_THAT(graph, RunsClean());
  EXPECT_EQ(other[0], 1);
  graph.task("t", mirror, data);
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(graph, RunsClean(eight)), "error: data race on local 'stage[4]'");
  EXPECT_THAT(graph.snapshot(), RunsClean(eight, {.skipped = {FindingKind::Race}}));
  EXPECT_THAT(refusalOf([&] { testing::Value(graph, RunsClean()); }), mentions({"has no grid"}));
}

TEST_F(Checks, WarnOfAReadThatNoFetchCameBefore) {
  graph.task("t", increment, data).task("u", copyOver, other, other);
  ExecutionPlan plan(graph.snapshot());
  const ExecutionResult result = plan.withChecks().execute();
  EXPECT_EQ(other[0], 0);
  EXPECT_THAT(result.findings(), IsEmpty());
  EXPECT_EQ(data[0], 0);
  EXPECT_THAT(result.findings(), ElementsAre(isTransfer({"'data' of task 'g.t'", "never fetched"})));

  ExecutionResult fetched = plan.execute();
  fetched.transferToHost(data);
  EXPECT_EQ(data.get(0), 2);
  EXPECT_THAT(fetched.findings(), IsEmpty());
}

TEST_F(Checks, TellPreparingTheNextInputFromAStaleRead) {
  graph.transferToDevice(always, data).task("t", increment, data);
  ExecutionPlan plan(graph.snapshot());
  const ExecutionResult written = plan.withChecks().execute();
  data[3] = 9;
  const ExecutionResult read = plan.execute();
  EXPECT_EQ(data[3], 9);
  EXPECT_THAT(written.findings(), IsEmpty());
  EXPECT_THAT(read.findings(), ElementsAre(isTransfer({"never fetched"})));
}

TEST_F(Checks, WarnOfAChangeThatIsNotSentAgain) {
  std::vector<int> in(8);
  graph.transferToDevice(once, in).task("t", copyOver, in, data).transferToHost(always, data);
  ExecutionPlan plan(graph.snapshot());
  plan.withChecks().execute();
  in[0] = 1;
  EXPECT_THAT(plan.execute().findings(), ElementsAre(isTransfer({"changed 'in' of task 'g.t'"})));
  in[0] = 2;
  EXPECT_THAT(plan.transferToDevice(in).execute().findings(), IsEmpty());
  in[0] = 3;
  EXPECT_THROW(plan.withChecks({.warningsAsErrors = true}).execute(), CheckFailure);
}

TEST_F(Checks, WarnOfAGraphThatSendsWhatAnotherLeftOnTheDevice) {
  std::vector<int> middle(8);
  TaskGraph second("h");
  graph.task("t", increment, middle);
  second.task("t", copyOver, middle, data).transferToHost(always, data);
  EXPECT_THAT(ExecutionPlan(graph.snapshot(), second.snapshot()).withChecks().execute().findings(),
              ElementsAre(isTransfer({"graph 'h' sends", "'data' of task 'g.t'"})));
}

}  // namespace
}  // namespace heddle::test
