// C++ kernels that the host's compiler built: all that the kernel compiler's must pass, and what is particular to
// these.

#include "cpp/kernels_test.cpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;

TEST(HostBuiltKernel, AnIndexOutsideASpanOrAViewIsAFinding) {
  std::vector<int> data(6);
  const unsigned line = __LINE__;
  const auto stray = [](KernelContext& context, Span2D<int> cells) { cells(0, context.globalIdx + 1) = 0; };
  EXPECT_THAT(findingsOf([&] { runTask({groupsOf(3, 3)}, stray, view(data, 2, 3)); }),
              ElementsAre(isFinding(FindingKind::OutOfBounds, line + 1)));
}

TEST(HostBuiltKernel, TheFramesOfAnAbandonedGroupAreUnwound) {
  static const auto owned = std::make_shared<int>();
  const auto diverge = [](KernelContext& context) {
    const std::vector held{owned};
    if (context.localIdx > 1) context.localBarrier();
  };
  EXPECT_EQ(findingsOf([&] { runTask({groupsOf(4, 4)}, diverge); }).size(), 1);
  EXPECT_EQ(owned.use_count(), 1);
}

TEST(HostBuiltKernel, AskingForMoreNamesTheCMakeLine) {
  std::vector<int> data(4000);
  const auto clear = [](Span<int> all) {
    for (const int i : parallel(all.size())) all[i] = 0;
  };
  EXPECT_THAT(refusalOf([&] { runTask({{}, {.engine = Engine::Vector}}, clear, data); }),
              mentions({"heddle_add_kernels("}));
  EXPECT_THAT(refusalOf([&] { runTask({{}, {.timeout = std::chrono::seconds(1)}}, clear, data); }),
              mentions({"timeout", "heddle_add_kernels("}));
  EXPECT_THAT(
      refusalOf([&] { ExecutionPlan(TaskGraph("g").task("t", clear, data).snapshot()).withBatch("1KB").execute(); }),
      mentions({"heddle_add_kernels("}));
}

TEST(HostBuilt, IsRefusedByTheChecksWithTheLineToAdd) {
  std::vector<int> data(1);
  ExecutionPlan plan(TaskGraph("g").task("t", [](Span<int> out) { out[0] = 1; }, data).snapshot());
  EXPECT_THAT(refusalOf([&] { plan.withChecks().execute(); }), mentions({"cannot check", "heddle_add_kernels"}));
  EXPECT_THAT(plan.withChecks(CheckOptions::only({FindingKind::OutOfBounds})).execute().findings(), testing::IsEmpty());
}

}  // namespace
}  // namespace heddle::test
