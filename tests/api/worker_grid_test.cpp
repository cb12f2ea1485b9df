#include "support/task_run.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(WorkerGrid, KeepsItsNumberOfGroupsInStep) {
  WorkerGrid2D grid(64, 30);
  EXPECT_EQ(grid.dimension(), 2);
  EXPECT_THAT(grid.getGlobalWork(), ElementsAre(64, 30, 1));
  EXPECT_THAT(grid.getLocalWork(), IsEmpty());
  grid.setLocalWork(8, 10, 1);
  grid.setGlobalOffset(1, 2, 0);
  EXPECT_THAT(grid.getNumberOfWorkgroups(), ElementsAre(8, 3, 1));
  grid.setGlobalWork(1LL << 33, 10, 1);
  EXPECT_THAT(grid.getNumberOfWorkgroups(), ElementsAre(1LL << 30, 1, 1));
  EXPECT_THAT(grid.getGlobalOffset(), ElementsAre(1, 2, 0));
  grid.setNumberOfWorkgroupsToNull();
  EXPECT_THAT(grid.getNumberOfWorkgroups(), IsEmpty());
  EXPECT_THAT(refusalOf([&] { grid.setLocalWork(1, 1, 2); }), mentions({"2D grid", "in z"}));
  EXPECT_THAT(refusalOf([] { WorkerGrid1D(-4); }), mentions({"-4", "at least 1"}));
}

TEST(GridScheduler, HoldsHandlesToGrids) {
  WorkerGrid1D grid(8);
  GridScheduler scheduler("g.a", grid);
  scheduler.addWorkerGrid("g.b", WorkerGrid3D(1, 2, 3));
  grid.setGlobalWork(16);
  EXPECT_EQ(scheduler.get("g.a").value().getGlobalWork()[0], 16);
  EXPECT_FALSE(scheduler.get("g.c"));
  EXPECT_TRUE(scheduler.contains("g", "b"));
  EXPECT_THAT(scheduler.keySet(), ElementsAre("g.a", "g.b"));
}

TEST(GridHelpers, RoundUpPadAndSuggest) {
  static_assert(blocksPerGrid(1000, 256) == 4 && blocksPerGrid(1024, 256) == 4 && roundUp(1, 8) == 8 &&
                blocksPerGrid(0, 8) == 0);
  const WorkerGrid grid = paddedGrid({1000, 750}, {16, 16});
  EXPECT_THAT(grid.getGlobalWork(), ElementsAre(1008, 752, 1));
  EXPECT_EQ(grid.dimension(), 2);
  EXPECT_THAT(suggestedLocalSize(emulator(), {100000}), ElementsAre(256));
  EXPECT_THAT(suggestedLocalSize(emulator(), {1000, 750}), ElementsAre(32, 8));
  EXPECT_THAT(suggestedLocalSize(emulator({.subGroupSize = 64}), {1000, 2, 1}), ElementsAre(128, 2, 1));
  EXPECT_THAT(refusalOf([] { paddedGrid({4, 4}, {2}); }), mentions({"not 2 and 1"}));
}

TEST(Array, HasTornadoVmsMembersAndIsAHandle) {
  FloatArray array(3);
  const FloatArray same = array;
  array.init(2);
  array.set(1, 5);
  EXPECT_THAT(same, ElementsAre(2, 5, 2));
  array.clear();
  EXPECT_EQ(array.get(1), 0);
  EXPECT_EQ(array.getSize(), 3);
  EXPECT_THAT(refusalOf([&] { array.set(3, 0); }), mentions({"index 3"}));
  EXPECT_THAT(refusalOf([&] { slice(array, 2, 2); }), mentions({"does not fit"}));
  EXPECT_THAT(refusalOf([&] { view(array, 2, 2); }), mentions({"2 x 2", "has 3"}));
}

TEST(Grid, WorksInCudaAndHipKernels) {
  const std::string source =
      "#include <heddle/grid.hpp>\nusing G = heddle::Grid<heddle::BlockDims<2, 2>, heddle::GridDims<-1>>;\n"
      "__global__ void k(int* out) { __shared__ int all[G::threadsPerBlock()]; all[G::threadId()] = G::blockId(); "
      "out[G::threadGridIdx()] = all[G::laneIdx()]; }";
  for (const Language language : {Language::Cuda, Language::Hip}) {
    const ProgramKernel kernel = Program::fromSource(source, language).kernel("k");
    std::vector<int> out(8);
    // With no local size, the Grid's is taken.
    runTask({WorkerGrid2D(4, 2)}, kernel, out);
    EXPECT_THAT(out, ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
    EXPECT_THAT(refusalOf([&] { runTask({paddedGrid({4, 2}, {4, 2})}, kernel, out); }), mentions({"assumes 2"}));
  }
}

}  // namespace
}  // namespace heddle::test
